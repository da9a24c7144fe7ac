"""How often the corpus has each run of one to four syllables, at two bytes a run.

A small network cannot memorise a hundred million syllables, but it can read their counts. The table is a hash table
whose buckets are one int64: four entries, each 11 bits of the key and a 5-bit logarithm of the count, its *level*.
A lookup is one memory access, and is wrong about 0.2% of the runs that the table lacks.
"""

import math
from functools import cache

import torch
from torch import Tensor, nn

from zhudag.model.hashing import extend_hash
from zhudag.model.tensors import take, where

ORDER = 4
WAYS = 4  # entries in a bucket
LEVELS = 32
LEVEL_STEP = 0.5  # nats; level 1 is a count of 1, and level 31 of three million or more
LEVEL_SCALE = 12  # brings a level to about 1, for a network to read
EVIDENCE = 3  # numbers that `evidence` gives for each n-gram
SPARE_BITS = 22  # a key's low bits, which the table ignores

_SIGN = -1 << 15
_CORPUS_LEVEL = 37  # of the empty n-gram. A corpus of another size shifts it, and the network learns the shift.
_EXPECTED = range(-40, 88)  # the levels that can be expected; the first stands for no expectation
_BURSTINESS = 20  # real text repeats itself, so an n-gram is missed sooner than independence would say


def level_of(counts: Tensor) -> Tensor:
    return (counts.float().log() / LEVEL_STEP).round().long().add(1).clamp(1, LEVELS - 1)


def address(keys: Tensor, buckets: int) -> tuple[Tensor, Tensor]:
    """Each key's bucket, and the high bits of its entry."""
    bucket = (keys >> 33).bitwise_and_(0x7FFFFFFF).mul_(buckets).bitwise_right_shift_(31)
    return bucket, (keys >> SPARE_BITS - 5).short().bitwise_and_(-LEVELS)


@cache
def _feature_table(device: torch.device) -> Tensor:
    """[levels x expectations, EVIDENCE] how common an n-gram is, how much more than expected, and how sorely missed."""
    level, expected = torch.arange(LEVELS).float()[:, None], torch.tensor(_EXPECTED).float()[None]
    missed = nn.functional.softplus(expected * LEVEL_STEP + math.log(_BURSTINESS)) * (level == 0)
    surplus = (level - expected) * LEVEL_STEP * (level > 0)
    table = torch.stack([level.expand_as(missed) / LEVEL_SCALE, surplus / 5, missed / 4], -1)  # each about 1
    table[:, 0, 1:] = 0
    return table.flatten(0, 1).to(device)


class NgramTable(nn.Module):
    buckets: Tensor

    def __init__(self, buckets: int) -> None:
        super().__init__()
        self.register_buffer("buckets", torch.zeros(buckets, dtype=torch.int64))

    def level(self, keys: Tensor) -> Tensor:
        """0 for an n-gram that the table lacks."""
        bucket, mark = address(keys.flatten(), len(self.buckets))
        # XOR leaves only the level of an entry whose mark matches; with the sign bit flipped, that is the least value.
        entries = take(self.buckets, bucket).view(torch.int16).view(-1, WAYS).T.contiguous()
        least = entries.bitwise_xor_(mark.bitwise_xor_(_SIGN)).amin(0)
        return (least ^ _SIGN).mul_(least < _SIGN + LEVELS).view(keys.shape)

    def _level_where(self, wanted: Tensor, keys: Tensor) -> Tensor:
        at = where(wanted)
        levels = wanted.new_zeros(wanted.numel(), dtype=torch.int16)
        return levels.scatter_(0, at, self.level(take(keys, at))).view(keys.shape)

    def evidence(self, keys: Tensor) -> list[Tensor]:
        """For n from 1 to ORDER, [W - n + 1, ..., EVIDENCE] on each n-gram of `keys` [W, ...].

        Absence tells only as much as presence was expected: c(abc) is compared with c(ab) c(bc) / c(b).
        """
        ngrams, level = keys, self.level(keys)
        inner: Tensor | int = _CORPUS_LEVEL  # the level of b
        codes = [level * len(_EXPECTED)]
        for n in range(1, ORDER):
            left, right = level[:-1], level[1:]
            possible = torch.minimum(left, right) > 0  # which also rules out most of the table's false matches
            expected = (left + right - inner - _EXPECTED.start) * possible
            ngrams, inner = extend_hash(ngrams[:-1], keys[n:]), level[1:-1]
            level = self._level_where(possible, ngrams) if n > 1 else self.level(ngrams) * possible
            codes.append(torch.add(expected, level, alpha=len(_EXPECTED)))
        return [nn.functional.embedding(code.int(), _feature_table(keys.device)) for code in codes]
