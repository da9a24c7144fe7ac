// Where the reviewer is on a page: a word, one of its marks, and any words selected with it.

import { LINE_BREAK } from "../app/dom.js";

export const isOpen = ({ state }) => state === "open";
export const marksOf = (words) => words.flatMap((word) => word.marks ?? []);

export class Cursor {
  /** Starts on the first open edit. It never stops at a mark for which `isHidden` is true. */
  constructor(words, isHidden) {
    this.isHidden = isHidden;
    this.#take(words);
    const stop = this.stops.find(({ mark }) => isOpen(mark));
    if (stop) this.toStop(stop);
    else this.toWord(0);
  }

  #take(words) {
    this.words = words;
    this.stops = words.flatMap((word, index) => this.marksIn(word).map((mark) => ({ index, mark })));
  }

  marksIn(word) {
    return word.marks?.filter((mark) => !this.isHidden(mark)) ?? [];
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

  /** In a form that outlasts these words. */
  get place() {
    return { start: this.word.start, mark: this.mark?.place };
  }

  set place({ start, mark }) {
    const same = this.stops.find((stop) => stop.mark.place === mark);
    if (same) this.toStop(same);
    else this.toWord(this.indexAt(start));
  }

  /** Stay in place, in a newer state of the page. */
  follow(words) {
    const { place } = this;
    this.#take(words);
    this.place = place;
  }

  /** Of the word that holds a code point. */
  indexAt(offset) {
    const index = this.words.findLastIndex(({ start }) => start <= offset);
    return Math.max(index, 0);
  }

  /** Of a word that may be from an earlier state of the page. An added syllable starts where the next word does. */
  indexOf(word) {
    const index = this.words.indexOf(word);
    return index < 0 ? this.indexAt(word.start) : index;
  }

  toStop({ index, mark }) {
    this.index = this.anchor = index;
    this.mark = mark;
  }

  toOffset(start) {
    this.place = { start, mark: this.stops.find(({ mark }) => mark.place.startsWith(`${start}:`))?.mark.place };
  }

  toWord(index, extending = false) {
    this.index = index;
    if (!extending) this.anchor = index;
    const marks = this.anchor === index ? this.marksIn(this.word) : [];
    this.mark = marks.find(isOpen) ?? marks.find(({ state }) => state === "accepted") ?? marks[0];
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
    const stop = [...this.#ahead(), ...this.stops].find(({ mark }) => isOpen(mark));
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
