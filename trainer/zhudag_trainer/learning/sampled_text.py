"""Clean text with no corpus: sampled from the release's own n-gram table.

Each syllable is drawn from an interpolated 4-gram model. It backs off about as often as real unseen text does, so that
the network does not learn that whatever the table lacks is wrong.
"""

import torch
from torch import Tensor

from zhudag.model.features.ngrams import LEVEL_STEP, ORDER, NgramTable
from zhudag.model.hashing import extend_hash
from zhudag.model.lexicon import Lexicon
from zhudag.model.tensors import take

_SUCCESSORS = 2048  # kept for each syllable, in proportion to their flattened counts
_TRIED = 192  # of those at each step. Looking up the whole lexicon would take twenty times as long.
_FLATTENING = 0.6  # the power of a pair's count, so that rare successors are tried too
# The share of the 3-grams, and of the 4-grams, against the order below. Each page has 0.5 to 1.5 times that.
_TRUST = (0.4, 0.22)
_TEMPER = 0.8  # the power of every count: a new book has less of the canon's stock phrases
_PSEUDOCOUNT = 3  # a rare context leaves more
_ROWS = 256  # of the table of pairs at once


def counts_of(levels: Tensor) -> Tensor:
    return ((levels - 1) * LEVEL_STEP).exp() * (levels > 0)


class TextSampler:
    def __init__(self, lexicon: Lexicon, ngrams: NgramTable, seed: int) -> None:
        self._ngrams, self._keys, self._random = ngrams, lexicon.keys, torch.Generator().manual_seed(seed)
        self._syllables = lexicon.syllables()
        levels = ngrams.level(self._keys) * (lexicon.letters[:, 0] > 0)
        self._uses = counts_of(levels)
        successors = []
        for keys, own in zip(self._keys.split(_ROWS), levels.split(_ROWS), strict=True):
            pairs = self._level(extend_hash(keys[:, None], self._keys), torch.minimum(own[:, None], levels))
            weights = counts_of(pairs) ** _FLATTENING + self._uses / self._uses.sum()  # never all zero
            successors.append(torch.multinomial(weights, _SUCCESSORS, True, generator=self._random).short())
        self._successors = torch.cat(successors)  # [V, _SUCCESSORS]

    def pages(self, count: int, size: int) -> list[list[str]]:
        """So many pages of `size` tokens each."""
        columns = [torch.multinomial(self._uses, count, True, generator=self._random) for _ in range(ORDER - 1)]
        familiarity = 0.5 + torch.rand(count, 1, generator=self._random)
        for _ in range(size + ORDER):
            columns.append(self._next(columns[1 - ORDER :], familiarity))
        return [[self._syllables[entry] for entry in row] for row in torch.stack(columns[-size:], 1).tolist()]

    def _next(self, context: list[Tensor], familiarity: Tensor) -> Tensor:
        """[pages] entries to follow the last three, by importance sampling among some of the last one's successors."""
        picks = torch.randint(_SUCCESSORS, (len(context[-1]), _TRIED), generator=self._random)
        tried = take(self._successors, context[-1][:, None] * _SUCCESSORS + picks).long()
        keys, before = take(self._keys, tried), [take(self._keys, entry)[:, None] for entry in context]
        level = self._ngrams.level(extend_hash(before[-1], keys))
        proposed = counts_of(level).clamp(min=1) ** _FLATTENING
        weights = counts_of(level).clamp(min=1) ** _TEMPER / proposed
        weights /= weights.sum(1, keepdim=True)
        for length, trust in enumerate(_TRUST, 2):
            prefix = before[-length]
            for key in before[1 - length :]:
                prefix = extend_hash(prefix, key)
            of_prefix = self._ngrams.level(prefix)
            level = self._level(extend_hash(prefix, keys), torch.minimum(level, of_prefix))
            longer = counts_of(level) ** _TEMPER / proposed
            total, seen = longer.sum(1, keepdim=True), counts_of(of_prefix)
            share = trust * familiarity * seen / (seen + _PSEUDOCOUNT) * (total > 0)
            weights = share * longer / total.clamp(min=1e-9) + (1 - share) * weights
        drawn = torch.rand(len(weights), 1, generator=self._random)
        return tried.gather(1, torch.searchsorted(weights.cumsum(1), drawn).clamp(max=_TRIED - 1))[:, 0]

    def _level(self, keys: Tensor, most: Tensor) -> Tensor:
        """An n-gram that is commoner than its parts is one of the table's false matches."""
        level = self._ngrams.level(keys)
        return level * (level <= most)
