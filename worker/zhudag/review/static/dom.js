// Elements and the small pieces that every view uses. Text only ever enters the page as text nodes.

/** `h("a.row.new", {href}, child, ...)`. Attributes and children that are null or false are left out. */
export function h(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[key] = value;
    else if (value != null && value !== false) element.setAttribute(key, value);
  }
  for (const child of children.flat(Infinity)) if (child != null && child !== false) element.append(child);
  return element;
}

export const LINE_BREAK = /[\n\v\f\r\x1c-\x1e\x85\u2028\u2029]/;

/** Control codes get a symbol, so that an edit of one can be seen. */
export const visible = (text) =>
  text
    .replace(new RegExp(`\r\n|${LINE_BREAK.source}`, "g"), "↵")
    .replace(/[\0-\x08\x0e-\x1f]/g, (code) => String.fromCharCode(0x2400 + code.charCodeAt(0)))
    .replace(/[\u200b-\u200f\u202a-\u202e\u2066-\u2069\ufeff]/g, "·");

export const tibetan = (text, kind = "") => h(`span${kind}`, { lang: "bo" }, visible(text));

/** An original and what takes its place; a flag has only the first. */
export const change = (original, replacement) =>
  h(
    "span.change",
    {},
    original ? tibetan(original, ".old") : h("span.nothing", {}, "nothing"),
    h("span.arrow", {}, replacement == null ? "flagged" : "→"),
    replacement != null && (replacement ? tibetan(replacement, ".new") : h("span.nothing", {}, "nothing")),
  );

export const number = (count) => count.toLocaleString("en");
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export const query = (fields) => new URLSearchParams(Object.entries(fields).filter(([, value]) => value != null));
export const address = (view, fields = {}) => `#/${view}?${query(fields)}`.replace(/\?$/, "");

/** A page's name within its volume. */
export const shortName = (id, volume) => (volume && id.startsWith(`${volume}/`) && id.slice(volume.length + 1)) || id;

let fading;
export function notify(message, isProblem = false) {
  const notice = document.querySelector("#notice");
  notice.textContent = message;
  notice.className = message && (isProblem ? "problem" : "shown");
  clearTimeout(fading);
  if (!isProblem) fading = setTimeout(() => (notice.className = ""), 4000); // a problem stays until the next step
}

/** Resolves to the text typed, or to null if the reviewer cancels. */
export function ask({ title, hint, text, context }) {
  const field = h("textarea", { lang: "bo", rows: text.split("\n").length, spellcheck: "false", "aria-label": title });
  field.value = text;
  const shown = field.value; // a text area turns CRLF into LF
  const done = () => dialog.close("done");
  const dialog = h(
    "dialog.asking",
    {},
    h("h2", {}, title),
    context,
    field,
    h(
      "footer",
      {},
      h("small", {}, hint),
      h("button.quiet", { onclick: () => dialog.close() }, "Cancel ", h("kbd", {}, "Esc")),
      h("button.primary", { onclick: done }, "Save ", h("kbd", {}, "↵")),
    ),
  );
  field.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return; // an input method uses Enter too
    event.preventDefault();
    event.stopPropagation();
    done();
  };
  document.body.append(dialog);
  dialog.showModal();
  field.setSelectionRange(shown.length, shown.length);
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      const typed = text === shown ? field.value : field.value.replaceAll("\n", "\r\n");
      resolve(dialog.returnValue === "done" ? typed : null);
    };
  });
}
