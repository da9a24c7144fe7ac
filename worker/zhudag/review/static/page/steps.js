// The steps that change a page. Each is sent with what the reviewer saw, and is refused if that has changed.

import { post } from "../app/api.js";
import { ask, confirm } from "../app/dialogs.js";
import { address, bare, h, notify, plural, tibetan } from "../app/dom.js";
import { changedNothing } from "../app/history.js";
import { go } from "../app/routing.js";
import { protectTerm } from "../lists/terms.js";
import { isOpen, marksOf } from "./cursor.js";
import { choicesOf } from "./dock.js";
import { readingOf, toneOf } from "./sheet.js";

const NO_EDIT = "There is no edit here. E retypes, and J goes to the next edit.";
const AROUND = 5; // words shown on each side of what is retyped
const LONGEST_REPLACED = 100; // characters that are offered for replacing everywhere

export class Steps {
  #contested = new Set(); // places where a step was refused: two tabs may be working under one name

  /** `view` has the page's `state` and `cursor`, and can `update` and `refresh` them. */
  constructor(view) {
    this.view = view;
    this.cursor = view.cursor;
  }

  async send(step, marks, fields, { advance = true } = {}) {
    const { id, text_sha256, reviewed } = this.view.state;
    const seen = { page: id, text_sha256, marks: marks.map(({ key }) => key) };
    try {
      const answer = await post(step, { ...seen, ...fields });
      for (const { place } of marks) this.#contested.delete(place);
      this.view.update(answer, advance);
      if (reviewed && !answer.reviewed) notify("This page is no longer marked as reviewed.");
      return answer;
    } catch (error) {
      if (error.status !== 409) throw error;
      for (const { place } of marks) this.#contested.add(place);
      await this.view.refresh();
      throw error;
    }
  }

  /** Says who else has decided any of the marks, if anyone has. */
  #othersOn(marks) {
    const theirs = marks.filter((mark) => !isOpen(mark) && (!mark.is_own || this.#contested.has(mark.place)));
    const names = [...new Set(theirs.map(({ reviewer }) => reviewer))].join(" and ");
    return theirs.length ? `${names} ${theirs.length > 1 ? "decided" : theirs[0].state} this.` : "";
  }

  async #sendOverruling(step, mark, fields, options) {
    const others = this.#othersOn([mark]);
    if (others && !(await confirm("Overrule a decision?", `${others} Your step would replace that.`, "Overrule")))
      return changedNothing("Their decision stands.");
    await this.send(step, [mark], { ...fields, overrule: Boolean(others) }, options);
  }

  async decide(choice) {
    const { mark } = this.cursor;
    if (!mark) changedNothing(NO_EDIT);
    else if (choice === "accepted" && mark.result == null)
      changedNothing("A flag proposes nothing. E retypes, and R keeps the text.");
    else if (choice === mark.state) {
      changedNothing(`This edit is ${choice} already.`);
      if (choice !== "open") this.view.update(this.view.state, true);
    } else await this.#sendOverruling("decide", mark, { choice }, { advance: choice !== "open" });
  }

  async choose(digit) {
    const { mark } = this.cursor;
    const choice = choicesOf(mark)[digit - 1];
    if (digit === 1 && choice?.alternative == null) await this.decide("accepted");
    else if (!choice) changedNothing(`There is no reading ${digit} here.`);
    else await this.#sendOverruling("choose", mark, { alternative: choice.alternative });
  }

  async acceptConfident() {
    const marks = marksOf(this.cursor.words).filter((mark) => toneOf(mark) === "confident");
    if (!marks.length) return changedNothing("No confident edit is open on this page.");
    await this.send("decide", marks, { choice: "accepted" });
    notify(`${plural(marks.length, "confident edit")} accepted.`);
  }

  async retype() {
    const { cursor } = this;
    const { text_sha256, volume } = this.view.state;
    const [first, last] = cursor.range;
    let words = cursor.selected;
    const [start, end, text] = [words[0].start, words.at(-1).end, readingOf(words)];
    const [context, warning] = [h("p.context"), h("p.warning")];
    const note = h("input.note", { placeholder: "A note, if you like", "aria-label": "Note" });
    const describe = () => {
      const [before, after] = [
        cursor.words.slice(Math.max(first - AROUND, 0), first),
        cursor.words.slice(last + 1, last + 1 + AROUND),
      ];
      context.replaceChildren(
        tibetan(readingOf(before)),
        tibetan(readingOf(words), ".found"),
        tibetan(readingOf(after)),
      );
      const others = this.#othersOn(marksOf(words));
      warning.textContent = others && `${others} Saving overrules that.`;
    };
    const save = async (reading) => {
      const fields = { text_sha256, start, end, reading, note: note.value, overrule: Boolean(warning.textContent) };
      try {
        await this.send("retype", marksOf(words), fields, { advance: marksOf(words).some(isOpen) });
      } catch (error) {
        // Show what stands there now, so that saving again is an informed step.
        const now = cursor.words.filter((word) => start <= word.start && word.end <= end);
        if (error.status === 409 && now.length) words = now;
        describe();
        throw error;
      }
    };
    const everywhere = (reading) => go(address("search", { volume, text: bare(text), reading: bare(reading) }));
    describe();
    await ask({
      title: "Retype",
      text,
      above: context,
      below: [note, warning],
      steps: [
        { label: "Save", run: save },
        bare(text) && text.length <= LONGEST_REPLACED && { label: "Replace everywhere…", run: everywhere },
      ],
    });
  }

  /** On an open edit, the note goes with the decision that it explains. */
  async note() {
    const { mark } = this.cursor;
    if (!mark) return changedNothing(NO_EDIT);
    const deciding = (label, choice) => ({ label, run: (note) => this.send("decide", [mark], { choice, note }) });
    const steps = isOpen(mark)
      ? [mark.result != null && deciding("Accept", "accepted"), deciding("Reject", "rejected")]
      : [{ label: "Save", run: (note) => this.send("note", [mark], { note }, { advance: false }) }];
    await ask({ title: "A note on this decision", text: mark.note ?? "", isTibetan: false, steps });
  }

  async protect() {
    const { selected } = this.cursor;
    const open = marksOf(selected).filter(isOpen);
    const save = (term) => this.send("protect-here", open, { term }, { advance: open.length > 0 });
    await protectTerm(readingOf(selected).replace(/\s+/g, " "), save);
  }

  markReviewed(reviewed) {
    return this.send("review", reviewed ? marksOf(this.cursor.words) : [], { reviewed }, { advance: false });
  }
}
