// One repeated edit: where it is open, ways to narrow it, and deciding it everywhere at once.

import { get, post } from "../app/api.js";
import { button } from "../app/commands.js";
import { address, change, h, notify, number, plural, shortName, tibetan } from "../app/dom.js";
import { changedNothing } from "../app/history.js";
import { go, lastSeen } from "../app/routing.js";
import { Concordance, actOnHits } from "./concordance.js";

const NUMBERS_ONLY = "༠"; // the store's name for furniture with no words in it

/** The store files all furniture under one pattern, which has neither original nor replacement. */
export const patternName = (original, replacement) =>
  original === "" && replacement === ""
    ? h("span.furniture-name", {}, "Running heads and page numbers")
    : change(original, replacement);

export async function pattern(fields, place) {
  const { volume, everywhere, page, ...identity } = fields;
  const { original, replacement, before, after } = identity;
  const asked = { ...identity, volume: everywhere ? null : volume };
  const actions = h("div.actions");
  const load = (offset, limit) => get("pattern", { ...asked, offset, limit });
  const hits = await Concordance.open(load, asked.volume, place?.hits, drawActions);
  const origin = page ? address("page", { page }) : lastSeen("patterns", volume);
  const vary = (changes) => go(address("pattern", { ...fields, ...changes }), { replace: true });

  const decide = (choice) => async () => {
    if (!hits.ticked) return changedNothing("No edit is ticked, so nothing has changed.");
    if (choice === "accepted" && replacement == null) return changedNothing("A flag proposes nothing to accept.");
    const { decided } = await actOnHits(() => post("decide-pattern", { ...asked, ...hits.choice, choice }));
    await go(origin);
    notify(decided ? `${plural(decided, "edit")} ${choice}. U undoes it.` : "Nothing has changed.");
  };
  const accept = { keys: ["Shift+A"], label: "Accept the ticked edits", run: decide("accepted") };
  const reject = { keys: ["Shift+R"], label: "Reject them", run: decide("rejected") };
  const scope = { keys: ["W"], label: "This volume, or all", run: () => vary({ everywhere: everywhere ? null : 1 }) };

  function drawActions() {
    const count = `${hits.isWhole ? "all " : ""}${number(hits.ticked)}`;
    actions.replaceChildren(
      button(accept, `Accept ${count}`, ".primary", !hits.ticked || replacement == null),
      button(reject, `Reject ${count}`, "", !hits.ticked),
    );
  }

  const phrase = (middle, left = before, right = after) => [left, middle, right].filter(Boolean).join("་");
  const isFurniture = original === "" && replacement === "";
  const named = (text) => (isFurniture && text === NUMBERS_ONLY ? "Numbers and ornaments" : tibetan(text));
  const narrowings = [
    ...(after ? [] : hits.found.after.map(([after, count]) => [{ after }, phrase(original, before, after), count])),
    ...(before ? [] : hits.found.before.map(([before, count]) => [{ before }, phrase(original, before, after), count])),
  ]
    .sort((a, b) => b[2] - a[2])
    .map(([changes, text, count], n) => ({
      keys: [`${n + 1}`],
      label: `Only in ${text}`,
      run: () => vary(changes),
      text,
      count,
    }));
  const widen = {
    keys: ["0"],
    label: isFurniture ? "All of them" : "Beside any syllable",
    run: () => vary({ before: null, after: null }),
  };

  drawActions();
  const replaced = replacement == null ? null : phrase(replacement);
  const body = h(
    "div.scrolling",
    {},
    h("h1", {}, isFurniture && before ? named(before) : patternName(phrase(original), isFurniture ? "" : replaced)),
    h("p.facts", {}, `Open ${plural(hits.total, "time")} ${everywhere ? "in all volumes" : "in this volume"}`),
    h(
      "div.narrowings",
      {},
      narrowings.length > 0 && h("small", {}, "Only in"),
      narrowings.map((each) => button(each, [named(each.text), each.count && h("small", {}, number(each.count))])),
      (before || after) && button(widen, widen.label, ".quiet"),
    ),
    hits.total ? hits.element : h("p.empty", {}, "None is open on a page that is still under review."),
  );
  const widening = button(scope, everywhere ? "Only this volume" : "Look in all volumes", ".quiet");
  return {
    title: "Repeated edit",
    volume,
    trail: [
      ["Volumes", lastSeen("volumes")],
      [volume, lastSeen("pages", volume)],
      [page ? shortName(page, volume) : "Repeated edits", origin],
    ],
    commands: [accept, reject, scope, ...narrowings, widen, ...hits.commands],
    content: h("section.pattern", {}, body, h("footer.bottom", {}, widening, actions)),
    mounted: () => (body.scrollTop = place?.scroll ?? 0),
    place: () => ({ scroll: body.scrollTop, hits: hits.place }),
    sought: () => phrase(original),
  };
}
