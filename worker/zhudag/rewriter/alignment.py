"""Finds which syllables a reply changes, and refuses a reply that is not a proofreading of its passage."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from rapidfuzz.distance import Levenshtein

from zhudag.rewriter.protocol import Discarded
from zhudag.text.alphabet import SHAD
from zhudag.text.view import segment

_RUN = 9  # letters, or two to three syllables: the most that one place may gain or lose
_MOST_CHANGED = 0.3  # of a passage's letters, beyond one syllable's worth
_SYLLABLE = 4  # letters

_DROPS, _ADDS = Discarded("it drops text"), Discarded("it repeats or invents text")
_REWRITES = Discarded("it rewrites the passage")


@dataclass(frozen=True)
class Difference:
    """The syllables `first` up to `last` of the passage become `written`."""

    first: int
    last: int
    written: Sequence[str]


def differences(syllables: Sequence[str], reply: str) -> list[Difference] | Discarded:
    """Only syllables count: the reply's punctuation, spaces, line breaks and other scripts are ignored."""
    answer = [token for token in segment([reply]).tokens if token != SHAD]
    before, after = "".join(syllables), "".join(answer)
    if abs(growth := len(after) - len(before)) > _RUN + len(before) // 10 or not after:
        return _ADDS if growth > 0 else _DROPS
    if Levenshtein.distance(before, after) > _MOST_CHANGED * len(before) + _SYLLABLE:
        return _REWRITES
    found: list[Difference] = []
    for same, run in groupby(Levenshtein.opcodes(syllables, answer), lambda block: block.tag == "equal"):
        blocks = list(run)
        if not same:
            first, last = blocks[0].src_start, blocks[-1].src_end
            written = answer[blocks[0].dest_start : blocks[-1].dest_end]
            growth = sum(map(len, written)) - sum(map(len, syllables[first:last]))
            # At either end, a model may have stopped early or run on.
            at_edge = (first == 0 or last == len(syllables)) and (first == last or not written)
            if abs(growth) > _RUN or at_edge:
                return _ADDS if growth > 0 else _DROPS
            found.append(Difference(first, last, written))
            if len(found) > 1 and (swap := _as_swap(syllables, *found[-2:])):
                found[-2:] = [swap]
    return found


def _as_swap(syllables: Sequence[str], one: Difference, other: Difference) -> Difference | None:
    """Alignment sees a swap as a syllable lost on one side of another, and gained on its other side."""
    old, written = syllables[one.first : other.last], [*one.written, *syllables[one.last : other.first], *other.written]
    return Difference(one.first, other.last, written) if len(old) == 2 and written == [old[1], old[0]] else None
