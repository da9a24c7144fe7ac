"""Joins the ranker's choices that are halves of one repair, so that neither is applied or reviewed without the other.

The ranker mends འ་ས by respelling འ as འདས and deleting ས. That drops no syllable of the print, and is one edit.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from zhudag.editing.differences import differences
from zhudag.model.candidates import Op
from zhudag.text.alphabet import TSHEG


class Choice(NamedTuple):
    """A candidate that changes its slot."""

    op: Op
    slot: int
    split: int  # the letter before which a token is split
    written: str
    confidence: float


class RunRepair(NamedTuple):
    """The tokens from `first` to `last` become `syllables`, in place of `choices`."""

    first: int
    last: int
    syllables: tuple[str, ...]
    choices: list[Choice]


def run_repairs(choices: Sequence[Choice], tokens: Sequence[str], page: Sequence[int]) -> Iterator[RunRepair]:
    """`choices` respell, delete or insert syllables, in any order."""
    run: list[Choice] = []
    for choice in sorted(choices, key=lambda choice: choice.slot):
        before = run[-1].slot if run else choice.slot
        if choice.slot > before + 2 - before % 2 or page[choice.slot // 2] != page[before // 2]:
            yield from _repairs(run, tokens)
            run = []
        run.append(choice)
    yield from _repairs(run, tokens)


def _repairs(run: list[Choice], tokens: Sequence[str]) -> Iterator[RunRepair]:
    """Of neighbouring choices, those that change fewer letters together than apart."""
    if len(run) < 2 or all(choice.op == Op.RESPELL for choice in run):
        return
    old = [choice for choice in run if choice.op != Op.INSERT]
    new = [(choice, each) for choice in run if choice.op != Op.DELETE for each in choice.written.split(TSHEG)]
    seen, written = tuple(tokens[choice.slot // 2] for choice in old), tuple(syllable for _, syllable in new)
    for first, last, start, end in differences(seen, written):
        own = {*old[first:last], *(choice for choice, _ in new[start:end])}
        outside = {*old[:first], *old[last:], *(choice for choice, _ in (*new[:start], *new[end:]))}
        if len(own) > 1 and not own & outside:
            together = Levenshtein.distance("".join(seen[first:last]), "".join(written[start:end]))
            if together < sum(_letters_changed(choice, tokens) for choice in own):
                yield RunRepair(old[first].slot // 2, old[last - 1].slot // 2, written[start:end], sorted(own))


def _letters_changed(choice: Choice, tokens: Sequence[str]) -> int:
    seen = "" if choice.op == Op.INSERT else tokens[choice.slot // 2]
    return Levenshtein.distance(seen, choice.written.replace(TSHEG, ""))
