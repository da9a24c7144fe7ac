// One repeated edit: its samples, ways to narrow it, and deciding it everywhere at once.

import { get, post } from "./api.js";
import { button } from "./commands.js";
import { address, change, h, notify, number, plural, shortName, tibetan } from "./dom.js";
import { go } from "./routing.js";

export async function pattern(fields) {
  const { original, replacement, before, after, volume, everywhere, page, at } = fields;
  const asked = { original, replacement, before, after, volume: everywhere ? null : volume };
  const found = await get("pattern", asked);
  const origin = page ? address("page", { page, at }) : address("patterns", { volume });
  const vary = (changes) => go(address("pattern", { ...fields, ...changes }), { replace: true });

  const decide = (choice) => async () => {
    if (!found.open || (choice === "accepted" && replacement == null)) return;
    const { decided } = await post("decide-pattern", { ...asked, choice });
    await go(origin);
    notify(`${plural(decided, "edit")} ${choice}. U undoes it.`);
  };
  const accept = { keys: ["Shift+A"], label: "Accept them all", run: decide("accepted") };
  const reject = { keys: ["Shift+R"], label: "Reject them all", run: decide("rejected") };
  const scope = { keys: ["W"], label: "This volume, or all", run: () => vary({ everywhere: everywhere ? null : 1 }) };

  const phrase = (middle, left = before, right = after) => [left, middle, right].filter(Boolean).join("་");
  const narrowings = [
    ...(after ? [] : found.after.map(([after, count]) => [{ after }, phrase(original, before, after), count])),
    ...(before ? [] : found.before.map(([before, count]) => [{ before }, phrase(original, before, after), count])),
  ]
    .sort((a, b) => b[2] - a[2])
    .map(([changes, text, count], n) => ({
      keys: [`${n + 1}`],
      label: `Only in ${text}`,
      run: () => vary(changes),
      text,
      count,
    }));
  const widen = { keys: ["0"], label: "Beside any syllable", run: () => vary({ before: null, after: null }) };

  const sample = (each) =>
    h(
      "a.sample",
      { href: address("page", { page: each.page, at: each.start }) },
      h("small", {}, shortName(each.page, volume)),
      h("span.left", {}, tibetan(each.left)),
      h("span.right", {}, tibetan(original || "‸", ".found"), tibetan(each.right)),
    );
  const where = everywhere ? "in all volumes" : "in this volume";
  const shown = found.open > found.samples.length ? ` · ${found.samples.length} samples below` : "";
  return {
    title: "Repeated edit",
    trail: [
      ["Volumes", address("volumes")],
      [volume, address("pages", { volume })],
      [page ? shortName(page, volume) : "Repeated edits", origin],
    ],
    commands: [accept, reject, scope, ...narrowings, widen],
    content: h(
      "section.pattern",
      {},
      h("h1", {}, change(phrase(original), replacement == null ? null : phrase(replacement))),
      h("p.facts", {}, `Open ${plural(found.open, "time")} ${where}${shown}`),
      h(
        "div.narrowings",
        {},
        narrowings.length > 0 && h("small", {}, "Only in"),
        narrowings.map((each) => button(each, [tibetan(each.text), each.count && h("small", {}, number(each.count))])),
        (before || after) && button(widen, widen.label, ".quiet"),
      ),
      found.open
        ? h("div.samples", {}, found.samples.map(sample))
        : h("p.empty", {}, "None is open on a page that is still under review."),
      h(
        "footer.dock",
        {},
        h("div.about", {}, button(scope, everywhere ? "Only this volume" : "Look in all volumes", ".quiet")),
        h(
          "div.actions",
          {},
          button(accept, `Accept all ${number(found.open)}`, ".primary", !found.open || replacement == null),
          button(reject, `Reject all ${number(found.open)}`, "", !found.open),
        ),
      ),
    ),
  };
}
