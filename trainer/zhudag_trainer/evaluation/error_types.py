"""Matches a text with its proofread form, and names its errors.

Matching whole syllables fails on a page that has lost its tshegs, so letters are matched, and each is given to a
proofread syllable.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from rapidfuzz.distance import Levenshtein

from zhudag.text.alphabet import TSHEG
from zhudag_trainer.evaluation.normalise import NormalisedText

ErrorKind = Literal["spelling", "tsheg", "missing", "extra", "swap"]

NOBODY = -1


class Error(NamedTuple):
    kind: ErrorKind
    syllable: int  # of the proofread page; an extra syllable stands before this one
    start: int  # letters of the text, widened over neighbours that are the same as an extra or missing syllable
    end: int


class AlignedText:
    """`owner` has the proofread syllable of each letter, or NOBODY in an extra syllable.

    `errors` has one for each proofread syllable that the text lacks as it should be, and one for each extra syllable.
    """

    def __init__(self, text: NormalisedText, truth: NormalisedText) -> None:
        self.given, self.truth = text, truth
        self.owner: list[int] = []
        self.errors: list[Error] = []
        given, wanted = text.syllables, truth.syllables
        s = t = 0
        for next_s, next_t in [*_same_syllables(text, truth), (len(given), len(wanted))]:
            if s < next_s or t < next_t:
                while _swapped(given[s : s + 2], wanted[t : t + 2]) and s <= next_s and t <= next_t:
                    self.owner += [t + 1] * len(given[s]) + [t] * len(given[s + 1])
                    self.errors += [Error("swap", at, text.first[s], text.first[s + 2]) for at in (t, t + 1)]
                    s, t = s + 2, t + 2
            if (next_s < s or next_t < t) and (next_s, next_t) != (len(given), len(wanted)):
                continue  # it was one of the swapped two
            if s < next_s or t < next_t:
                self._add_stretch(s, next_s, t, next_t)
            if next_s < len(given):
                self.owner += [next_t] * len(given[next_s])
            s, t = next_s + 1, next_t + 1

    def _add_stretch(self, s: int, end_s: int, t: int, end_t: int) -> None:
        """Take the syllables between two that are right."""
        given, wanted, first = self.given.syllables, self.truth.syllables, self.given.first
        owners = _owners(given[s:end_s], wanted[t:end_t])
        spans: dict[int, tuple[int, int]] = {}
        reached = t - 1
        for at in range(s, end_s):
            own = owners[first[at] - first[s] : first[at + 1] - first[s]]
            if max(own) == NOBODY:
                self.owner += own
                self.errors.append(Error("extra", reached + 1, *self._among_twins(given[at], at, at + 1)))
                continue
            reached = t + next(owner for owner in own if owner != NOBODY)
            for letter, owner in enumerate(own, first[at]):  # a stray letter goes with its syllable
                reached = reached if owner == NOBODY else t + owner
                self.owner.append(reached)
                spans[reached] = spans.get(reached, (letter,))[0], letter + 1
        letters, opens = "".join(given[s:end_s]), {first[at]: at for at in range(s, end_s + 1)}
        end = first[s]
        for at in range(t, end_t):
            start, end = spans.get(at, (end, end))
            if start == end:
                span = self._among_twins(wanted[at], opens[end], opens[end]) if end in opens else (end, end)
                self.errors.append(Error("missing", at, *span))
            elif letters[start - first[s] : end - first[s]] != wanted[at]:
                self.errors.append(Error("spelling", at, start, end))
            elif start not in opens or first[opens[start] + 1] != end:
                self.errors.append(Error("tsheg", at, start, end))

    def _among_twins(self, syllable: str, start: int, end: int) -> tuple[int, int]:
        """Of two equal syllables side by side, either may be called the extra one."""
        given = self.given.syllables
        start -= start > 0 and given[start - 1] == syllable
        end += end < len(given) and given[end] == syllable
        return self.given.first[start], self.given.first[end]


def _swapped(given: list[str], wanted: list[str]) -> bool:
    return given != wanted and given == wanted[::-1]


def _same_syllables(text: NormalisedText, truth: NormalisedText) -> Iterator[tuple[int, int]]:
    """The pairs of equal syllables whose letters an alignment of the whole page pairs off."""
    given, wanted = text.syllables, truth.syllables
    one, other = TSHEG.join([*given, ""]), TSHEG.join([*wanted, ""])
    opens = {letter + at: at for at, letter in enumerate(truth.first[:-1])}
    blocks = iter(Levenshtein.editops(one, other, score_hint=64).as_matching_blocks())
    block = next(blocks)
    for at, syllable in enumerate(given):
        start = text.first[at] + at
        while block.a + block.size <= start:
            block = next(blocks)
        inside = block.a <= start and start + len(syllable) <= block.a + block.size
        if inside and (same := opens.get(start - block.a + block.b)) is not None and wanted[same] == syllable:
            yield at, same


def _owners(given: list[str], wanted: list[str]) -> list[int]:
    """For each letter of `given`, its syllable in `wanted`. The letters decide, and the tshegs only break ties."""
    if len(given) == len(wanted) == 1:
        return [0] * len(given[0])
    owners, cost = _align(given, wanted, TSHEG)
    if cost > Levenshtein.distance("".join(given), "".join(wanted), score_hint=64):
        owners, _ = _align(given, wanted, "")
    return owners


def _align(given: list[str], wanted: list[str], joint: str) -> tuple[list[int], int]:
    """The owners, and how many letters this alignment has to change."""
    one, other = joint.join(given), joint.join(wanted)
    syllable_of = [at for at, syllable in enumerate(wanted) for _ in syllable + joint]
    owners = [NOBODY] * len(one)
    cost = sum(map(len, given)) + sum(map(len, wanted))
    for tag, start, end, place, _ in Levenshtein.opcodes(one, other, score_hint=64).as_list():
        if tag in ("equal", "replace"):
            for here, there in enumerate(range(place, place + end - start), start):
                if TSHEG not in (one[here], other[there]):
                    owners[here] = syllable_of[there]
                    cost -= 2 if tag == "equal" else 1
    return [owner for owner, letter in zip(owners, one, strict=True) if letter != TSHEG], cost
