// Hits in their context, one below the other, each with a tick. Repeated edits and searches share it.

import { button } from "../app/commands.js";
import { address, h, number, shortName, tibetan } from "../app/dom.js";
import { show } from "../app/routing.js";

const ROWS = 100;
const MOST_AT_ONCE = 1000;

/** A hit's key changes when its page does. This stays the same. */
const spotOf = ({ page, start }) => `${start} ${page}`;

export class Concordance {
  element = h("div.concordance");
  #rows = h("div.hits");
  #more = h("footer");
  #hits = [];
  #all = true; // whether hits are ticked unless they are among the exceptions, those not yet loaded too
  #exceptions = new Set();

  /** `load(offset, limit)` gives {total, token, hits}. The token names the very hits, and a step on them must bring it. */
  static async open(load, volume, place, changed) {
    const concordance = new Concordance(load, volume, changed);
    await concordance.#restore(place);
    return concordance;
  }

  constructor(load, volume, changed) {
    Object.assign(this, { load, volume, changed });
    const onchange = ({ target }) => this.#tickAll(target.checked);
    this.master = h("input", { type: "checkbox", "aria-label": "Tick all", onchange });
    this.count = h("small");
    this.element.append(h("label.check", {}, this.master, this.count), this.#rows, this.#more);
    this.commands = [
      { keys: ["J", "ArrowDown"], label: "Next row (Space ticks it)", moves: true, run: () => this.#move(+1) },
      { keys: ["K", "ArrowUp"], label: "Previous row", moves: true, run: () => this.#move(-1) },
      { keys: ["Enter"], label: "Open its page", run: () => document.activeElement.closest(".hit")?.lastChild.click() },
      { keys: ["N"], label: "Show more rows", run: () => actOnHits(() => this.loadUpTo(this.#hits.length + 5 * ROWS)) },
    ];
  }

  /** If not, there are too many hits to count, and only those in view can be ticked. */
  get isComplete() {
    return this.found.complete ?? true;
  }

  get ticked() {
    return this.#all
      ? (this.isComplete ? this.total : this.#hits.length) - this.#exceptions.size
      : this.#exceptions.size;
  }

  get isWhole() {
    return this.isComplete && this.ticked === this.total;
  }

  /** For the request that acts on the ticked hits. */
  get choice() {
    const { token } = this.found;
    if (this.#all && this.isComplete) return { token, skipped: [...this.#exceptions] };
    return { token, only: this.#hits.map(({ key }) => key).filter((key) => this.#isTicked(key)) };
  }

  get place() {
    const exceptions = this.#hits.filter(({ key }) => this.#exceptions.has(key)).map(spotOf);
    return { token: this.found.token, rows: this.#hits.length, total: this.total, all: this.#all, exceptions };
  }

  async loadUpTo(rows) {
    while (this.#hits.length < Math.min(rows, this.total)) {
      const { token, hits } = await this.load(this.#hits.length, Math.min(rows - this.#hits.length, MOST_AT_ONCE));
      if (token !== this.found.token || !hits.length)
        throw Object.assign(new Error("The hits have just changed. Look at them again."), { status: 409 });
      this.#add(hits);
    }
    this.#drawTicks();
    if (this.element.isConnected) this.changed();
  }

  /** The reviewer's ticks last for the hits that are still there. */
  async #restore(place) {
    this.found = await this.load(0, Math.min(Math.max(place?.rows ?? 0, ROWS), MOST_AT_ONCE));
    this.total = this.found.total;
    this.#add(this.found.hits);
    if (place) {
      if (place.exceptions.length) await this.loadUpTo(place.rows + Math.max(this.total - place.total, 0));
      const spots = new Set(place.exceptions);
      const kept = this.#hits.filter((hit) => spots.has(spotOf(hit))).map(({ key }) => key);
      const unasked = place.token === this.found.token || !place.all ? [] : this.#exceptions;
      [this.#all, this.#exceptions] = [place.all, new Set([...kept, ...unasked])];
    }
    this.#drawTicks();
  }

  #isTicked(key) {
    return this.#all !== this.#exceptions.has(key);
  }

  #add(hits) {
    const row = ({ key, page, volume, start, left, text, right, others, reviewed }) => {
      const onchange = ({ target }) => this.#tick(key, target.checked);
      const name = shortName(page, this.volume ?? volume);
      const where = this.volume || !volume || name === page ? name : `${volume} · ${name}`;
      const remark = others?.length ? `decided by ${others.join(", ")}` : reviewed && "reviewed page";
      if (others?.length && this.#all) this.#exceptions.add(key); // overruling a colleague takes a tick of its own
      const context = h(
        "a",
        { href: address("page", { page, at: start }), tabindex: -1 },
        h("small", { title: page }, h("span", {}, where), remark && h("em", {}, remark)),
        h("span.left", {}, tibetan(left)),
        h("span.right", {}, tibetan(text || "‸", ".found"), tibetan(right)),
      );
      return h("div.hit", {}, h("label", {}, h("input", { type: "checkbox", "aria-label": where, onchange })), context);
    };
    this.#hits.push(...hits);
    this.#rows.append(...hits.map(row));
    const left = this.total - this.#hits.length;
    this.#more.replaceChildren(left > 0 ? button(this.commands[3], `Show more: ${number(left)} are not shown`) : "");
  }

  #tick(key, isTicked) {
    this.#exceptions[isTicked === this.#all ? "delete" : "add"](key);
    this.#drawTicks();
    this.changed();
  }

  #tickAll(isTicked) {
    [this.#all, this.#exceptions] = [isTicked, new Set()];
    this.#drawTicks();
    this.changed();
  }

  #drawTicks() {
    this.#rows.querySelectorAll("input").forEach((box, n) => {
      box.checked = this.#isTicked(this.#hits[n].key);
    });
    Object.assign(this.master, { checked: this.ticked > 0, indeterminate: this.ticked > 0 && !this.isWhole });
    this.count.textContent = `${number(this.ticked)} of ${number(this.total)} ticked`;
  }

  #move(by) {
    const boxes = [...this.#rows.querySelectorAll("input")];
    boxes[Math.max(boxes.indexOf(document.activeElement) + by, 0)]?.focus();
  }
}

/** Runs a step on the ticked hits. If they are no longer those that were shown, the new ones are shown instead. */
export async function actOnHits(step) {
  try {
    return await step();
  } catch (error) {
    if (error.status === 409) await show();
    throw error;
  }
}
