"""Cuts the difference between some of the page's syllables and a reading of them as small as the letters allow."""

from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein


class Difference(NamedTuple):
    """The page's syllables from `first` up to `last` become the reading's from `start` up to `end`."""

    first: int
    last: int
    start: int
    end: int


@lru_cache(maxsize=1 << 14)
def differences(old: tuple[str, ...], new: tuple[str, ...]) -> list[Difference]:
    """In order. Syllables that share letters stay together; one that shares none is supplied or deleted by itself."""
    most = min(len(old), len(new))
    head = next((n for n in range(most) if old[n] != new[n]), most)
    tail = next((n for n in range(most - head) if old[-1 - n] != new[-1 - n]), most - head)
    ours, theirs = ([n for n in range(head, len(side) - tail) for _ in side[n]] for side in (old, new))
    letters = ("".join(side[head : len(side) - tail]) for side in (old, new))
    linked = (
        pair
        for tag, a, b, c, d in Levenshtein.opcodes(*letters).as_list()
        if tag in ("equal", "replace")
        for pair in zip(ours[a:b], theirs[c:d], strict=True)
    )
    groups: list[Difference] = []
    for (a, b), _ in groupby(linked):
        if groups and (a < groups[-1].last or b < groups[-1].end):
            groups[-1] = groups[-1]._replace(last=a + 1, end=b + 1)
        else:
            groups.append(Difference(a, a + 1, b, b + 1))

    found, a, b = [], head, head
    for group in (*groups, Difference(len(old) - tail, 0, len(new) - tail, 0)):
        found += [Difference(n, n + 1, b, b) for n in range(a, group.first)]
        found += [Difference(group.first, group.first, b, group.start)] * (b < group.start)
        found += [group] * (old[group.first : group.last] != new[group.start : group.end])
        a, b = group.last, group.end
    return found
