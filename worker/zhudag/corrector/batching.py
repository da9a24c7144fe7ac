"""Runs of items that cost about the same to correct."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

CHARACTERS = {"cpu": 20_000, "cuda": 200_000}  # in a batch
_LEAST_COST = 50  # of an item, in characters, so that a run of empty pages fills a batch too


def batches(items: Iterable[Item], characters: Callable[[Item], int], limit: int) -> Iterator[list[Item]]:
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += characters(item) + _LEAST_COST
        if size >= limit:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
