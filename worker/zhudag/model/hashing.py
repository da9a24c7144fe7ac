"""64-bit keys for syllables and n-grams. All arithmetic wraps around.

The keys are part of the release format: the n-gram table and the lexicon are stored under them.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from zhudag.model.tensors import take
from zhudag.text import alphabet

EDGE = 0  # the key that stands beyond either end of a page

# Arbitrary odd multipliers.
_BASE = 0x2545F4914F6CDD1D
_MIX = 0x5851F42D4C957F2D
_EXTEND = 0x369DEA0F31A53F85
_BASE_INVERSE = (pow(_BASE, -1, 1 << 64) + (1 << 63)) % (1 << 64) - (1 << 63)


class RollingHash:
    """Gives the key of any run of these letters in constant time, so cut and joined syllables need no strings."""

    def __init__(self, letters: Tensor) -> None:
        steps = letters.new_ones(len(letters) + 1, dtype=torch.int64)
        self._sums = torch.cat([steps[:1] * 0, (letters * (steps[1:] * _BASE).cumprod(0)).cumsum(0)])
        self._unshift = (steps * _BASE_INVERSE).cumprod(0)

    def __call__(self, start: Tensor, end: Tensor) -> Tensor:
        key = (take(self._sums, end) - take(self._sums, start)) * take(self._unshift, start)
        key = (key ^ (key >> 29 & 0x7FFFFFFFF)) * _MIX  # the masks make the shifts unsigned
        return key ^ (key >> 32 & 0xFFFFFFFF)


def keys_of(syllables: Sequence[str]) -> Tensor:
    """[len(syllables)] on the CPU. The syllables are spelt as a view's tokens are."""
    first = torch.from_numpy(np.cumsum([0, *map(len, syllables)]))
    return RollingHash(torch.from_numpy(alphabet.encode("".join(syllables))))(first[:-1], first[1:])


SHAD_KEY = int(keys_of([alphabet.SHAD]))


def extend_hash(ngram: Tensor, syllable: Tensor) -> Tensor:
    """The key of an n-gram with one more syllable after it."""
    return torch.add(syllable, ngram, alpha=_EXTEND)
