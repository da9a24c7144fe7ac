"""Cuts a page into the pieces that a reviewer sees and retypes: a syllable with its tsheg, or all that an edit spans.

No cut falls inside a stack, so each piece can be drawn alone.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from zhudag.store.decisions.reconcile import Annotation
from zhudag.store.decisions.spans import LETTER, is_letter, splice, widened
from zhudag.text.alphabet import TSHEGS

_PIECE = re.compile(f"{LETTER}+[{TSHEGS}]*|\r\n|[^\\W\u0f00-\u0fff]+|.", re.DOTALL)
_CONTEXT, _CONTEXT_CHARACTERS = 7, 120  # pieces on each side of a place, and the most code points for them


class Word(NamedTuple):
    start: int
    end: int
    annotations: list[Annotation]

    def reading(self, text: str, annotations: Iterable[Annotation]) -> str:
        """The word with some of its annotations applied."""
        changes = (each.change for each in annotations)
        inside = (change._replace(start=change.start - self.start, end=change.end - self.start) for change in changes)
        return splice(text[self.start : self.end], inside)

    def accepted(self, text: str) -> str:
        """The word as it now reads."""
        if not self.annotations:
            return text[self.start : self.end]
        return self.reading(text, (each for each in self.annotations if each.state == "accepted"))


def pieces(text: str) -> list[str]:
    """The text's words, were there no edits in it."""
    return [text[start:end] for start, end in pairwise([*sorted(_cuts(text)), len(text)])]


def context_of(text: str, start: int, end: int) -> tuple[str, str]:
    """The few words before a place and after it, for a concordance."""
    left, right = text[max(start - _CONTEXT_CHARACTERS, 0) : start], text[end : end + _CONTEXT_CHARACTERS]
    return "".join(pieces(left)[-_CONTEXT:]), "".join(pieces(right)[: _CONTEXT + 1])


def words(text: str, annotations: Sequence[Annotation]) -> list[Word]:
    """They cover the text, and each annotation lies in one of them. An empty text has one, to type into.

    A syllable that a reviewer has added is a word of its own, which has no width in the text.
    """
    cuts = _cuts(text)
    for annotation in annotations:
        cuts.difference_update(range(annotation.change.start + 1, annotation.change.end))
    starts = sorted(cuts)
    found, added = [Word(start, end, []) for start, end in pairwise([*starts, len(text)])], []
    for (start, end), group in groupby(annotations, key=lambda each: each.change[:2]):
        here = list(group)
        is_gap = bool(text) and start == end and (start in cuts or start == len(text))
        alone = [number for number, each in enumerate(here) if is_gap and _is_added_syllable(text, each)]
        trails = start == end and bool(is_letter(text[start - 1 : start]))  # as a tsheg that was lost before a shad
        for number, annotation in enumerate(here):
            before, after = bool(alone) and number < alone[0], bool(alone) and number > alone[-1]
            if alone and not ((before and start > 0) or (after and start < len(text))):
                added.append(Word(start, end, [annotation]))
            else:
                found[bisect_right(starts, start - (before if alone else trails)) - 1].annotations.append(annotation)
    return sorted(found + added, key=lambda word: word[:2]) if added else found


def _is_added_syllable(text: str, annotation: Annotation) -> bool:
    change = annotation.change
    is_typed = annotation.state == "accepted" and not annotation.edit
    return is_typed and any(map(is_letter, change.replacement or "")) and widened(text, change)[:2] == change[:2]


def _cuts(text: str) -> set[int]:
    return {0, *(piece.start() for piece in _PIECE.finditer(text) if not _hangs(text, piece.start()))}


def _hangs(text: str, at: int) -> bool:
    """A sign is drawn on whatever stands before it, unless it begins a line."""
    return at > 0 and unicodedata.category(text[at]).startswith("M") and text[at - 1].isprintable()
