// Downloading what `zhudag export` would write.

import { getFile } from "./api.js";
import { form } from "./dialogs.js";
import { checkbox, h, select } from "./dom.js";

const FORMATS = [
  ["text", "Plain text (.txt)"],
  ["tei", "TEI, with each original and correction (.xml)"],
  ["jsonl", "Pages with their edits and decisions (.jsonl)"],
  ["pairs", "Training pairs of the reviewed pages (.jsonl)"],
  ["terms", "The protected terms (.txt)"],
];
const LEVELS = [
  ["accepted", "Accepted edits only"],
  ["confident", "Also open confident edits"],
  ["suggested", "Also open confident and suggested edits"],
  ["none", "None: the original text"],
];

export async function saveExport(fields) {
  const response = await getFile("export", fields);
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function download(volume) {
  const scope = select("Of", [...(volume ? [[volume, volume]] : []), ["", "All volumes"]], volume ?? "");
  const level = select("Edits", LEVELS, "accepted");
  const furniture = checkbox("Remove running heads and page numbers that are still open", false);
  const tick = furniture.querySelector("input");
  const format = select("Format", FORMATS, "text", () => {
    scope.disabled = format.value === "terms";
    level.disabled = tick.disabled = ["pairs", "terms"].includes(format.value);
  });
  const run = () =>
    saveExport({
      format: format.value,
      volume: (!scope.disabled && scope.value) || null,
      ...(!level.disabled && { apply: level.value, remove_furniture: tick.checked }),
    });
  const row = (field) => h("label.row", {}, h("span", {}, field.getAttribute("aria-label")), field);
  const content = [[format, scope, level].map(row), furniture];
  return form({ title: "Download", content, steps: [{ label: "Download", run }] });
}
