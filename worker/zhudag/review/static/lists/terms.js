// The protected terms.

import { post } from "../app/api.js";
import { button } from "../app/commands.js";
import { ask } from "../app/dialogs.js";
import { saveExport } from "../app/downloads.js";
import { notify, tibetan, when } from "../app/dom.js";
import { show } from "../app/routing.js";
import { list } from "./table.js";

/** `save` is given the term as it was typed. */
export async function protectTerm(text, save) {
  const hint = "The corrector leaves it alone once it is given the exported list.";
  const isAdded = await ask({ title: "Protect a term", hint, text, steps: [{ label: "Protect", run: save }] });
  if (isAdded) notify("Added to the protected terms.");
}

export function terms(fields, place) {
  const set = (term, isProtected) => post("protect", { term, protected: isProtected }).then(show);
  const add = { keys: ["T"], label: "Protect a term", asks: true, run: () => protectTerm("", (t) => set(t, true)) };
  return list("terms", fields, place, {
    heads: ["Term", "Added by", "When", ""],
    cells: ({ term, reviewer, at }) => [
      tibetan(term),
      reviewer,
      when(at),
      button({ run: () => set(term, false) }, "Remove", ".quiet"),
    ],
    empty: "No term is protected yet. Protect the names and spellings that the corrector should leave alone.",
    tools: [button({ run: () => saveExport({ format: "terms" }) }, "Download the list"), button(add, "Protect a term")],
    commands: [add],
  });
}
