// Undo and redo.

import { post } from "./api.js";
import { address, notify, plural } from "./dom.js";
import { currentView, go, show } from "./routing.js";

const MOST_NAMED = 6;

let steps = {};
let idle = false; // the last step changed nothing, so an undo now would take back one that the reviewer does not mean

export function showHistory(history) {
  steps = history;
  for (const [way, verb] of Object.entries({ undo: "Undo", redo: "Redo" })) {
    const button = document.querySelector(`#tools .${way}`);
    button.disabled = !steps[way];
    button.title = steps[way] ? `${verb}: ${steps[way].description}` : `Nothing to ${way}`;
  }
}

/** For a step that had nothing to do, and so was not sent. */
export function changedNothing(message) {
  idle = true;
  notify(message);
}

addEventListener("step", ({ detail: { name, history } }) => {
  idle = !history && name !== "undo" && name !== "redo";
  if (history) showHistory(history);
});

async function travel(way, done) {
  const { description, page, start, kept } = await post(way);
  const view = currentView();
  if (view.refresh && (!page || page === view.page)) await view.refresh(page ? start : null);
  else if (page && view.page) await go(address("page", { page, at: start }));
  else await show();
  if (!kept.length) return notify(`${done}: ${description}.`);
  const pages = [...new Set(kept.map(([page]) => page))];
  const names = pages.slice(0, MOST_NAMED).join(", ") + (pages.length > MOST_NAMED ? " and others" : "");
  notify(
    `${done}: ${description}, except where others have decided since, on ${plural(pages.length, "page")}: ${names}.`,
    true,
  );
}

function takeBack() {
  if (!idle) return travel("undo", "Undone");
  idle = false;
  const next = steps.undo ? ` Another undo takes back the step before: ${steps.undo.description}.` : "";
  throw new Error(`Your last step changed nothing, so nothing was undone.${next}`);
}

export const undo = { keys: ["U", "Ctrl+Z"], shown: ["U"], label: "Undo your last step", lasting: true, run: takeBack };
export const redo = {
  keys: ["Shift+U", "Ctrl+Shift+Z", "Ctrl+Y"],
  shown: ["Shift+U"],
  label: "Redo it",
  lasting: true,
  run: () => travel("redo", "Redone"),
};
