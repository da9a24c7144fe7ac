// The dock below the text: the edit in hand, what speaks for it, and the buttons. Its size never changes.

import { button } from "../app/commands.js";
import { change, h, tibetan, when } from "../app/dom.js";
import { isOpen } from "./cursor.js";
import { readingOf, toneOf } from "./sheet.js";

const NAMES = { weak: "weak flag" };
const KINDS = { furniture: "running head or page number", rule: "an editor's rule" };

const sure = (confidence) => `${Math.round(100 * confidence)}%`;
const readingOrNothing = (text) => (text ? tibetan(text) : h("span.nothing", {}, "nothing"));

function standing(mark, marks) {
  const { state, kind, confidence, reviewer, at, proposer } = mark;
  const tone = toneOf(mark);
  const name = state === "accepted" && proposer == null ? "retyped" : (NAMES[tone] ?? tone);
  const about = isOpen(mark) ? (KINDS[kind] ?? `${kind} · ${sure(confidence)} sure`) : `${reviewer}, ${when(at)}`;
  const which = marks.length > 1 && h("small.which", {}, `${marks.indexOf(mark) + 1} of ${marks.length} in this word`);
  return h("span.standing", {}, h("span", {}, h(`b.${tone}`, {}, name), which), h("span", {}, about));
}

/** Each digit's reading: the proposal, and then its alternatives. */
export function choicesOf(mark) {
  if (!mark?.alternatives?.length) return [];
  const own = mark.result == null ? [] : [{ result: mark.result, confidence: mark.confidence }];
  return [...own, ...mark.alternatives.map((each, alternative) => ({ ...each, alternative }))].slice(0, 9);
}

function witnesses(evidence) {
  return [...Map.groupBy(evidence, ({ reading }) => reading)].map(([reading, all]) => {
    const sources = all.map(({ witness, page }) => `${witness} ${page}`.trim()).join(", ");
    return h("span.witness", { title: sources }, readingOrNothing(reading), h("small", {}, sources));
  });
}

function details(mark, commands) {
  const choice = ({ result, confidence }, n) =>
    button(commands.choices[n], [readingOrNothing(result), h("small", {}, sure(confidence))], ".choice");
  return [
    choicesOf(mark).map(choice),
    mark?.note && h("span.note", { title: mark.note }, h("small", {}, "Note "), mark.note),
    mark?.evidence?.length > 0 && [h("small", {}, "Witnesses read"), witnesses(mark.evidence)],
  ];
}

export function dock(cursor, commands) {
  const { mark, selected } = cursor;
  const what =
    mark?.result == null
      ? h("span.change", {}, tibetan(mark?.without ?? readingOf(selected.slice(0, 40))))
      : change(mark.without, mark.result);
  what.title = what.textContent;
  const isDecided = mark && !isOpen(mark);
  return [
    h("div.about", { "aria-live": "polite" }, what, mark && standing(mark, cursor.marksIn(cursor.word))),
    h("div.details", {}, details(mark, commands)),
    h(
      "div.actions",
      {},
      button(commands.accept, "Accept", ".primary", mark?.result == null || mark.state === "accepted"),
      button(commands.reject, "Reject", "", !mark || mark.state === "rejected"),
      button(commands.retype, "Retype"),
      button(commands.up, "‹", ".step"),
      button(commands.down, "›", ".step"),
    ),
    h(
      "div.extras",
      {},
      button(commands.pattern, "All like this", ".quiet", !mark?.pattern),
      button(commands.open, "Reopen", ".quiet", !isDecided),
      button(commands.note, "Note", ".quiet", !mark),
      button(commands.protect, "Protect", ".quiet"),
    ),
  ];
}
