// Starts the page: its views, and the commands that every view has.

import { get } from "./app/api.js";
import { button, showKeys } from "./app/commands.js";
import { download } from "./app/downloads.js";
import { address, notify } from "./app/dom.js";
import { redo, showHistory, undo } from "./app/history.js";
import { currentView, go, route } from "./app/routing.js";
import { pages, patterns, rules, volumes } from "./lists/lists.js";
import { pattern } from "./lists/pattern.js";
import { search } from "./lists/search.js";
import { terms } from "./lists/terms.js";
import { page } from "./page/page.js";

function openSearch() {
  const { volume, sought, focusSearch } = currentView();
  return focusSearch ? focusSearch() : go(address("search", { volume, text: sought?.() || null }));
}

const find = { keys: ["S"], label: "Search and replace", run: openSearch };
const save = { keys: ["G"], label: "Download an export", asks: true, run: () => download(currentView().volume) };
const keys = { keys: ["?"], label: "These keys", run: showKeys };

document
  .querySelector("#tools")
  .append(
    button(undo, "Undo", ".quiet.undo"),
    button(redo, "Redo", ".quiet.redo"),
    button(find, "Search", ".quiet"),
    button(save, "Download", ".quiet"),
    button(keys, "Keys", ".quiet"),
  );
route({ volumes, pages, patterns, terms, rules, page, pattern, search }, [undo, redo, find, save, keys]);
get("reviewer").then(
  ({ name, history }) => {
    document.querySelector("#reviewer").textContent = name;
    showHistory(history);
  },
  (error) => notify(error.message, true),
);
