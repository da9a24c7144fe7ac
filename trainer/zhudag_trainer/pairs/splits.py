"""Training, validation and test: 80/10/10 by document, as neighbouring pages share their vocabulary and faults."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from zhudag.errors import ZhudagError
from zhudag_trainer.config import PairSource
from zhudag_trainer.pairs.loading import load_pairs
from zhudag_trainer.pairs.pair import Imported, Pair

FEWEST_PAIRS = 3
_FEW_DOCUMENTS = 20
_RUNS = 40  # of consecutive pages, when documents are few


@dataclass(frozen=True)
class Split:
    source: PairSource
    train: list[Pair]
    validation: list[Pair]
    test: list[Pair]
    report: Imported  # what was kept and dropped


def read_pairs(source: PairSource) -> Split:
    """No part of the split is empty."""
    imported = load_pairs(source.path, source.profile)
    if len(imported.pairs) < FEWEST_PAIRS:
        raise ZhudagError(
            f"{source.path} has too few pairs: {imported.summary()}."
            f" At least {FEWEST_PAIRS} are needed, one each for training, validation and test."
        )
    return Split(source, *divide(imported.pairs), imported)


def divide(pairs: Sequence[Pair]) -> tuple[list[Pair], list[Pair], list[Pair]]:
    """The same pairs always divide alike, whatever the run's seed."""
    parts: tuple[list[Pair], list[Pair], list[Pair]] = [], [], []
    for pair, tenth in zip(pairs, _tenths(pairs), strict=True):
        parts[max(tenth - 7, 0)].append(pair)
    return parts


def halve(pairs: Sequence[Pair]) -> tuple[list[Pair], list[Pair]]:
    halves: tuple[list[Pair], list[Pair]] = [], []
    for pair, tenth in zip(pairs, _tenths(pairs), strict=True):
        halves[tenth % 2].append(pair)
    return halves


def _tenths(pairs: Sequence[Pair]) -> list[int]:
    by_document = len({pair.doc for pair in pairs} - {""}) >= _FEW_DOCUMENTS
    groups = [
        pair.doc if by_document and pair.doc else str(index * _RUNS // len(pairs)) for index, pair in enumerate(pairs)
    ]
    shuffled = sorted(set(groups), key=lambda group: (zlib.crc32(f"split {group}".encode()), group))
    first = max(10 - len(shuffled), 0)  # under ten groups, it is training that goes short
    tenth = {group: place % 10 for place, group in enumerate(shuffled, first)}
    return [tenth[group] for group in groups]
