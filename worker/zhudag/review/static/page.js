// Reviewing one page.

import { get, post } from "./api.js";
import { perform } from "./commands.js";
import { Cursor } from "./cursor.js";
import { address, ask, h, notify, plural, shortName } from "./dom.js";
import { protectTerm } from "./lists.js";
import { dock, heading, remarks } from "./panels.js";
import { go } from "./routing.js";
import { drawSheet, reading, surroundings } from "./sheet.js";

const marksOf = (words) => words.flatMap((word) => word.marks ?? []);
const openIn = (words) => marksOf(words).filter(({ state }) => state === "open");

export async function page({ page, at }) {
  let proof = await get("page", { page });
  let elements;
  const cursor = new Cursor(proof.words, at);
  const [content, footer] = [h("section.page"), h("footer.dock")];

  function draw() {
    let sheet;
    [sheet, elements] = drawSheet(proof.words);
    sheet.onclick = sheet.ondblclick = clicked;
    content.replaceChildren(heading(proof, openIn(proof.words).length, commands), ...remarks(proof), sheet, footer);
    drawCursor();
  }

  function drawCursor() {
    for (const element of content.querySelectorAll(".here")) element.classList.remove("here");
    for (const element of elements.slice(cursor.range[0], cursor.range[1] + 1)) element.classList.add("here");
    footer.replaceChildren(...dock(cursor, commands));
    elements[cursor.index].scrollIntoView({ block: "nearest" });
  }

  function clicked({ target, type, shiftKey }) {
    const index = target.closest(".word")?.dataset.index;
    if (index == null) return;
    perform(type === "dblclick" ? commands.retype : move([], "", () => cursor.toWord(Number(index), shiftKey)));
  }

  /** Sends a step with what the reviewer saw of it. If that has changed, the page is shown as it now is. */
  async function send(step, marks, fields, { advance = true } = {}) {
    try {
      proof = await post(step, { page, text_sha256: proof.text_sha256, marks: marks.map(({ key }) => key), ...fields });
    } catch (error) {
      if (error.status === 409) proof = await get("page", { page });
      advance = false;
      throw error;
    } finally {
      cursor.follow(proof.words);
      if (advance) cursor.advance();
      draw();
    }
  }

  const decide = (choice) => async () => {
    const { mark } = cursor;
    if (!mark) notify("There is no edit here. E retypes, and J goes to the next edit.");
    else if (choice === "accepted" && mark.result == null)
      notify("A flag proposes nothing. E retypes, and R keeps the text.");
    else await send("decide", [mark], { choice }, { advance: choice !== "open" });
  };

  async function acceptConfident() {
    const marks = openIn(proof.words).filter(({ tier }) => tier === "confident");
    await send("decide", marks, { choice: "accepted" });
    notify(`${plural(marks.length, "confident edit")} accepted.`);
  }

  async function retype() {
    const { selected, range } = cursor;
    const typed = await ask({
      title: "Retype",
      hint: "To retype more at once, select with ⇧ ← and ⇧ → first.",
      text: selected.map(reading).join(""),
      context: surroundings(proof.words, ...range),
    });
    const fields = { start: selected[0].start, end: selected.at(-1).end, reading: typed };
    if (typed != null) await send("retype", marksOf(selected), fields, { advance: openIn(selected).length > 0 });
  }

  async function protect() {
    const { selected } = cursor;
    const added = await protectTerm(selected.map(reading).join("").replace(/\s+/g, " "));
    if (added && openIn(selected).length) await send("decide", openIn(selected), { choice: "rejected" });
  }

  async function finish() {
    await send("review", marksOf(proof.words), { reviewed: true });
    await turn("next");
    notify(`${shortName(page, proof.volume)} is marked as reviewed.`);
  }

  const turn = (way) => proof[way] && go(address("page", { page: proof[way] }));
  const move = (keys, label, step) => ({ keys, label, moves: true, run: () => (step(), drawCursor()) });
  const alike = () =>
    cursor.mark?.tier &&
    go(address("pattern", { ...cursor.mark.pattern, volume: proof.volume, page, at: cursor.word.start }));
  const commands = {
    accept: { keys: ["A", "Enter"], label: "Accept the edit", run: decide("accepted") },
    reject: { keys: ["R", "X"], label: "Reject it", run: decide("rejected") },
    retype: { keys: ["E"], label: "Retype, with or without an edit there", asks: true, run: retype },
    open: { keys: ["O"], label: "Open a decided edit again", run: decide("open") },
    confident: { keys: ["Shift+A"], label: "Accept the page's confident edits", run: acceptConfident },
    pattern: { keys: ["P"], label: "See all edits like this one", run: alike },
    protect: { keys: ["T"], label: "Protect a term, and reject its edits here", asks: true, run: protect },
    down: move(["J", "ArrowDown"], "Next edit", () => cursor.stepMark(+1)),
    up: move(["K", "ArrowUp"], "Previous edit", () => cursor.stepMark(-1)),
    right: move(["L", "ArrowRight"], "Next syllable", () => cursor.stepWord(+1)),
    left: move(["H", "ArrowLeft"], "Previous syllable", () => cursor.stepWord(-1)),
    more: move(["Shift+ArrowRight"], "Select to the right", () => cursor.stepWord(+1, true)),
    fewer: move(["Shift+ArrowLeft"], "Select to the left", () => cursor.stepWord(-1, true)),
    finish: { keys: ["D"], label: "Mark the page as reviewed, and go on", run: finish },
    reopen: { keys: ["Shift+D"], label: "Take that mark off", run: () => send("review", [], { reviewed: false }) },
    next: { keys: ["N"], label: "Next page", run: () => turn("next") },
    previous: { keys: ["B"], label: "Previous page", run: () => turn("previous") },
    image: { keys: ["I"], label: "Open the page image", run: () => content.querySelector("a.image")?.click() },
  };

  const name = shortName(page, proof.volume);
  return {
    title: name,
    trail: [["Volumes", address("volumes")], [proof.volume, address("pages", { volume: proof.volume })], [name]],
    content,
    commands: Object.values(commands),
    mounted: draw,
  };
}
