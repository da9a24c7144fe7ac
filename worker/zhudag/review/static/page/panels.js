// What stands above a page's text: its heading, remarks on it, and the key to the colours.

import { button } from "../app/commands.js";
import { h, number, percent, plural, shortName, when } from "../app/dom.js";
import { isOpen, marksOf } from "./cursor.js";
import { toneOf } from "./sheet.js";

const KEY = [
  ["confident", "Confident", "An edit that is very likely right. Its proposal is above the syllable.", true],
  ["suggested", "Suggested", "An edit that may be right. Its proposal is above the syllable.", true],
  ["flagged", "Flagged", "Something is wrong here, and there is no proposal.", true],
  ["weak", "Weak flag", "Something may be wrong here. It does not keep the page from being marked as reviewed."],
  ["furniture", "Furniture", "A running head, page number or ornament. Accepting removes it."],
  ["accepted", "Accepted", "Accepted or retyped. The original is above the syllable.", true],
  ["rejected", "Rejected", "The text stays as it was.", true],
];

export function heading(state, commands) {
  const open = marksOf(state.words).filter((mark) => isOpen(mark) && !mark.weak).length;
  const facts = [
    !state.id.endsWith(state.label ?? "") && state.label,
    state.release == null ? "not corrected yet" : `${plural(open, "edit")} open`,
    state.error_rate != null && `about ${percent(state.error_rate)} of syllables wrong as it arrived`,
    state.release != null && `release ${state.release}`,
  ];
  const [name, about] = [shortName(state.id, state.volume), facts.filter(Boolean).join(" · ")];
  return [
    h("div.title", {}, h("h1", { title: name }, name), h("p.facts", { title: about }, about)),
    button(commands.previous, "Previous", ".quiet", !state.previous),
    button(commands.next, "Next", ".quiet", !state.next),
    state.reviewed
      ? button(commands.reopen, "✓ Reviewed", ".finish.done")
      : button(commands.finish, "Mark reviewed", open ? ".finish" : ".finish.primary", open > 0),
  ];
}

export function remarks({ reason, held_back, outdated, reviewed }) {
  const warnings = [
    reason && `The corrector skipped this page: ${reason}`,
    held_back && `The corrector held back its edits, so errors here may be unmarked: ${held_back}`,
  ];
  const others = [
    reviewed && `Marked as reviewed by ${reviewed.reviewer}, ${when(reviewed.at)}. Any change takes the mark off.`,
    outdated > 0 &&
      `This page's text was replaced. ${plural(outdated, "decision")} on the earlier text no longer apply.`,
  ];
  return [
    ...warnings.filter(Boolean).map((text) => h("p.remark.warning", {}, text)),
    ...others.filter(Boolean).map((text) => h("p.remark", {}, text)),
  ];
}

export function colourKey(state, hidesWeak, commands) {
  const counts = {};
  for (const mark of marksOf(state.words)) counts[toneOf(mark)] = (counts[toneOf(mark)] ?? 0) + 1;
  const entry = ([tone, name, title]) =>
    h("li", { title }, h(`span.swatch.${tone}`, {}, name), counts[tone] && h("small", {}, number(counts[tone])));
  return [
    h(
      "ul",
      { "aria-label": "Key to the colours" },
      KEY.filter(([tone, , , always]) => always || counts[tone]).map(entry),
    ),
    counts.weak && button(commands.weak, hidesWeak ? "Show weak flags" : "Hide weak flags", ".quiet"),
    button(commands.confident, "Accept confident", ".quiet", !counts.confident),
  ].filter(Boolean);
}
