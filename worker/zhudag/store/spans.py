"""The geometry of changes to a text: which syllables one touches, and when two come to the same."""

import re
from collections.abc import Iterable
from os.path import commonprefix
from typing import NamedTuple

from zhudag.text.alphabet import CONSONANTS, SIGNS, TSHEGS

_FAR = 32  # code points: no syllable is longer, and looking further would make a page of one letter quadratic
_LETTER = f"[\u0f00\u0f35\u0f37{CONSONANTS}{SIGNS}]"
_letters = re.compile(f"{_LETTER}{{0,{_FAR}}}").match
_neighbour = re.compile(f"[{TSHEGS}]({_LETTER}{{1,{_FAR}}})").match


class Change(NamedTuple):
    """`turn` orders several insertions at one place. A flag has no replacement."""

    start: int
    end: int
    turn: int
    replacement: str | None


class Wording(NamedTuple):
    """A change in whole syllables, and the syllables that a tsheg joins to it on either side."""

    start: int
    end: int
    original: str
    replacement: str | None
    before: str
    after: str


def wording(text: str, change: Change) -> Wording:
    start, end, _, replacement = change
    behind = text[max(start - 2 * _FAR - 1, 0) : start][::-1]
    left, right = _letters(behind), _letters(text, end)
    assert left and right  # they match the empty string
    first, last = start - left.end(), right.end()
    before, after = _neighbour(behind, left.end()), _neighbour(text, last)
    return Wording(
        first,
        last,
        text[first:last],
        None if replacement is None else text[first:start] + replacement + text[end:last],
        before[1][::-1] if before else "",
        after[1] if after else "",
    )


def essence(text: str, change: Change) -> Change:
    """The smallest and leftmost change with the same result. Two releases may spell one repair differently."""
    start, end, _, new = change
    if new is None:
        return Change(*wording(text, change)[:2], 0, None)
    old = text[start:end]
    tail = len(commonprefix([old[::-1], new[::-1]]))
    old, new = old[: len(old) - tail], new[: len(new) - tail]
    head = len(commonprefix([old, new]))
    old, new, start = old[head:], new[head:], start + head
    if bool(old) != bool(new):  # an insertion or a deletion slides along a repetition
        moved, limit = old or new, max(start - 4 * _FAR, 0)
        while start > limit and text[start - 1] == moved[-1]:
            moved, start = moved[-1] + moved[:-1], start - 1
        new = new and moved
    return Change(start, start + len(old), 0, new)


def reach(text: str, change: Change) -> slice:
    """The places between code points at which the change may bear on another: its syllables, with both edges."""
    start = min(change.start, essence(text, change).start)
    first, last, *_ = wording(text, Change(start, change.end, 0, None))
    return slice(first, last + 1)


def splice(text: str, changes: Iterable[Change]) -> str:
    """The text with sorted changes applied. Flags change nothing."""
    pieces, done = [], 0
    for start, end, _, replacement in changes:
        if replacement is not None:
            pieces += [text[done:start], replacement]
            done = end
    return "".join([*pieces, text[done:]])
