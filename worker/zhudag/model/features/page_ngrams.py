"""The n-grams that a page has elsewhere. Its names and turns of phrase recur, though no corpus may hold them."""

import torch
from torch import Tensor

from zhudag.model.hashing import EDGE, extend_hash
from zhudag.model.hypothesis import Contexts, Hypothesis
from zhudag.model.tensors import find, take, where
from zhudag.model.tokens import REACH

PAGE_NGRAMS_WIDTH = 6


class PageNgramFeatures:
    """Counts each page's runs of one to three tokens, as the hypothesis now reads."""

    def __init__(self, hypothesis: Hypothesis) -> None:
        keys, cell, _ = hypothesis.read()
        ones = extend_hash(take(hypothesis.page, cell) + 1, keys)
        twos = extend_hash(ones[:-1], keys[1:])
        ngrams = torch.cat([ones, twos, extend_hash(twos[:-1], keys[2:])])
        cell, real = (torch.cat([each, each[:-1], each[:-2]]) for each in (cell, keys != EDGE))
        # Those that start at an edge are all counted under EDGE, which no candidate asks for.
        self._keys, index, counts = (ngrams * real).unique(return_inverse=True, return_counts=True)
        # A Bloom filter. Most n-grams asked about are absent, and it says so far quicker than a search.
        self._filter = real.new_zeros(16 << len(self._keys).bit_length())
        self._filter.index_fill_(0, self._filter_bit(self._keys), True)
        self._log_count = counts.float().log1p()
        self._first, self._last = (
            counts.scatter_reduce(0, index, cell, end, include_self=False) for end in ("amin", "amax")
        )

    def __call__(self, contexts: Contexts) -> Tensor:
        """[C, PAGE_NGRAMS_WIDTH] for each candidate's first token, and the pairs and triples that it starts or ends."""
        keys = contexts.keys
        ones = extend_hash(contexts.page + 1, keys[: REACH + 2])
        twos = extend_hash(ones, keys[1 : REACH + 3])
        threes = extend_hash(twos, keys[2 : REACH + 4])
        ends = [each.gather(0, contexts.last[None])[0] for each in (twos, threes)]
        ngrams = torch.stack([ones[REACH], twos[REACH - 1], threes[REACH - 2], threes[REACH - 1], *ends], 1)
        at = where(take(self._filter, self._filter_bit(ngrams)))
        index, found = find(self._keys, take(ngrams, at))
        here = take(contexts.cell, at // PAGE_NGRAMS_WIDTH)
        elsewhere = (take(self._first, index) < here - 2 * REACH) | (take(self._last, index) > here + 2)
        log_count = take(self._log_count, index) * (found & elsewhere)
        return log_count.new_zeros(ngrams.numel()).scatter_(0, at, log_count).view(ngrams.shape)

    def _filter_bit(self, keys: Tensor) -> Tensor:
        return keys >> 32 & len(self._filter) - 1
