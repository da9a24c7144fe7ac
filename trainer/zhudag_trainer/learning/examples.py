"""Pages as examples: the text as it came, and what reviewers or witnesses have settled of it."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from zhudag.rules.mechanical import mechanical_edits
from zhudag.sequences import chunks
from zhudag.store.decisions.spans import Change, in_syllables, widened
from zhudag.store.page_state import PageState
from zhudag.text.alphabet import CONSONANTS, SHAD, TSHEG
from zhudag.text.view import Mask
from zhudag_events import Edit, EditEvent, Page
from zhudag_trainer.pairs import Pair

_PASSAGE = 1500  # characters; a longer page is cut at the next shad, or failing that a tsheg
_has_syllables = re.compile(f"[{CONSONANTS}]").search
_CONFIRMED = 0.7  # the confidence from which an edit that rests on witnesses is taken as right


@dataclass(frozen=True)
class Example:
    """`pair.clean` is the text with the settled changes made. Outside them it may still be wrong."""

    pair: Pair
    settled: Mask  # for each character of `pair.clean`

    @property
    def mended(self) -> str:
        return self.pair.clean


def some_of(examples: Sequence[Example], characters: int, rng: random.Random) -> list[Example]:
    """Drawn at random, until they have so many characters."""
    return next(chunks(rng.sample(examples, len(examples)), characters, lambda example: len(example.mended)), [])


def from_decisions(state: PageState) -> list[Example]:
    """An accepted or retyped change is right, and so is the text under a rejected one. An open edit says nothing."""
    text, decided = state.page.text, [each for each in state.decisions if each.verdict != "reviewed"]
    accepted = [each.change for each in decided if each.verdict == "accepted"]
    settled = np.full(len(text), bool(state.review))
    for change, verdict in ((each.change, each.verdict) for each in decided):
        start, end, *_ = widened(text, change)
        if start == end and verdict == "rejected" and start:  # nothing is missing after this syllable
            start = in_syllables(text, Change(start - 1, start, 0, None)).start
        settled[start:end] = True
    for annotation in state.annotations:  # a run of syllables may have one edit decided and another open
        if annotation.state == "open" and annotation.change.replacement is not None and not state.review:
            settled[slice(*widened(text, annotation.change)[:2])] = False
    return list(_examples(state.page, accepted, settled))


def confirmed(event: EditEvent) -> list[Edit]:
    """The edits that witnesses bear out."""
    return [edit for edit in event.edits if edit.confidence >= _CONFIRMED and _is_witnessed(edit)]


def _is_witnessed(edit: Edit) -> bool:
    """The evidence lists dissenting witnesses too. For a tsheg, it has the syllables on both sides."""
    if edit.replacement is None:
        return False
    if {edit.original, edit.replacement} == {"", TSHEG}:
        return any((TSHEG in each.reading) == bool(edit.replacement) for each in edit.evidence)
    return any(each.reading == edit.replacement.strip(TSHEG) for each in edit.evidence)


def from_witnesses(page: Page, event: EditEvent) -> list[Example]:
    """With no witnesses, nothing is settled."""
    changes = [Change(edit.start, edit.end, turn, edit.replacement) for turn, edit in enumerate(confirmed(event))]
    settled = np.zeros(len(page.text), bool)
    for change in changes:
        settled[slice(*widened(page.text, change)[:2])] = True
    return list(_examples(page, changes, settled))


def _examples(page: Page, changes: Iterable[Change], settled: Mask) -> Iterator[Example]:
    """Both sides as the model reads a page: with the rules' fixes made, and without its furniture and notes."""
    noisy = list(page.text)  # what stands for each character of the page
    for edit in mechanical_edits(page):
        if edit.replacement is not None and edit.original and not settled[edit.start : edit.end].any():
            _replace(noisy, edit.start, edit.end, edit.replacement)
    mended, inserted = noisy.copy(), [""] * (len(noisy) + 1)
    for start, end, _, replacement in sorted(changes, key=lambda change: change[:3]):
        if start == end:
            inserted[start] += replacement or ""
        else:
            _replace(mended, start, end, replacement or "")
    for span in page.spans:
        if span.is_aside:
            noisy[span.start : span.end] = mended[span.start : span.end] = [""] * (span.end - span.start)
    for start, end in _passages(page.text):
        before = inserted[start:end]
        cells = [*chain.from_iterable(zip(before, mended[start:end], strict=True)), inserted[end] * (end == len(noisy))]
        sure = np.ones(len(cells), bool)
        sure[1::2] = settled[start:end]
        about = page.model_dump(include={"id", "source", "engine", "script"})
        pair = Pair(noisy="".join(noisy[start:end]), clean="".join(cells), **about)
        if _has_syllables(pair.noisy) and _has_syllables(pair.clean):
            yield Example(pair, sure.repeat(list(map(len, cells))))


def _replace(cells: list[str], start: int, end: int, replacement: str) -> None:
    cells[start:end] = [replacement, *[""] * (end - start - 1)]


def _passages(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    while start < len(text):
        ends = (text.find(mark, start + _PASSAGE, start + 2 * _PASSAGE) + 1 for mark in (SHAD, TSHEG))
        end = len(text) if len(text) - start <= 2 * _PASSAGE else next(filter(None, ends), start + _PASSAGE)
        yield start, end
        start = end
