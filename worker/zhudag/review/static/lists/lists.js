// The lists of volumes, pages, repeated edits and rules.

import { post } from "../app/api.js";
import { button } from "../app/commands.js";
import { address, change, h, isComposing, number, percent, shortName, when } from "../app/dom.js";
import { go, show } from "../app/routing.js";
import { patternName } from "./pattern.js";
import { list } from "./table.js";

function bar(share, kind) {
  const filled = h("i");
  filled.style.width = `${100 * Math.min(share, 1)}%`;
  return h(`span.bar.${kind}`, {}, filled);
}

// On a square-root scale, so that 1% and 3% look different, and so do 40% and 70%.
const rate = (share) => (share == null ? "–" : [percent(share), bar(Math.sqrt(share), "errors")]);
const link = (view, fields, ...text) => h("a", { href: address(view, fields) }, text);

export function volumes(fields, place) {
  const onkeydown = (event) => {
    if (event.key !== "Enter" || isComposing(event)) return;
    go(address("volumes", { order: fields.order, name: event.target.value || null }));
  };
  const attributes = { placeholder: "Find a volume  /", "aria-label": "Find a volume", value: fields.name, onkeydown };
  const search = h("input", attributes);
  const sorting = (text, order) => link("volumes", { name: fields.name, order }, text, order === fields.order && " ↓");
  return list("volumes", fields, place, {
    heads: [sorting("Volume", "natural"), "Pages", sorting("Estimated errors"), "Open edits", "Pages reviewed"],
    cells: (row) => [
      link("pages", { volume: row.name }, row.name),
      number(row.pages),
      rate(row.error_rate),
      number(row.open),
      [number(row.reviewed), bar(row.reviewed / row.pages, "progress")],
    ],
    empty: fields.name ? "No volume has that in its name." : "The store has no pages yet.",
    tools: search,
    commands: [{ keys: ["/"], label: "Find a volume", run: () => search.focus() }],
  });
}

function state({ reviewed, reason, release }) {
  if (reviewed) return h("span.done", {}, "✓ Reviewed");
  return reason ? h("span", { title: reason }, `Skipped: ${reason}`) : release == null && "Not corrected yet";
}

export const pages = (fields, place) =>
  list("pages", fields, place, {
    heads: ["Page", "Estimated errors", "Open edits", "Accepted", ""],
    cells: (row) => [
      [
        link("page", { page: row.id }, shortName(row.id, fields.volume)),
        !row.id.endsWith(row.label ?? "") && h("small", {}, row.label),
      ],
      rate(row.error_rate),
      number(row.open),
      number(row.accepted),
      state(row),
    ],
    empty: "There are no pages here.",
  });

export const patterns = (fields, place) =>
  list("patterns", fields, place, {
    heads: ["Edit", "Open"],
    cells: ({ original, replacement, open }) => [
      link("pattern", { volume: fields.volume, original, replacement }, patternName(original, replacement)),
      number(open),
    ],
    empty: "No open edit occurs twice in this volume.",
  });

export const rules = (fields, place) =>
  list("rules", fields, place, {
    heads: ["Rule", "Made by", "When", ""],
    cells: ({ id, original, replacement, reviewer, at }) => [
      change(original, replacement),
      reviewer,
      when(at),
      button({ run: () => post("remove-rule", { rule: id }).then(show) }, "Remove", ".quiet"),
    ],
    empty: "This volume has no rules. Replacing from a search can keep one, which is then offered on later pages.",
  });
