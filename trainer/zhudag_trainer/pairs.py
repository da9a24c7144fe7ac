"""Pairs of noisy and proofread pages, and their split into training, validation and test."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from zhudag_trainer.config import PairSource
from zhudag_trainer.records import read_records

_FEW_DOCUMENTS = 20
_RUNS = 40  # of consecutive pages, when documents are few


class Pair(BaseModel, frozen=True):
    doc: str
    noisy: str
    clean: str


@dataclass(frozen=True)
class Split:
    source: PairSource
    train: list[Pair]
    validation: list[Pair]
    test: list[Pair]


def read_pairs(source: PairSource) -> Split:
    return split(source, list(read_records(source.path, Pair)))


def split(source: PairSource, pairs: Sequence[Pair]) -> Split:
    """80/10/10 by document, as neighbouring pages share their vocabulary and their faults."""
    groups = [pair.doc for pair in pairs]
    if len(set(groups)) < _FEW_DOCUMENTS:
        groups = [str(index * _RUNS // len(pairs)) for index in range(len(pairs))]
    shuffled = sorted(set(groups), key=lambda group: (zlib.crc32(f"split {group}".encode()), group))
    tenth = {group: place % 10 for place, group in enumerate(shuffled)}
    parts: list[list[Pair]] = [[], [], []]
    for pair, group in zip(pairs, groups, strict=True):
        parts[max(tenth[group] - 7, 0)].append(pair)
    return Split(source, *parts)
