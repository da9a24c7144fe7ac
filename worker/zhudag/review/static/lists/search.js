// Searching a volume or the store, and replacing the hits with the editor's own reading.

import { get, post } from "../app/api.js";
import { button, perform } from "../app/commands.js";
import { address, checkbox, h, isComposing, notify, number, plural, select } from "../app/dom.js";
import { changedNothing } from "../app/history.js";
import { go, lastSeen, show } from "../app/routing.js";
import { Concordance, actOnHits } from "./concordance.js";

const SIDES = [
  ["corrected", "Corrected text"],
  ["original", "Original text"],
];

function field(label, value, enter) {
  const onkeydown = (event) => event.key === "Enter" && !isComposing(event) && !event.repeat && perform(enter);
  return h("input", { lang: "bo", "aria-label": label, placeholder: label, spellcheck: "false", value, onkeydown });
}

export async function search(fields, place) {
  const { volume, everywhere, text, side = "corrected", parts } = fields;
  const asked = { text, side, whole_syllables: !parts, volume: everywhere ? null : volume };
  const actions = h("div.actions");
  const load = (offset, limit) => get("search", { ...asked, offset, limit });
  let refusal;
  const hits = await (text && Concordance.open(load, asked.volume, place?.hits, drawActions).catch(refused));

  function refused(error) {
    refusal = error.message; // the form stays, with what was typed
  }

  const again = (changes) =>
    go(address("search", { ...fields, text: sought.value || null, reading: reading.value || null, ...changes }), {
      replace: sought.value === (text ?? "") || !text,
    });
  const find = { run: () => again({}) };
  const sought = field("Search for", text, find);
  const scopes = [
    ["", "This volume"],
    ["1", "All volumes"],
  ];
  const choosing = (name) => (event) => again({ [name]: event.target.value || null });
  const form = h(
    "div.searching",
    {},
    sought,
    button(find, "Search"),
    volume && select("Where", scopes, everywhere ?? "", choosing("everywhere")),
    select("In which text", SIDES, side, choosing("side")),
    checkbox("Whole syllables", !parts, ({ target }) => again({ parts: target.checked ? null : 1 })),
  );

  async function replaceTicked(isRemoving) {
    if (!hits?.ticked) return changedNothing("No hit is ticked, so nothing has changed.");
    if (sought.value !== text)
      return again({}).then(() => notify("These are the hits of the new search. Look at them first."));
    if (!reading.value && !isRemoving) return changedNothing("Type the reading first.");
    const meant = hits.ticked;
    if (hits.isComplete) await actOnHits(() => hits.loadUpTo(hits.total)); // to overrule no colleague unseen
    if (hits.ticked !== meant) throw new Error("Others have decided some of the later hits. Those are now unticked.");
    const step = { ...asked, ...hits.choice, reading: reading.value, keep_rule: keeps.checked };
    const { replaced } = await actOnHits(() => post("replace", step));
    await show();
    const rule = step.keep_rule ? ", and the rule is kept" : "";
    notify(replaced || rule ? `${plural(replaced, "hit")} replaced${rule}. U undoes it.` : "Nothing has changed.");
  }

  const replace = { keys: ["Shift+A"], label: "Replace the ticked hits", run: () => replaceTicked(false) };
  const remove = { label: "Replace the ticked hits with nothing", run: () => replaceTicked(true) };
  const reading = field("Replace with", fields.reading ?? place?.reading, replace);
  const rule = checkbox("Keep as a rule", place?.keeps ?? false);
  const keeps = rule.querySelector("input");
  rule.title = "It is then offered as an edit on the volume's later pages";
  reading.oninput = drawActions;

  function drawActions() {
    const count = `${hits?.isWhole ? "all " : ""}${number(hits?.ticked ?? 0)}`;
    actions.replaceChildren(
      button(remove, "Delete", ".quiet", !hits?.ticked || Boolean(reading.value)),
      button(replace, `Replace ${count}`, ".primary", !hits?.ticked || !reading.value),
    );
  }

  drawActions();
  const where = asked.volume ? "in this volume" : "in all volumes";
  const facts = () =>
    hits.isComplete
      ? `${plural(hits.total, "hit")} ${where}`
      : `More than ${plural(hits.total, "hit")} ${where}. Only those shown can be replaced; one volume at a time is quicker.`;
  const nothing =
    refusal ?? (text ? `There is no hit ${where}.` : "Type a syllable or a phrase. Line breaks do not count.");
  const body = h(
    "div.scrolling",
    {},
    form,
    hits?.total ? [h("p.facts", {}, facts()), hits.element] : h("p.empty", {}, nothing),
  );
  return {
    title: "Search",
    volume,
    trail: [["Volumes", lastSeen("volumes")], ...(volume ? [[volume, lastSeen("pages", volume)]] : []), ["Search"]],
    commands: [
      replace,
      { keys: ["E"], label: "Type the reading", run: () => reading.focus() },
      ...(hits?.commands ?? []),
    ],
    content: h("section.search", {}, body, hits?.total > 0 && h("footer.bottom", {}, reading, rule, actions)),
    mounted() {
      body.scrollTop = place?.scroll ?? 0;
      if (!text) sought.focus();
    },
    place: () => ({ scroll: body.scrollTop, hits: hits?.place, reading: reading.value, keeps: keeps.checked }),
    focusSearch: () => sought.select(),
  };
}
