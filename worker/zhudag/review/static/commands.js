// Keys and buttons. Commands run one after another, so a quick typist's keys each meet the page they were meant for.
//
// A command is {keys, label, run}. With `moves` a held key repeats it; with `asks` it opens a field to type in.

import { h, notify } from "./dom.js";

const NAMES = { ArrowDown: "↓", ArrowUp: "↑", ArrowLeft: "←", ArrowRight: "→", Enter: "↵", Escape: "Esc" };

let current = [];
let queue = Promise.resolve();
let epoch = 0; // what was queued in an earlier one is dropped
let waiting = 0;
let asking = false;

/** Make these the commands, and forget any that were meant for the view before. */
export function offer(commands) {
  current = commands;
  epoch += 1;
}

export function perform({ run, asks }) {
  const queuedIn = epoch;
  asking ||= Boolean(asks);
  waiting += 1;
  document.body.setAttribute("aria-busy", "true");
  queue = queue.then(async () => {
    try {
      if (queuedIn !== epoch) return;
      if (document.querySelector("#notice.problem")) notify("");
      await run();
    } catch (error) {
      epoch += 1;
      notify(error.message, true);
    } finally {
      if (asks) asking = false;
      waiting -= 1;
      document.body.setAttribute("aria-busy", String(waiting > 0));
    }
  });
}

const keyName = (key) => key.replace("Shift+", "⇧ ").replace(/\w{2,}/, (name) => NAMES[name] ?? name);

export function button(command, label, kind = "", disabled = false) {
  const onclick = (event) => {
    event.currentTarget.blur(); // or Enter would press it again
    perform(command);
  };
  return h(`button${kind}`, { onclick, disabled }, label, " ", h("kbd", {}, keyName(command.keys[0])));
}

export function showKeys() {
  const help = document.querySelector("#help");
  const row = ({ keys, label }) =>
    h(
      "div",
      {},
      h(
        "dt",
        {},
        keys.map((key) => h("kbd", {}, keyName(key))),
      ),
      h("dd", {}, label),
    );
  help.replaceChildren(h("h2", {}, "Keys"), h("dl", {}, current.map(row)));
  help.onclick = () => help.close();
  help.showModal();
}

/** Under a Tibetan layout or an input method, a key counts as the Latin letter in its place. */
function pressed({ key, code, shiftKey }) {
  const foreign = /^([^ -~]+|Process|Dead|Unidentified)$/.test(key);
  if (foreign && code === "Slash") return shiftKey ? "?" : "/";
  if (foreign) key = code.replace(/^(Key|Digit)/, "");
  if (/^[^A-Za-z]$/.test(key)) return key;
  return (shiftKey ? "Shift+" : "") + (key.length === 1 ? key.toUpperCase() : key);
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || asking || document.querySelector("dialog[open]")) return;
  if (event.target.closest("input") || (event.key === "Enter" && event.target.closest("a, button"))) return;
  const command = current.find(({ keys }) => keys.includes(pressed(event)));
  if (!command) return;
  event.preventDefault();
  if (command.moves || !event.repeat) perform(command);
});

addEventListener("beforeunload", (event) => waiting && event.preventDefault());
