"""Builds the n-gram tables: one of the whole corpus to ship, and one without each fold of documents to train with.

A table that held a training page's own n-grams would teach the network that correct text is always attested. So each
page is trained, calibrated and measured with the table that leaves out its document.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from zhudag.model.features.ngrams import ORDER, SPARE_BITS, WAYS, address, level_of
from zhudag.model.hashing import extend_hash
from zhudag.text.view import Indices
from zhudag_trainer.data.corpus import Corpus

_SLICE = 1 << 24  # tokens handled at once
_RANKS = 1 << 10


@dataclass(frozen=True)
class _Counts:
    """Of one order's n-grams that are worth a place. Row f is fold f's part of each."""

    keys: Indices  # [G]
    uses: NDArray[np.int32]  # [folds, G]
    docs: NDArray[np.uint8]  # [folds, G]


def build_tables(corpus: Corpus, folds: int, buckets: int, advance: Callable[[], None]) -> torch.Tensor:
    """[folds + 1, buckets]; the last row is the whole corpus's. `advance` is called ORDER + folds + 1 times."""
    counts = []
    for n in range(1, ORDER + 1):
        counts.append(_count(corpus, n, folds))
        advance()
    keys = np.concatenate([count.keys for count in counts])
    order = np.repeat(np.arange(1, ORDER + 1, dtype=np.int8), [len(count.keys) for count in counts])
    uses = np.concatenate([count.uses for count in counts], 1)
    docs = np.concatenate([count.docs for count in counts], 1)
    all_uses, all_docs = uses.sum(0, np.int32), docs.sum(0, np.int32)
    tables = []
    for fold in range(folds + 1):
        own_uses, own_docs = (uses[fold], docs[fold]) if fold < folds else (0, 0)
        tables.append(_table(keys, order, all_uses - own_uses, all_docs - own_docs, buckets))
        advance()
    return torch.stack(tables)


def _count(corpus: Corpus, n: int, folds: int) -> _Counts:
    """One sort does the counting: each use of an n-gram is its key, with its document in the spare bits."""
    sizes = np.diff(corpus.bounds)
    doc = np.repeat(corpus.doc.astype(np.int32), sizes)
    parts = []
    for start in range(0, len(doc), _SLICE):
        keys = ngrams = corpus.keys[torch.from_numpy(corpus.tokens[start : start + _SLICE + n - 1])]
        for step in range(1, n):
            ngrams = extend_hash(ngrams[:-1], keys[step:])
        first, last = doc[start : start + len(ngrams)], doc[start + n - 1 : start + n - 1 + len(ngrams)]
        parts.append((ngrams.numpy() >> SPARE_BITS << SPARE_BITS | first)[first == last])
    marked = np.concatenate(parts)
    del parts
    marked.sort()

    starts = np.flatnonzero(np.append(True, marked[1:] != marked[:-1]))
    uses = np.diff(starts, append=len(marked)).astype(np.int32)  # of each n-gram in each document
    marked = marked[starts]
    fold = corpus.doc_folds(folds).astype(np.int8)[marked & (1 << SPARE_BITS) - 1]
    marked >>= SPARE_BITS
    is_first = np.append(True, marked[1:] != marked[:-1])
    if n > 2:  # most long n-grams occur once, and will not again
        recurs = ~(is_first & np.append(is_first[1:], True) & (uses == 1))
        marked, uses, fold, is_first = marked[recurs], uses[recurs], fold[recurs], is_first[recurs]
    distinct = int(is_first.sum())
    cell = fold.astype(np.int64) * distinct + is_first.cumsum() - 1
    return _Counts(
        marked[is_first] << SPARE_BITS,
        np.bincount(cell, uses, folds * distinct).astype(np.int32).reshape(folds, -1),
        np.bincount(cell, None, folds * distinct).clip(max=255).astype(np.uint8).reshape(folds, -1),
    )


def _table(
    keys: Indices, order: NDArray[np.int8], uses: NDArray[np.int32], docs: NDArray[np.int32], buckets: int
) -> torch.Tensor:
    """Each bucket keeps the n-grams likeliest to recur in a new document: short ones, found in many documents."""
    kept = uses > (order > 2)
    keys, order, uses, docs = keys[kept], order[kept], uses[kept], docs[kept]
    worth = np.log2(docs) + 0.25 * np.log2(uses) + np.array([0, 8, 1.7, 0.7, 0])[order]
    bucket, mark = address(torch.from_numpy(keys), buckets)
    entry = (mark | level_of(torch.from_numpy(uses)).short()).numpy().view(np.uint16)
    rank = _RANKS - 1 - (worth * 32).astype(np.int64).clip(max=_RANKS - 1)
    queue = np.sort((bucket.numpy() * _RANKS + rank) << 16 | entry)
    home = (queue >> 16) // _RANKS
    sizes = np.bincount(home, minlength=buckets)
    way = np.arange(len(queue)) - (sizes.cumsum() - sizes)[home]
    table = np.zeros((buckets, WAYS), np.uint16)
    table[home[way < WAYS], way[way < WAYS]] = queue[way < WAYS] & 0xFFFF
    return torch.from_numpy(table.view(np.int64)[:, 0])
