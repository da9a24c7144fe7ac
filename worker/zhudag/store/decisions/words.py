"""Cuts a page into the pieces that a reviewer sees and retypes: a syllable with its tsheg, or all that an edit spans.

No cut falls inside a stack, so each piece can be drawn alone.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from zhudag.store.decisions.reconcile import Annotation
from zhudag.store.decisions.spans import LETTER, is_letter, splice
from zhudag.text.alphabet import TSHEGS

_PIECE = re.compile(f"{LETTER}+[{TSHEGS}]*|\r\n|[^\\W\u0f00-\u0fff]+|.", re.DOTALL)


class Word(NamedTuple):
    start: int
    end: int
    annotations: list[Annotation]

    def reading(self, text: str, annotations: Iterable[Annotation]) -> str:
        """The word with some of its annotations applied."""
        inside = (
            m.change._replace(start=m.change.start - self.start, end=m.change.end - self.start) for m in annotations
        )
        return splice(text[self.start : self.end], inside)


def words(text: str, annotations: Sequence[Annotation]) -> list[Word]:
    """They cover the text, and each annotation lies in one of them. An empty text has one, to type into."""
    cuts = {piece.start() for piece in _PIECE.finditer(text) if not _hangs(text, piece.start())}
    for annotation in annotations:
        cuts.difference_update(range(annotation.change.start + 1, annotation.change.end))
    starts = sorted(cuts | {0})
    found = [Word(start, end, []) for start, end in pairwise([*starts, len(text)])]
    for annotation in annotations:
        start, end, *_ = annotation.change
        trails = start == end and is_letter(text[start - 1 : start])  # as a tsheg that was lost before a shad
        found[bisect_right(starts, start - bool(trails)) - 1].annotations.append(annotation)
    return found


def _hangs(text: str, at: int) -> bool:
    """A sign is drawn on whatever stands before it, unless it begins a line."""
    return at > 0 and unicodedata.category(text[at]).startswith("M") and text[at - 1].isprintable()
