// Shows the view that the address names, at the place where the reviewer left it.
//
// A view is an async function from the address's fields, and that place, to {title, trail, content, commands}. It may
// also have `volume`, `back` (where Esc leads), `mounted()`, `place()`, `refresh(at)` and `sought()`.

import { offer, withdraw } from "./commands.js";
import { address, h } from "./dom.js";
import { places } from "./memory.js";

const main = document.querySelector("main");
const font = document.fonts.load('1em "Zhudag Tibetan"', "ཀ").catch(() => {}); // places are measured with it
let views, everywhere;
let shown = {};
let latest = 0;

export const currentView = () => shown;

export function route(allViews, commonCommands) {
  [views, everywhere] = [allViews, commonCommands];
  addEventListener("hashchange", show);
  addEventListener("pagehide", keepPlace);
  return show();
}

export async function go(target, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", target);
  await show();
}

/** The address at which a list was last seen, with its order and its rows. */
export const lastSeen = (view, volume) => places.get(`list ${view} ${volume ?? ""}`) ?? address(view, { volume });

const keepPlace = () => shown.place && places.set(shown.address, shown.place());

export async function show() {
  const turn = ++latest;
  const [asked, search] = location.hash.slice(2).split(/\?(.*)/s);
  const name = Object.hasOwn(views, asked) ? asked : "volumes";
  const given = Object.fromEntries(new URLSearchParams(search));
  const { at, reading, ...fields } = given; // these two are used once, so that coming back finds what was done since
  const here = address(name, fields);
  keepPlace();
  withdraw();
  const view = await views[name](given, places.get(here)).catch(failure);
  await font;
  if (turn !== latest) return; // the reviewer has moved on meanwhile
  if ((at ?? reading) != null) history.replaceState(null, "", here);
  if (name !== "page") places.set(`list ${name} ${fields.volume ?? ""}`, here);
  if (name === "pages" || name === "search") places.set("list of pages", { address: here, volume: fields.volume });
  shown = { ...view, address: here };
  document.title = `${view.title} · zhudag`;
  document.querySelector("#trail").replaceChildren(...view.trail.map(([text, href]) => h("a", { href }, text)));
  main.replaceChildren(view.content);
  const back = view.back ?? view.trail.findLast(([, href]) => href)?.[1] ?? lastSeen("volumes");
  offer([...view.commands, { keys: ["Escape"], label: "Back", run: () => go(back) }, ...everywhere]);
  view.mounted?.();
}

const failure = (error) => ({
  title: "Not shown",
  trail: [],
  commands: [],
  content: h("p.empty", {}, error.message, " ", h("a", { href: address("volumes") }, "See all volumes.")),
});
