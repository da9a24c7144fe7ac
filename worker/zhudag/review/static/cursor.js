// Where the reviewer is on a page: a word, one of its marks, and any words selected with it.

import { LINE_BREAK } from "./dom.js";

export class Cursor {
  /** Starts at the code point `at`, or else on the first open edit. */
  constructor(words, at) {
    this.take(words);
    const stop = this.stops.find(({ mark }) => mark.state === "open");
    if (at != null) this.toOffset(Number(at));
    else if (stop) this.toStop(stop);
    else this.toWord(0);
  }

  take(words) {
    this.words = words;
    this.stops = words.flatMap((word, index) => (word.marks ?? []).map((mark) => ({ index, mark })));
  }

  /** Stay in place, in a newer state of the page. */
  follow(words) {
    const { word, mark } = this;
    this.take(words);
    const same = this.stops.find((stop) => stop.mark.place === mark?.place);
    if (same) this.toStop(same);
    else this.toOffset(word.start);
  }

  get word() {
    return this.words[this.index];
  }

  get range() {
    return [Math.min(this.anchor, this.index), Math.max(this.anchor, this.index)];
  }

  get selected() {
    return this.words.slice(this.range[0], this.range[1] + 1);
  }

  toStop({ index, mark }) {
    this.index = this.anchor = index;
    this.mark = mark;
  }

  toOffset(at) {
    const starting = this.stops.find(({ mark }) => mark.place.startsWith(`${at}:`));
    if (starting) this.toStop(starting);
    else
      this.toWord(
        Math.max(
          this.words.findLastIndex(({ start }) => start <= at),
          0,
        ),
      );
  }

  toWord(index, extending = false) {
    this.index = index;
    if (!extending) this.anchor = index;
    const marks = (this.anchor === index && this.word.marks) || [];
    this.mark =
      marks.find(({ state }) => state === "open") ?? marks.find(({ state }) => state === "accepted") ?? marks[0];
  }

  stepWord(by, extending) {
    let index = this.index + by;
    while (this.words[index] && !this.words[index].marks && LINE_BREAK.test(this.words[index].text)) index += by;
    if (this.words[index]) this.toWord(index, extending);
  }

  stepMark(by) {
    const stop = (by > 0 ? this.#ahead() : this.#behind().reverse())[0];
    if (stop) this.toStop(stop);
  }

  /** To the next open edit, going round to any that were passed over. */
  advance() {
    const stop = [...this.#ahead(), ...this.stops].find(({ mark }) => mark.state === "open");
    if (stop) this.toStop(stop);
  }

  #ahead() {
    const here = this.stops.findIndex(({ mark }) => mark === this.mark);
    return this.stops.filter(({ index }, n) => (here < 0 ? index > this.index : n > here));
  }

  #behind() {
    return this.stops
      .filter((stop) => stop.mark !== this.mark)
      .slice(0, this.stops.length - this.#ahead().length - (this.mark ? 1 : 0));
  }
}
