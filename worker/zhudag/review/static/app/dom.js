// Elements and the small pieces that every view uses. Text only ever enters the page as text nodes.

/** `h("a.row.new", {href}, child, ...)`. Attributes and children that are null or false are left out. */
export function h(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(key.slice("on".length), value);
    else if (value != null && value !== false) element.setAttribute(key, value);
  }
  for (const child of children.flat(Infinity)) if (child != null && child !== false) element.append(child);
  return element;
}

export const LINE_BREAK = /[\n\v\f\r\x1c-\x1e\x85\u2028\u2029]/;
const LINE_BREAKS = new RegExp(`\r\n|${LINE_BREAK.source}`, "g");

/** Control codes get a symbol, so that an edit of one can be seen. */
export const visible = (text) =>
  text
    .replace(LINE_BREAKS, "↵")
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

/** Without the tsheg or spaces at either end, as one would search for it. */
export const bare = (text) => text.replace(/^[\s\u0f0b\u0f0c]+|[\s\u0f0b\u0f0c]+$/g, "");

/** Whether a key press belongs to an input method. Safari reports the last one only by its key code. */
export const isComposing = (event) => event.isComposing || event.keyCode === 229 || event.key === "Process";

export const checkbox = (label, checked, onchange) =>
  h("label.check", {}, h("input", { type: "checkbox", checked, onchange }), label);

/** `options` are pairs of a value and its label. */
export const select = (label, options, chosen, onchange) =>
  h(
    "select",
    { "aria-label": label, onchange },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );

export const number = (count) => count.toLocaleString("en");
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export const query = (fields) => new URLSearchParams(Object.entries(fields).filter(([, value]) => value != null));
export const address = (view, fields = {}) => `#/${view}?${query(fields)}`.replace(/\?$/, "");

/** A page's name within its volume. */
export function shortName(id, volume) {
  const rest = volume && id.startsWith(volume) ? id.slice(volume.length) : "";
  if (/^#\d+$/.test(rest)) return `Page ${rest.slice(1)}`;
  return /^\/./s.test(rest) ? rest.slice(1).replace(/(?<=.)#1$/, "") : id;
}

let fading;
export function notify(message, isProblem = false) {
  const notice = document.querySelector("#notice");
  notice.textContent = message;
  notice.className = message && (isProblem ? "problem" : "shown");
  clearTimeout(fading);
  if (!isProblem) fading = setTimeout(() => (notice.className = ""), 5000); // a problem stays until the next step
}
