// The lists: volumes, pages, repeated edits and protected terms.

import { get, post } from "./api.js";
import { button, perform } from "./commands.js";
import { address, ask, change, h, notify, number, percent, plural, shortName, tibetan, when } from "./dom.js";
import { go, show } from "./routing.js";

function bar(share, kind) {
  const filled = h("i");
  filled.style.width = `${100 * Math.min(share, 1)}%`;
  return h(`span.bar.${kind}`, {}, filled);
}

// On a square-root scale, so that 1% and 3% look different, and so do 40% and 70%.
const rate = (share) => (share == null ? "–" : [percent(share), bar(Math.sqrt(share), "errors")]);
const link = (view, fields, ...text) => h("a", { href: address(view, fields) }, text);

function tabs({ volume }) {
  if (!volume)
    return [
      ["Volumes", "volumes", {}],
      ["Worst pages", "pages", {}],
      ["Protected terms", "terms", {}],
    ];
  return [
    ["Worst pages first", "pages", { volume }],
    ["Pages in order", "pages", { volume, order: "natural" }],
    ["Repeated edits", "patterns", { volume }],
  ];
}

function summary({ volumes, pages, open, accepted, reviewed, error_rate }) {
  const parts = [volumes != null && plural(volumes, "volume"), plural(pages, "page"), `${number(reviewed)} reviewed`];
  parts.push(`${plural(open, "edit")} open`, `${number(accepted)} accepted`);
  parts.push(error_rate != null && `about ${percent(error_rate)} of syllables wrong`);
  return parts.filter(Boolean).join(" · ");
}

/** A view of one list. `cells(row)` gives a row's cells, among them the link or button that Enter follows. */
async function list(name, fields, { heads, cells, empty, tool, commands = [] }) {
  const { rows, more, step, totals } = await get(name, fields);
  const offset = Number(fields.offset ?? 0);
  const follow = (event) => event.target.closest("a, button") || event.currentTarget.querySelector("a")?.click();
  const lines = rows.map((row) =>
    h(
      "tr",
      { onclick: follow },
      cells(row).map((cell) => h("td", {}, cell)),
    ),
  );
  const targets = lines.map((line) => line.querySelector("a, button"));
  const move = (by) => targets[Math.max(targets.indexOf(document.activeElement) + by, 0)]?.focus();
  const turn = (by, possible) => possible && go(address(name, { ...fields, offset: Math.max(offset + by, 0) }));
  const earlier = { keys: ["B", "ArrowLeft"], label: "Earlier rows", run: () => turn(-step, offset > 0) };
  const later = { keys: ["N", "ArrowRight"], label: "Further rows", run: () => turn(step, more) };
  const isShown = (view, { order }) => view === name && (!fields.volume || order === fields.order);
  const tab = ([text, view, to]) =>
    h("a", { href: address(view, to), "aria-current": isShown(view, to) && "page" }, text);
  const title = fields.volume ?? "Etexts";
  return {
    title,
    trail: fields.volume ? [["Volumes", address("volumes")], [fields.volume]] : [],
    mounted: () => name !== "terms" && targets[0]?.focus({ preventScroll: true }),
    content: h(
      `section.list.${name}`,
      {},
      h("h1", {}, title),
      h("p.facts", {}, summary(totals)),
      h("nav.tabs", {}, tabs(fields).map(tab), tool),
      rows.length
        ? h(
            "table",
            {},
            h(
              "thead",
              {},
              h(
                "tr",
                {},
                heads.map((head) => h("th", {}, head)),
              ),
            ),
            h("tbody", {}, lines),
          )
        : h("p.empty", {}, empty),
      (more || offset > 0) &&
        h(
          "footer",
          {},
          button(earlier, "Earlier", "", !offset),
          `${number(offset + 1)} to ${number(offset + rows.length)}`,
          button(later, "Further", "", !more),
        ),
    ),
    commands: [
      { keys: ["J", "ArrowDown"], label: "Next row", moves: true, run: () => move(+1) },
      { keys: ["K", "ArrowUp"], label: "Previous row", moves: true, run: () => move(-1) },
      { keys: ["Enter"], label: "Open the row", run: () => move(0) },
      later,
      earlier,
      ...tabs(fields).map(([label, view, to], n) => ({ keys: [`${n + 1}`], label, run: () => go(address(view, to)) })),
      ...commands,
    ],
  };
}

export function volumes(fields) {
  const onkeydown = ({ key, target, isComposing }) => {
    if (key === "Enter" && !isComposing) go(address("volumes", { order: fields.order, name: target.value || null }));
    if (key === "Escape") target.blur();
  };
  const search = h("input", {
    placeholder: "Find a volume  /",
    "aria-label": "Find a volume",
    value: fields.name,
    onkeydown,
  });
  const sorting = (text, order) => link("volumes", { name: fields.name, order }, text, order === fields.order && " ↓");
  return list("volumes", fields, {
    heads: [sorting("Volume", "natural"), "Pages", sorting("Estimated errors"), "Open edits", "Pages reviewed"],
    cells: (row) => [
      link("pages", { volume: row.name }, row.name),
      number(row.pages),
      rate(row.error_rate),
      number(row.open),
      [number(row.reviewed), bar(row.reviewed / row.pages, "progress")],
    ],
    empty: fields.name ? "No volume has that in its name." : "The store has no pages yet.",
    tool: search,
    commands: [{ keys: ["/"], label: "Find a volume", run: () => search.focus() }],
  });
}

function state({ reviewed, reason, release }) {
  if (reviewed) return h("span.done", {}, "✓ Reviewed");
  return reason ? h("span", { title: reason }, `Skipped: ${reason}`) : release == null && "Not corrected yet";
}

export const pages = (fields) =>
  list("pages", fields, {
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

export const patterns = (fields) =>
  list("patterns", fields, {
    heads: ["Edit", "Open"],
    cells: ({ original, replacement, open }) => [
      link("pattern", { volume: fields.volume, original, replacement }, change(original, replacement)),
      number(open),
    ],
    empty: "No open edit occurs twice in this volume.",
  });

/** Resolves to whether a term was added. */
export async function protectTerm(text) {
  const hint = "The corrector leaves it alone once it is given the exported list.";
  const term = await ask({ title: "Protect a term", hint, text });
  if (term == null) return false;
  await post("protect", { term, protected: true });
  notify("Added to the protected terms.");
  return true;
}

export function terms(fields) {
  const add = { keys: ["T"], label: "Protect a term", asks: true, run: async () => (await protectTerm("")) && show() };
  const remove = (term) => perform({ run: () => post("protect", { term, protected: false }).then(show) });
  return list("terms", fields, {
    heads: ["Term", "Added by", "When", ""],
    cells: ({ term, reviewer, at }) => [
      tibetan(term),
      reviewer,
      when(at),
      h("button.quiet", { onclick: () => remove(term) }, "Remove"),
    ],
    empty: "No term is protected yet. Protect the names and spellings that the corrector should leave alone.",
    tool: button(add, "Protect a term"),
    commands: [add],
  });
}
