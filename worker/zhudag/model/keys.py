"""64-bit keys for syllables and n-grams. All arithmetic wraps around.

The keys are part of the release format: the n-gram table and the lexicon are stored under them.
"""

import torch
from torch import Tensor

from zhudag.text import alphabet

EDGE = 0  # stands beyond either end of a page

_BASE = 0x2545F4914F6CDD1D
_BASE_INVERSE = (pow(_BASE, -1, 1 << 64) + (1 << 63)) % (1 << 64) - (1 << 63)
_MIX = 0x5851F42D4C957F2D
_CHAIN = 0x369DEA0F31A53F85


def pick(values: Tensor, index: Tensor) -> Tensor:
    """`values.flatten()[index]`, several times faster on the CPU."""
    return values.flatten().index_select(0, index.flatten()).view(index.shape)


class Speller:
    """Gives the key of any run of these letters in constant time, so cut and joined syllables need no strings."""

    def __init__(self, letters: Tensor) -> None:
        steps = letters.new_ones(len(letters) + 1, dtype=torch.int64)
        self._sums = torch.cat([steps[:1] * 0, (letters * (steps[1:] * _BASE).cumprod(0)).cumsum(0)])
        self._unshift = (steps * _BASE_INVERSE).cumprod(0)

    def __call__(self, start: Tensor, end: Tensor) -> Tensor:
        key = (pick(self._sums, end) - pick(self._sums, start)) * pick(self._unshift, start)
        key = (key ^ (key >> 29 & 0x7FFFFFFFF)) * _MIX
        return key ^ (key >> 32 & 0xFFFFFFFF)


SHAD_KEY = int(Speller(torch.from_numpy(alphabet.encode(alphabet.SHAD)))(torch.tensor([0]), torch.tensor([1])))


def chain(ngram: Tensor, syllable: Tensor) -> Tensor:
    """The key of an n-gram with one more syllable after it."""
    return torch.add(syllable, ngram, alpha=_CHAIN)


def find(sorted_keys: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
    """Where each key is, and whether it is there at all."""
    index = torch.searchsorted(sorted_keys, keys).clamp_(max=len(sorted_keys) - 1)
    return index, pick(sorted_keys, index) == keys
