// Reviewing one page: its scan, its text and the dock, and the keys that work on them.

import { get } from "../app/api.js";
import { address, bare, h, notify, shortName } from "../app/dom.js";
import { places, preferences } from "../app/memory.js";
import { go, lastSeen } from "../app/routing.js";
import { Cursor, isOpen } from "./cursor.js";
import { dock } from "./dock.js";
import { colourKey, heading, remarks } from "./panels.js";
import { followPointer } from "./pointer.js";
import { ScanPane } from "./scan.js";
import { Sheet, readingOf } from "./sheet.js";
import { Steps } from "./steps.js";

const DIGITS = [1, 2, 3, 4, 5, 6, 7, 8, 9];

class PageView {
  sheet = new Sheet();
  hidesWeak = preferences.get("hide weak flags");
  #parts = { heading: h("div.heading"), remarks: h("div.remarks"), key: h("div.key"), dock: h("footer.dock") };

  constructor(state) {
    this.state = state;
    this.cursor = new Cursor(state.words, (mark) => this.hidesWeak && mark.weak && isOpen(mark));
    this.scan = new ScanPane(state);
    this.commands = commandsOf(this);
    followPointer(this, this.commands.retype);
    const { heading, remarks, key, dock } = this.#parts;
    const text = h("div.text", {}, this.scan.strip.element, this.sheet.element, remarks);
    this.element = h("section.page", {}, heading, h("div.desk", {}, this.scan.element, text), key, dock);
  }

  draw() {
    const { state, commands } = this;
    this.#parts.heading.replaceChildren(...heading(state, commands));
    this.#parts.remarks.replaceChildren(...remarks(state));
    this.#parts.key.replaceChildren(...colourKey(state, this.hidesWeak, commands));
    this.sheet.draw(this.cursor);
    this.drawCursor();
  }

  drawCursor() {
    this.sheet.highlight(this.cursor.range);
    this.#parts.dock.replaceChildren(...dock(this.cursor, this.commands));
    this.scan.showLine(this.state.boxes, this.cursor.word);
  }

  /** After the cursor has moved by a key or a step. */
  reveal() {
    if (!document.querySelector("dialog[open]")) getSelection().removeAllRanges();
    this.sheet.reveal(this.cursor.index);
  }

  update(state, advance = false) {
    this.state = state;
    this.cursor.follow(state.words);
    if (advance) this.cursor.advance();
    this.draw();
    if (advance) this.reveal();
  }

  async refresh(at) {
    this.update(await get("page", { page: this.state.id }));
    if (at == null) return;
    this.cursor.toOffset(at);
    this.drawCursor();
    this.reveal();
  }
}

function commandsOf(view) {
  const { cursor } = view;
  const steps = new Steps(view);
  const turn = (way) => view.state[way] && go(address("page", { page: view.state[way] }));
  const turning = (keys, label, way) => ({ keys, label, lasting: true, run: () => turn(way) });
  const move = (keys, label, step) => ({
    keys,
    label,
    moves: true,
    run() {
      step();
      view.drawCursor();
      view.reveal();
    },
  });

  async function finish() {
    const { id, volume } = await steps.markReviewed(true);
    await turn("next");
    notify(`${shortName(id, volume)} is marked as reviewed.`);
  }

  function toggleWeak() {
    preferences.set("hide weak flags", (view.hidesWeak = !view.hidesWeak));
    view.update(view.state);
  }

  const alike = () =>
    cursor.mark?.pattern &&
    go(address("pattern", { ...cursor.mark.pattern, volume: view.state.volume, page: view.state.id }));

  return {
    accept: { keys: ["A", "Enter"], label: "Accept the edit", run: () => steps.decide("accepted") },
    reject: { keys: ["R", "X"], label: "Reject it", run: () => steps.decide("rejected") },
    choices: DIGITS.map((digit) => ({
      keys: [`${digit}`],
      shown: ["1", "9"],
      label: digit === 1 ? "Choose one of its readings" : null,
      run: () => steps.choose(digit),
    })),
    retype: { keys: ["E"], label: "Retype, with or without an edit there", asks: true, run: () => steps.retype() },
    open: { keys: ["O"], label: "Open a decided edit again", run: () => steps.decide("open") },
    note: { keys: ["C"], label: "Add a note to the decision", asks: true, run: () => steps.note() },
    confident: { keys: ["Shift+A"], label: "Accept the page's confident edits", run: () => steps.acceptConfident() },
    pattern: { keys: ["P"], label: "See all edits like this one", run: alike },
    protect: {
      keys: ["T"],
      label: "Protect a term, and reject its edits here",
      asks: true,
      run: () => steps.protect(),
    },
    weak: { keys: ["F"], label: "Hide or show weak flags", run: toggleWeak },
    down: move(["J", "ArrowDown"], "Next edit", () => cursor.stepMark(+1)),
    up: move(["K", "ArrowUp"], "Previous edit", () => cursor.stepMark(-1)),
    right: move(["L", "ArrowRight"], "Next syllable", () => cursor.stepWord(+1)),
    left: move(["H", "ArrowLeft"], "Previous syllable", () => cursor.stepWord(-1)),
    more: move(["Shift+ArrowRight"], "Select to the right", () => cursor.stepWord(+1, true)),
    fewer: move(["Shift+ArrowLeft"], "Select to the left", () => cursor.stepWord(-1, true)),
    finish: { keys: ["D"], label: "Mark the page as reviewed, and go on", run: finish },
    reopen: { keys: ["Shift+D"], label: "Take that mark off", run: () => steps.markReviewed(false) },
    next: turning(["N"], "Next page", "next"),
    previous: turning(["B"], "Previous page", "previous"),
    ...view.scan.commands,
  };
}

export async function page({ page, at }, place) {
  const view = new PageView(await get("page", { page }));
  const { cursor, sheet } = view;
  const { volume, text_sha256 } = view.state;
  const isBack = place?.text_sha256 === text_sha256;
  if (at != null) cursor.toOffset(Number(at));
  else if (isBack) cursor.place = place.cursor;
  const name = shortName(page, volume);
  const list = places.get("list of pages");
  return {
    title: name,
    trail: [["Volumes", lastSeen("volumes")], [volume, lastSeen("pages", volume)], [name]],
    back: list && (list.volume ?? volume) === volume ? list.address : null,
    content: view.element,
    commands: Object.values(view.commands).flat(),
    page,
    volume,
    mounted() {
      view.scan.load(view.state);
      view.draw();
      if (isBack) sheet.scroll = place.scroll;
      if (!isBack || at != null) view.reveal();
      else if (place.showsCursor) sheet.follow(cursor.index);
    },
    place: () => ({
      text_sha256: view.state.text_sha256,
      cursor: cursor.place,
      scroll: sheet.scroll,
      showsCursor: sheet.shows(cursor.index),
    }),
    refresh: (at) => view.refresh(at),
    sought: () => bare(readingOf(cursor.selected.slice(0, 20))),
  };
}
