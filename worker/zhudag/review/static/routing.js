// Shows the view that the address names. A view is an async function from the address's fields to
// {title, trail, content, commands, mounted?}.

import { offer } from "./commands.js";
import { address, h } from "./dom.js";

let views, everywhere;
let latest = 0;

export function route(allViews, commonCommands) {
  [views, everywhere] = [allViews, commonCommands];
  addEventListener("hashchange", () => show());
  return show();
}

export async function go(target, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", target);
  await show();
}

export async function show() {
  const turn = ++latest;
  const [name, fields] = location.hash.slice(2).split(/\?(.*)/s);
  offer([]);
  const view = await (Object.hasOwn(views, name) ? views[name] : views.volumes)(
    Object.fromEntries(new URLSearchParams(fields)),
  ).catch(failure);
  if (turn !== latest) return; // the reviewer has moved on meanwhile
  document.title = `${view.title} · zhudag`;
  document.querySelector("#trail").replaceChildren(...view.trail.map(([text, href]) => h("a", { href }, text)));
  document.querySelector("main").replaceChildren(view.content);
  scrollTo(0, 0);
  const above = view.trail.findLast(([, href]) => href)?.[1] ?? address("volumes");
  offer([...view.commands, { keys: ["Escape"], label: "Back", run: () => go(above) }, ...everywhere]);
  view.mounted?.();
}

const failure = (error) => ({
  title: "Not shown",
  trail: [],
  commands: [],
  content: h("p.empty", {}, error.message, " ", h("a", { href: address("volumes") }, "See all volumes.")),
});
