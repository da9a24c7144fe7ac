// Keys and buttons. Commands run one after another, so a quick typist's keys each meet the page they were meant for.
//
// A command is {keys, label, run}. With `moves` a held key repeats it; with `asks` it opens a dialog. One that is
// `lasting`, such as turning the page, still runs if another view has opened since its key was pressed.

import { openDialog } from "./dialogs.js";
import { h, isComposing, notify } from "./dom.js";

const NAMES = { ArrowDown: "↓", ArrowUp: "↑", ArrowLeft: "←", ArrowRight: "→", Enter: "↵", Escape: "Esc" };

let current = [];
let queue = Promise.resolve();
let views = 0;
let failures = 0; // a failure drops all that was queued behind it
let waiting = 0;
let asking = false;

/** Make these the commands, and forget any that were meant for the view before. */
export function offer(commands) {
  current = commands;
  views += 1;
}

/** While the next view loads. */
export const withdraw = () => offer(current.filter(({ lasting }) => lasting));

export function perform(command) {
  const [view, failed] = [views, failures];
  asking ||= Boolean(command.asks);
  waiting += 1;
  document.body.setAttribute("aria-busy", "true");
  queue = queue.then(async () => {
    try {
      const due = view === views ? command : command.lasting && current.find(({ label }) => label === command.label);
      if (!due || failed !== failures) return;
      if (document.querySelector("#notice.problem")) notify("");
      await due.run();
    } catch (error) {
      failures += 1;
      notify(error.message, true);
    } finally {
      if (command.asks) asking = false;
      waiting -= 1;
      document.body.setAttribute("aria-busy", String(waiting > 0));
    }
  });
}

const keyName = (key) => key.replace("Shift+", "⇧").replace(/\w{2,}/, (name) => NAMES[name] ?? name);

export function button(command, label, kind = "", disabled = false) {
  const onclick = (event) => {
    event.currentTarget.blur(); // or Enter would press it again
    perform(command);
  };
  const key = command.keys?.length > 0 && h("kbd", {}, keyName(command.keys[0]));
  const attributes = { type: "button", onclick, disabled, title: command.label, "data-repeats": command.moves };
  return h(`button${kind}`, attributes, h("span", {}, label), key);
}

export function showKeys() {
  const keysOf = (keys) => keys.map((key) => h("kbd", {}, keyName(key)));
  const rows = current
    .filter(({ label }) => label)
    .map(({ keys, label, shown }) => h("div", {}, h("dt", {}, keysOf(shown ?? keys)), h("dd", {}, label)));
  const dialog = openDialog(".help", "Keys", h("dl", {}, rows));
  dialog.onclick = () => dialog.close();
}

/** Under a Tibetan keyboard layout, a key counts as the Latin letter in its place. */
export function pressed({ key, code, shiftKey }) {
  const foreign = /^([^ -~]+|Unidentified)$/.test(key);
  if (foreign && code === "Slash") return shiftKey ? "?" : "/";
  if (foreign) key = code.replace(/^(Key|Digit)/, "");
  if (/^[^A-Za-z]$/.test(key)) return key;
  return (shiftKey ? "Shift+" : "") + (key.length === 1 ? key.toUpperCase() : key);
}

addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (isComposing(event) || event.altKey || asking || document.querySelector("dialog[open]")) return;
  if (target.closest("input:not([type=checkbox]), textarea, select")) return key === "Escape" && target.blur();
  if (key === "Enter" && target.closest("a, button")) return;
  const name = (event.ctrlKey || event.metaKey ? "Ctrl+" : "") + pressed(event);
  const command = current.find(({ keys }) => keys.includes(name));
  if (!command) return;
  event.preventDefault();
  if (command.moves || !event.repeat) perform(command);
});

// The second click of a double click would act on the next edit, page or row, which no one has looked at.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button:not([data-repeats]), a, tr")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

addEventListener("beforeunload", (event) => waiting && event.preventDefault());
