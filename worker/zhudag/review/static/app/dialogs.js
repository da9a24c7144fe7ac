// Dialogs: for typing a text, and for agreeing to a step.

import { h, isComposing } from "./dom.js";

export function openDialog(kind, title, ...content) {
  const dialog = h(`dialog${kind}`, { "aria-label": title }, h("h2", {}, title), content);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export const closing = (dialog) => new Promise((resolve) => dialog.addEventListener("close", resolve));

const dialogButton = (kind, onclick, label, key) =>
  h(`button${kind}`, { onclick }, h("span", {}, label), h("kbd", {}, key));

/** A dialog whose buttons each run a step. It closes only when one succeeds, so a refusal loses nothing typed.
 *
 * A step is {label, run}. Enter runs the first, and Shift with Enter the second. Resolves to whether one ran.
 */
export async function form({ title, hint, content, steps, opened }) {
  const problem = h("p.problem", { role: "alert" });
  let [running, done] = [false, false];
  async function run(step) {
    if (running) return;
    running = true;
    dialog.setAttribute("aria-busy", "true");
    try {
      await step.run();
      done = true;
      dialog.close();
    } catch (error) {
      problem.textContent = error.message;
    } finally {
      running = false;
      dialog.setAttribute("aria-busy", "false");
    }
  }
  const [main, other] = steps;
  const footer = h(
    "footer",
    {},
    h("small", {}, hint),
    dialogButton(".quiet", () => running || dialog.close(), "Cancel", "Esc"),
    other && dialogButton("", () => run(other), other.label, "⇧↵"),
    dialogButton(".primary", () => run(main), main.label, "↵"),
  );
  const dialog = openDialog(".asking", title, content, problem, footer);
  dialog.onkeydown = (event) => {
    event.stopPropagation();
    if (event.key === "Escape" && (running || isComposing(event))) event.preventDefault();
    if (event.key !== "Enter" || isComposing(event) || event.target.closest("button")) return;
    event.preventDefault();
    if (!event.repeat) run((event.shiftKey && other) || main);
  };
  opened?.();
  await closing(dialog);
  return done;
}

/** A `form` with one field, which grows with its text. Each step's `run` is given what was typed. */
export function ask({ title, hint, text, above, below, steps, isTibetan = true }) {
  const field = h("textarea", { lang: isTibetan && "bo", rows: 1, spellcheck: "false", "aria-label": title });
  field.value = text;
  const shown = field.value; // a text area turns CRLF into LF
  const typed = () => (text === shown ? field.value : field.value.replaceAll("\n", "\r\n"));
  field.oninput = () => {
    field.style.height = "auto";
    field.style.height = `${field.scrollHeight + 2}px`;
  };
  return form({
    title,
    hint,
    content: [above, field, below],
    steps: steps.filter(Boolean).map(({ label, run }) => ({ label, run: () => run(typed()) })),
    opened() {
      field.oninput();
      field.focus();
      field.setSelectionRange(shown.length, shown.length);
    },
  });
}

/** Only Y or the button agrees. The keys of someone who is deciding edit after edit do nothing. */
export async function confirm(title, text, label) {
  const agree = () => dialog.close("yes");
  const buttons = [dialogButton(".quiet", () => dialog.close(), "Cancel", "Esc"), dialogButton("", agree, label, "Y")];
  const dialog = openDialog(".asking", title, h("p", {}, text), h("footer", {}, h("small"), buttons));
  dialog.tabIndex = -1;
  dialog.focus();
  dialog.onkeydown = (event) => {
    event.stopPropagation();
    if (event.key.toLowerCase() === "y" || (event.code === "KeyY" && !/^[a-z]$/i.test(event.key))) agree();
  };
  await closing(dialog);
  return dialog.returnValue === "yes";
}
