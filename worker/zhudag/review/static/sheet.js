// Draws a page's words in their lines, with each edit as a gloss above its word.

import { LINE_BREAK, h, tibetan, visible } from "./dom.js";

const CLINGS = /^[\u0f0b-\u0f14 ]$/; // a shad or a space never begins a row
const MOST_CLINGING = 5;

export const reading = (word) => word.reading ?? word.text;

function drawWord(word, index) {
  const [body] = word.marks ? [reading(word)] : word.text.split(LINE_BREAK);
  const element = h("span.word", { "data-index": index });
  if (word.marks) {
    const open = word.marks.filter(({ state }) => state === "open");
    const changed = word.marks.some(({ state }) => state === "accepted");
    const tier = ["suggested", "confident", "flagged"].find((tier) => open.some((mark) => mark.tier === tier));
    element.classList.add(tier ?? (changed ? "accepted" : "rejected"));
    const gloss = open.length ? word.proposed : word.text;
    if (gloss !== body) element.append(h("span.gloss", { "aria-hidden": "true" }, gloss.trim() ? visible(gloss) : "×"));
  }
  element.append(h("span.body", {}, visible(body)));
  return element;
}

/** The sheet, and its words' elements in order. */
export function drawSheet(words) {
  const elements = words.map(drawWord);
  const lines = [];
  let line, group;
  words.forEach((word, index) => {
    if (!line) lines.push((line = h("p.line")));
    const clings =
      group && group.children.length < MOST_CLINGING && (CLINGS.test(word.text) || !elements[index].textContent);
    if (!clings) line.append((group = h("span.group")));
    group.append(elements[index]);
    if (LINE_BREAK.test(word.text)) line = group = null;
  });
  return [h("div.sheet", { lang: "bo" }, lines), elements];
}

/** The words around some that are being retyped, since the field may hide them. */
export function surroundings(words, first, last) {
  const text = (from, to) => words.slice(Math.max(from, 0), to).map(reading).join("");
  const middle = tibetan(text(first, last + 1), ".found");
  return h("p.context", {}, tibetan(text(first - 5, first)), middle, tibetan(text(last + 1, last + 6)));
}
