// What the lists share: tabs, a table with a row in focus, and paging.

import { get } from "../app/api.js";
import { button } from "../app/commands.js";
import { address, h, number, percent, plural } from "../app/dom.js";
import { go, lastSeen } from "../app/routing.js";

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
    ["Rules", "rules", { volume }],
  ];
}

function summary({ volumes, pages, open, accepted, reviewed, error_rate }) {
  const parts = [volumes != null && plural(volumes, "volume"), plural(pages, "page"), `${number(reviewed)} reviewed`];
  parts.push(`${plural(open, "edit")} open`, `${number(accepted)} accepted`);
  parts.push(error_rate != null && `about ${percent(error_rate)} of syllables wrong`);
  return parts.filter(Boolean).join(" · ");
}

/** A view of one list. `cells(row)` gives a row's cells, among them the link or button that Enter follows. */
export async function list(name, fields, place, { heads, cells, empty, tools, commands = [] }) {
  const { rows, more, step, totals } = await get(name, fields);
  const offset = Number(fields.offset ?? 0);
  let chosen = 0;
  const follow = (event) => event.target.closest("a, button") || event.currentTarget.querySelector("a")?.click();
  const lines = rows.map((row, index) => {
    const line = h("tr", { onclick: follow }, ...cells(row).map((cell) => h("td", {}, cell)));
    for (const type of ["focusin", "click"]) line.addEventListener(type, () => (chosen = index));
    return line;
  });
  const targets = lines.map((line) => line.querySelector("a, button"));
  const move = (by) => targets[targets.includes(document.activeElement) ? chosen + by : chosen]?.focus();
  const turn = (by, possible) => possible && go(address(name, { ...fields, offset: Math.max(offset + by, 0) }));
  const earlier = { keys: ["B", "ArrowLeft"], label: "Earlier rows", run: () => turn(-step, offset > 0) };
  const later = { keys: ["N", "ArrowRight"], label: "Further rows", run: () => turn(step, more) };
  const isShown = (view, { order }) => view === name && (!fields.volume || order === fields.order);
  const tab = ([text, view, to]) =>
    h("a", { href: address(view, to), "aria-current": isShown(view, to) && "page" }, text);
  const title = fields.volume ?? "Etexts";
  const head = h("thead", {}, h("tr", {}, ...heads.map((head) => h("th", {}, head))));
  const range = `${number(offset + 1)} to ${number(offset + rows.length)}`;
  const content = h(
    `section.list.${name}`,
    {},
    h("h1", {}, title),
    h("p.facts", {}, summary(totals)),
    h("nav.tabs", {}, tabs(fields).map(tab), h("span.tools", {}, tools)),
    rows.length ? h("table", {}, head, h("tbody", {}, lines)) : h("p.empty", {}, empty),
    (more || offset > 0) &&
      h("footer", {}, button(earlier, "Earlier", "", !offset), range, button(later, "Further", "", !more)),
  );
  return {
    title,
    volume: fields.volume,
    trail: fields.volume ? [["Volumes", lastSeen("volumes")], [fields.volume]] : [],
    content,
    mounted() {
      content.scrollTop = place?.scroll ?? 0;
      const same = targets.findIndex((target) => target.hash && target.hash === place?.link); // rows may have moved
      chosen = same < 0 ? Math.min(place?.chosen ?? 0, rows.length - 1) : same;
      if (targets[chosen]?.hash) targets[chosen].focus({ preventScroll: !place });
    },
    place: () => ({ scroll: content.scrollTop, chosen: Math.max(chosen, 0), link: targets[chosen]?.hash }),
    commands: [
      { keys: ["J", "ArrowDown"], label: "Next row", moves: true, run: () => move(+1) },
      { keys: ["K", "ArrowUp"], label: "Previous row", moves: true, run: () => move(-1) },
      { keys: ["Enter"], label: "Open the row", run: () => targets[chosen]?.hash && targets[chosen].click() },
      later,
      earlier,
      ...tabs(fields).map(([label, view, to], n) => ({ keys: [`${n + 1}`], label, run: () => go(address(view, to)) })),
      ...commands,
    ],
  };
}
