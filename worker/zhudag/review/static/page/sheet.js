// A page's text in its lines. Words are plain inline text, so that copying and the browser's find work on it; what
// stands above a word is drawn by the style sheet, and is no part of the text.

import { LINE_BREAK, h, visible } from "../app/dom.js";
import { isOpen } from "./cursor.js";

const TONES = ["suggested", "confident", "furniture", "flagged", "weak"]; // of a word's open edits, the first shows
const GLOSS_SIZE = 0.62; // as in page.css
const LETTER_WIDTH = 0.6; // about, in em
const LONGEST_GLOSS = 32; // letters; the dock shows a longer one
const LINES_IN_VIEW = 10;
const LONG_PAGE = 1500; // words

export const reading = (word) => word.reading ?? word.text;
export const readingOf = (words) => words.map(reading).join("");

export function toneOf(mark) {
  if (!isOpen(mark)) return mark.state;
  return mark.kind === "furniture" ? "furniture" : mark.weak ? "weak" : mark.tier;
}

const width = (text) => text.replace(/\p{M}/gu, "").replace(/[\u0f0b\u0f0d ]{1,2}/g, ".").length;

const lookOf = (word, marks) => (word.marks ? `${reading(word)},${word.proposed},${marks.map(toneOf)}` : word.text);

function drawWord(word, marks) {
  const element = document.createElement("span");
  const body = word.marks ? reading(word) : word.text.split(LINE_BREAK, 1)[0];
  element.textContent = visible(body);
  element.className = "word";
  if (!marks.length) return element;
  const tones = marks.map(toneOf);
  const tone = [...TONES, "accepted", "rejected"].find((tone) => tones.includes(tone));
  element.className = `word ${tone}`;
  const gloss = marks.some(isOpen) ? word.proposed : word.text;
  const isLong = gloss.length > LONGEST_GLOSS && width(gloss) > LONGEST_GLOSS;
  if (gloss === body || tone === "furniture" || (body && isLong)) return element;
  const shown = !gloss.trim() ? "×" : isLong ? "…" : visible(gloss);
  element.setAttribute("data-gloss", shown);
  const excess = LETTER_WIDTH * (GLOSS_SIZE * width(shown) - width(body));
  if (excess > 0) element.style.paddingRight = `${excess}em`; // so that two glosses do not collide
  return element;
}

function linesOf(words) {
  const lines = [[]];
  for (const word of words) {
    lines.at(-1).push(word);
    if (LINE_BREAK.test(word.text)) lines.push([]);
  }
  return lines.filter((line) => line.length);
}

export class Sheet {
  element = h("div.sheet", { lang: "bo" });
  #lines = [];
  #elements = [];
  #selected = [];
  #revealed; // the word to keep in view, until the reviewer scrolls by hand
  #restored; // the scroll to keep, until the reviewer scrolls or moves the cursor

  constructor() {
    const { element } = this;
    const letGo = () => (this.#revealed = this.#restored = undefined);
    for (const type of ["wheel", "pointerdown"]) element.addEventListener(type, letGo, { passive: true });
    // The text moves and wraps anew when the scan arrives, fails or is hidden, and when the window changes.
    new ResizeObserver(() => {
      if (this.#restored) this.scroll = this.#restored;
      if (this.#revealed != null && !this.#isInView(this.#revealed)) this.#scrollTo(this.#revealed);
    }).observe(element);
  }

  /** Only the lines that have changed are drawn again. */
  draw(cursor) {
    this.words = cursor.words;
    this.element.classList.toggle("long", this.words.length > LONG_PAGE);
    const old = this.#lines;
    this.#lines = linesOf(this.words).map((words, number) => {
      const marks = words.map((word) => cursor.marksIn(word));
      const look = words.map((word, n) => lookOf(word, marks[n])).join("\n");
      if (old[number]?.look === look) return old[number];
      const elements = words.map((word, n) => drawWord(word, marks[n]));
      const element = h("div.line", { "data-number": number + 1 }, elements);
      if (old[number]) old[number].element.replaceWith(element);
      else this.element.append(element);
      return { look, element, elements };
    });
    for (const line of old.slice(this.#lines.length)) line.element.remove();
    this.#elements = this.#lines.flatMap(({ elements }) => elements);
  }

  highlight([first, last]) {
    for (const element of this.#selected) element.classList.remove("here");
    this.#selected = this.#elements.slice(first, last + 1);
    for (const element of this.#selected) element.classList.add("here");
  }

  reveal(index) {
    [this.#revealed, this.#restored] = [index, undefined];
    this.#scrollTo(index);
  }

  /** Scrolls to the word only once a change of layout puts it out of view. */
  follow(index) {
    this.#revealed = index;
  }

  /** Whether the cursor's word is in view, which it is not if the reviewer has scrolled away. */
  shows(index) {
    return index === this.#revealed || this.#isInView(index);
  }

  #isInView(index) {
    const [view, word] = [this.element, this.#elements[index]].map((each) => each?.getBoundingClientRect());
    return Boolean(word) && view.top <= word.top && word.bottom <= view.bottom;
  }

  #scrollTo(index) {
    this.#layOutAround(this.#lines.findIndex(({ element }) => element === this.#elements[index]?.parentNode));
    this.#elements[index]?.scrollIntoView({ block: "nearest" });
  }

  wordAt(target) {
    return this.words[this.#elements.indexOf(target.closest?.(".word"))];
  }

  /** The words of which the browser's own selection holds a letter. */
  wordsSelected() {
    const selection = getSelection();
    if (selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(this.element)) return [];
    const range = selection.getRangeAt(0);
    const holds = ({ firstChild: text }) =>
      text &&
      range.intersectsNode(text) &&
      !(text === range.startContainer && range.startOffset === text.length) &&
      !(text === range.endContainer && range.endOffset === 0);
    const held = new Set(
      this.#lines.flatMap(({ element, elements }) => (range.intersectsNode(element) ? elements.filter(holds) : [])),
    );
    return this.words.filter((_, index) => held.has(this.#elements[index]));
  }

  /** The top line in view, and how far it is scrolled. Lines out of view may not have been laid out. */
  get scroll() {
    const { scrollTop } = this.element;
    const line = Math.max(
      this.#lines.findLastIndex(({ element }) => element.offsetTop <= scrollTop),
      0,
    );
    return [line, scrollTop - this.#lines[line].element.offsetTop];
  }

  set scroll([line, beyond]) {
    this.#restored = [line, beyond];
    this.#layOutAround(line);
    if (this.#lines[line]) this.element.scrollTop = this.#lines[line].element.offsetTop + beyond;
  }

  /** A long page's lines have a guessed height until they are seen, which would make a jump to one miss. */
  #layOutAround(line) {
    const near = this.#lines.slice(Math.max(line - LINES_IN_VIEW, 0), line + LINES_IN_VIEW);
    for (const { element } of near) element.classList.add("near");
  }
}
