"""Cuts a page into the pieces that a reviewer sees and retypes: a syllable with its tsheg, or all that an edit spans.

No cut falls inside a stack, so each piece can be drawn alone.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from zhudag.store.marks import Mark
from zhudag.store.spans import LETTER, is_letter, splice
from zhudag.text.alphabet import TSHEGS

_PIECE = re.compile(f"{LETTER}+[{TSHEGS}]*|\r\n|[^\\W\u0f00-\u0fff]+|.", re.DOTALL)


class Word(NamedTuple):
    start: int
    end: int
    marks: list[Mark]

    def reading(self, text: str, marks: Iterable[Mark]) -> str:
        """The word with some of its marks applied."""
        inside = (m.change._replace(start=m.change.start - self.start, end=m.change.end - self.start) for m in marks)
        return splice(text[self.start : self.end], inside)


def words(text: str, marks: Sequence[Mark]) -> list[Word]:
    """They cover the text, and each mark lies in one of them. An empty text has one, to type into."""
    cuts = {piece.start() for piece in _PIECE.finditer(text) if not _hangs(text, piece.start())}
    for mark in marks:
        cuts.difference_update(range(mark.change.start + 1, mark.change.end))
    starts = sorted(cuts | {0})
    found = [Word(start, end, []) for start, end in pairwise([*starts, len(text)])]
    for mark in marks:
        start, end, *_ = mark.change
        trails = start == end and is_letter(text[start - 1 : start])  # as a tsheg that was lost before a shad
        found[bisect_right(starts, start - bool(trails)) - 1].marks.append(mark)
    return found


def _hangs(text: str, at: int) -> bool:
    """A sign is drawn on whatever stands before it, unless it begins a line."""
    return at > 0 and unicodedata.category(text[at]).startswith("M") and text[at - 1].isprintable()
