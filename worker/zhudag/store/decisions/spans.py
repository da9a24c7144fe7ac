"""The geometry of changes to a text: which syllables one touches, and when two come to the same."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from zhudag.sequences import spliced
from zhudag.text.alphabet import CONSONANTS, SIGNS, TSHEGS

_FAR = 32  # code points: no syllable is longer, and looking further would make a page of one letter quadratic
LETTER = f"[\u0f00\u0f35\u0f37{CONSONANTS}{SIGNS}]"
is_letter = re.compile(LETTER).match
_is_syllable = re.compile(f"{LETTER}+").fullmatch
_letters = re.compile(f"{LETTER}{{0,{_FAR}}}").match
_neighbour = re.compile(f"[{TSHEGS}]({LETTER}{{1,{_FAR}}})").match


class Change(NamedTuple):
    """`turn` orders several insertions at one place. A flag has no replacement."""

    start: int
    end: int
    turn: int
    replacement: str | None

    @classmethod
    def of(cls, row: Any) -> "Change":
        return cls(row.start, row.end, row.turn, row.replacement)


class SyllableChange(NamedTuple):
    """A change in whole syllables, and the syllables that a tsheg joins to it on either side."""

    start: int
    end: int
    original: str
    replacement: str | None
    before: str
    after: str


def in_syllables(text: str, change: Change) -> SyllableChange:
    start, end, _, replacement = change
    behind = text[max(start - 2 * _FAR - 1, 0) : start][::-1]
    left, right = _letters(behind), _letters(text, end)
    assert left and right  # they match the empty string
    first, last = start - left.end(), right.end()
    before, after = _neighbour(behind, left.end()), _neighbour(text, last)
    return SyllableChange(
        first,
        last,
        text[first:last],
        None if replacement is None else text[first:start] + replacement + text[end:last],
        before[1][::-1] if before else "",
        after[1] if after else "",
    )


def trimmed(text: str, change: Change) -> Change:
    """The change, less what it leaves as it was at either end."""
    start, end, turn, new = change
    if new is None:
        return change
    head = Prefix.similarity(text[start:end], new)
    tail = Postfix.similarity(text[start + head : end], new[head:])
    return Change(start + head, end - tail, turn, new[head : len(new) - tail])


def canonical(text: str, change: Change) -> Change:
    """The smallest and leftmost change with the same result. Two releases may spell one repair differently."""
    start, end, _, new = trimmed(text, change)
    if new is None:
        return Change(*in_syllables(text, change)[:2], 0, None)
    if (start == end) != (not new):  # an insertion or a deletion slides along a repetition
        moved, limit = text[start:end] or new, max(start - 4 * _FAR, 0)
        while start > limit and text[start - 1] == moved[-1]:
            moved, start, end = moved[-1] + moved[:-1], start - 1, end - 1
        new = new and moved
    return Change(start, end, 0, new)


def widened(text: str, change: Change) -> Change:
    """The change, with the rest of each syllable that it alters. A neighbour that it leaves whole stays outside."""
    start, end, turn, new = change
    first, last, *_ = in_syllables(text, change)
    if new is None:
        return Change(first, last, turn, None)
    previous, following = text[start - 1 : start], text[end : end + 1]
    if not any(is_letter((part + following)[:1]) for part in (text[start:end], new)):
        first = start
    if not any(is_letter((previous + part)[-1:]) for part in (text[start:end], new)):
        last = end
    return Change(first, last, turn, text[first:start] + new + text[end:last])


def narrowed(text: str, typed: Change) -> Change:
    """Only the syllables that differ, so that the export shows no more of a correction than there is."""
    change = widened(text, trimmed(text, typed))
    return change if typed.start <= change.start and change.end <= typed.end else typed


def clash(first: Change, second: Change) -> bool:
    """Whether they cannot both be applied."""
    return first[:3] == second[:3] or (first.start < second.end and second.start < first.end)


def displaces(text: str, typed: Change, other: Change) -> bool:
    """Whether the other clashes with a reviewer's own change, or would add letters to a syllable that it respells."""
    if other.start == other.end and other.replacement and typed.start < typed.end:
        at_start = other.start == typed.start and is_letter(other.replacement[-1]) and is_letter(text[typed.start])
        at_end = other.start == typed.end and is_letter(other.replacement) and is_letter(text[typed.end - 1])
        if at_start or at_end:
            return True
    return clash(typed, other)


def reach(text: str, change: Change) -> slice:
    """The code points on which the change bears, counted from 1, with 0 for the place before the text.

    They are its syllables and, unless it only respells one, the tsheg or space at an end that it alters.
    """
    first, last, _, new = widened(text, change)
    if not (_is_syllable(text[first:last]) and (new is None or _is_syllable(new))):
        at_start = canonical(text, change).start <= first
        at_end = new is None or trimmed(text, change).end >= last
        first -= at_start and not is_letter(text[first - 1 : first])
        last += at_end and not is_letter(text[last : last + 1])
    if change.start == change.end:
        first = min(first, change.start - 1)
    return slice(first + 1, last + 1)


def splice(text: str, changes: Iterable[Change]) -> str:
    """The text with sorted changes applied. Flags change nothing."""
    return spliced(text, ((start, end, new) for start, end, _, new in changes if new is not None))
