"""How often the corpus has each run of one to four syllables, at two bytes a run.

A small network cannot memorise 88 million syllables, but it can read their counts. The table is a hash table whose
buckets are one int64: four entries, each 11 bits of the key and a 5-bit logarithm of the count, its *level*.
A lookup is one memory access, and is wrong about 0.2% of the runs that the table lacks.
"""

import math

import torch
from torch import Tensor, nn

from zhudag.model.keys import chain, pick

ORDER = 4
WAYS = 4
LEVELS = 32
LEVEL_STEP = 0.5  # nats; level 1 is a count of 1, and level 31 of three million or more
EVIDENCE = 3  # numbers that `evidence` gives for each n-gram
SPARE_BITS = 22  # a key's low bits, which the table ignores

_SIGN = -1 << 15
_CORPUS_LEVEL = 37  # of the empty n-gram. A corpus of another size shifts it, and the network learns the shift.
_EXPECTED = torch.arange(-40, 88)  # the levels that can be expected; the first stands for no expectation


def level_of(counts: Tensor) -> Tensor:
    return (counts.float().log() / LEVEL_STEP).round().long().add(1).clamp(1, LEVELS - 1)


def address(keys: Tensor, buckets: int) -> tuple[Tensor, Tensor]:
    """Each key's bucket, and the high bits of its entry."""
    return (keys >> 33 & 0x7FFFFFFF) * buckets >> 31, (keys >> SPARE_BITS - 5).short() & -LEVELS


def _meanings() -> Tensor:
    """[levels x expectations, EVIDENCE] how common an n-gram is, how much more than expected, and how sorely missed."""
    level = torch.arange(LEVELS, device="cpu").float()[:, None]
    expected = _EXPECTED.float()[None]
    missed = nn.functional.softplus(expected * LEVEL_STEP + math.log(20)) * (level == 0)
    surplus = (level - expected) * LEVEL_STEP * (level > 0)
    meanings = torch.stack([level.expand_as(missed) / 12, surplus / 5, missed / 4], -1)
    meanings[:, 0, 1:] = 0
    return meanings.flatten(0, 1)


_MEANINGS = _meanings()


class NgramTable(nn.Module):
    buckets: Tensor

    def __init__(self, buckets: int) -> None:
        super().__init__()
        self.register_buffer("buckets", torch.zeros(buckets, dtype=torch.int64))

    def level(self, keys: Tensor) -> Tensor:
        """0 for an n-gram that the table lacks."""
        bucket, mark = address(keys, len(self.buckets))
        # XOR leaves only the level of an entry whose mark matches; with the sign bit flipped, that is the least value.
        mark = mark.flatten() ^ _SIGN
        a, b, c, d = (way ^ mark for way in pick(self.buckets, bucket).reshape(-1, 1).view(torch.int16).unbind(1))
        least = torch.minimum(torch.minimum(a, b), torch.minimum(c, d))
        return ((least ^ _SIGN) * (least < _SIGN + LEVELS)).view(keys.shape)

    def _level_where(self, wanted: Tensor, keys: Tensor) -> Tensor:
        at = wanted.flatten().nonzero()[:, 0]
        return (
            torch.zeros_like(wanted, dtype=torch.int16)
            .flatten()
            .scatter_(0, at, self.level(pick(keys, at)))
            .view(keys.shape)
        )

    def evidence(self, keys: Tensor) -> list[Tensor]:
        """For n from 1 to ORDER, [W - n + 1, ..., EVIDENCE] on each n-gram of `keys` [W, ...].

        Absence tells only as much as presence was expected: c(abc) is compared with c(ab) c(bc) / c(b).
        """
        meanings = _MEANINGS.to(keys.device)
        ngrams, level = keys, self.level(keys)
        shorter = torch.full_like(level[:1], _CORPUS_LEVEL).expand(len(level) + 1, *level.shape[1:])
        codes = [level * len(_EXPECTED)]
        for n in range(1, ORDER):
            possible = (level[:-1] > 0) & (level[1:] > 0)  # which also rules out most of the table's false matches
            expected = (level[:-1] + level[1:] - shorter[1:-1] - int(_EXPECTED[0])) * possible
            ngrams = chain(ngrams[:-1], keys[n:])
            shorter, level = level, self._level_where(possible, ngrams) if n > 1 else self.level(ngrams) * possible
            codes.append(level * len(_EXPECTED) + expected)
        return [nn.functional.embedding(code.int(), meanings) for code in codes]
