// What stands above and below a page's text: its heading, and the dock with the edit in hand.

import { button } from "./commands.js";
import { change, h, percent, plural, shortName, tibetan, when } from "./dom.js";
import { reading } from "./sheet.js";

export function heading(proof, open, commands) {
  const facts = [
    !proof.id.endsWith(proof.label ?? "") && proof.label,
    proof.error_rate != null && `about ${percent(proof.error_rate)} of syllables wrong as it arrived`,
    proof.release == null ? "not corrected yet" : `${plural(open, "edit")} open · release ${proof.release}`,
  ];
  return h(
    "div.heading",
    {},
    h(
      "div.title",
      {},
      h("h1", {}, shortName(proof.id, proof.volume)),
      h("p.facts", {}, facts.filter(Boolean).join(" · ")),
    ),
    proof.image && h("a.image", { href: proof.image, target: "zhudag-image" }, "Page image ", h("kbd", {}, "I")),
    button(commands.previous, "Previous", ".quiet", !proof.previous),
    button(commands.next, "Next", ".quiet", !proof.next),
    proof.reviewed
      ? button(commands.reopen, "✓ Reviewed", ".done")
      : button(commands.finish, "Mark reviewed", open ? "" : ".primary", open > 0),
  );
}

export function remarks({ reason, outdated, reviewed }) {
  const all = [
    reviewed && `Marked as reviewed by ${reviewed.reviewer}, ${when(reviewed.at)}.`,
    reason && `The corrector skipped this page: ${reason}`,
    outdated > 0 &&
      `This page's text was replaced. The earlier text keeps its ${plural(outdated, "decision")}; none applies here.`,
  ];
  return all.filter(Boolean).map((text) => h("p.remark", {}, text));
}

function standing({ state, tier, kind, confidence, reviewer, at, proposer }) {
  if (state === "open") return [h(`b.${tier}`, {}, tier), `${kind} · ${Math.round(100 * confidence)}% sure`];
  return [
    h(`b.${state}`, {}, state === "accepted" && proposer == null ? "retyped" : state),
    `${reviewer}, ${when(at)}`,
  ];
}

export function dock(cursor, commands) {
  const { mark, selected } = cursor;
  const { marks } = cursor.word;
  const which = marks?.length > 1 && `${marks.indexOf(mark) + 1} of ${marks.length} in this word`;
  const about = mark
    ? [
        mark.result == null ? h("span.change", {}, tibetan(mark.without)) : change(mark.without, mark.result),
        h("span.standing", {}, standing(mark)),
        which && h("small.which", {}, which),
      ]
    : h("span.change", {}, tibetan(selected.slice(0, 8).map(reading).join("")), selected.length > 8 && "…");
  return [
    h("div.about", { "aria-live": "polite" }, about),
    h(
      "div.actions",
      {},
      button(commands.accept, "Accept", ".primary", mark?.result == null || mark.state === "accepted"),
      button(commands.reject, "Reject", "", !mark || mark.state === "rejected"),
      button(commands.retype, "Retype"),
      button(commands.pattern, "All like this", ".quiet", mark?.tier == null),
      button(commands.protect, "Protect", ".quiet"),
    ),
  ];
}
