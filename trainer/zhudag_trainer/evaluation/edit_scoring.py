"""Whether each edit is at an error, and whether it is right.

Where OCR has run syllables together, the repair takes several edits, and no one of them lowers the error count alone.
So an edit is judged by what it writes in the page with every edit applied.
"""

from collections import defaultdict
from dataclasses import dataclass

from zhudag_events import Edit, EditEvent, apply
from zhudag_trainer.evaluation.error_types import NOBODY, AlignedText
from zhudag_trainer.evaluation.normalise import NormalisedText, syllables

_AROUND = 4  # characters: enough to tell whether an edit changes a syllable


@dataclass(frozen=True, slots=True)
class EditScore:
    edit: Edit
    errors: frozenset[int]  # those that it is at, as indices of `ScoredEdits.before.errors`
    right: bool  # never true of a flag


class ScoredEdits:
    """`scores` leaves out the edits that change no syllable, such as those of spaces and shads."""

    def __init__(self, given: str, proofread: str, event: EditEvent) -> None:
        truth, corrected = NormalisedText(proofread), apply(given, event, "suggested")
        self.before = AlignedText(NormalisedText(given), truth)
        self.after = self.before if corrected == given else AlignedText(NormalisedText(corrected), truth)
        self._opens = set(self.after.given.first)
        left = self.after.errors
        self._misspelt = {NOBODY, *(error.syllable for error in left if error.kind in ("spelling", "swap"))}
        self._lacking = {error.start for error in left if error.kind == "missing"}
        self._extra = {letter for error in left if error.kind == "extra" for letter in range(error.start, error.end)}

        self.scores = []
        errors_in, letter_at = _errors_by_cell(self.before), self.before.given.letter_at.tolist()
        self._written_at = self.after.given.letter_at.tolist()
        shift = 0
        for edit in event.edits:
            first, last = letter_at[edit.start], letter_at[edit.end]
            cells = range(2 * first + 1, 2 * last) or [2 * first]
            errors = frozenset(error for cell in cells for error in errors_in.get(cell, ()))
            if edit.replacement is None:
                if first < last or not edit.original:
                    self.scores.append(EditScore(edit, errors, right=False))
                continue
            start, end = edit.start + shift, edit.start + shift + len(edit.replacement)
            shift = end - edit.end
            before, after = corrected[max(start - _AROUND, 0) : start], corrected[end : end + _AROUND]
            if syllables(before + edit.original + after) != syllables(before + edit.replacement + after):
                self.scores.append(EditScore(edit, errors, bool(errors) and self._stands(edit.original, start, end)))

    def _stands(self, original: str, start: int, end: int) -> bool:
        """Whether the proofread page has what was written from `start` to `end` of the corrected one."""
        text, owner = self.after.given.text, self.after.owner
        first, last = self._written_at[start], self._written_at[end]
        if first < last:
            # The boundary at either end is this edit's concern only if it wrote the tsheg.
            places = range(first + bool(syllables(text[start])), last + (not syllables(text[end - 1])))
            if self._lacking.intersection(range(first + 1, last)):
                return False
        else:
            places = range(first, first + 1)
            if syllables(original):  # a deletion answers for what it leaves of a syllable, or else for the gap
                first -= bool(start and syllables(text[start - 1]) and syllables(original[0]))
                last += bool(syllables(text[end : end + 1]) and syllables(original[-1]))
                if first == last and first in self._lacking:
                    return False
                places = range(0) if first == last else places
        if any(owner[letter] in self._misspelt or letter in self._extra for letter in range(first, last)):
            return False
        inner = (place for place in places if 0 < place < len(owner))
        return all((place in self._opens) == (owner[place - 1] != owner[place]) for place in inner)


def _errors_by_cell(match: AlignedText) -> dict[int, list[int]]:
    """Letter l is cell 2l + 1, and the place before it is cell 2l. A gap is also found from the letters beside it."""
    errors = defaultdict(list)
    for number, error in enumerate(match.errors):
        reach = error.start == error.end
        for cell in range(2 * error.start - reach, 2 * error.end + reach + 1):
            errors[cell].append(number)
    return errors
