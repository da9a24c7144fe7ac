"""The syllables that the model's output layers can write. It reads any syllable, but never makes one up."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor

from zhudag.model.hashing import keys_of
from zhudag.model.tensors import CachingModule, find, take
from zhudag.text import alphabet

LONGEST = 12  # letters
UNKNOWN = 0  # the entry for every other syllable

_HEAD, _TAIL = 8, 4  # the places that are told apart, from a syllable's start and from its end
_LETTERS, _PAIRS = 128, 2048  # a letter's low seven bits tell apart all but the rarest; pairs are hashed
SPELLING_FEATURES = (_HEAD + _TAIL + 1) * _LETTERS + _PAIRS


def spelling(letters: Tensor, start: Tensor, end: Tensor) -> tuple[Tensor, Tensor]:
    """Each syllable's letters counted from its start and from its end, and its pairs of letters.

    They come as the indices and offsets of an `EmbeddingBag` with SPELLING_FEATURES rows.
    """
    size = (end - start).clamp(max=_HEAD + _TAIL)
    which = torch.repeat_interleave(size)
    offsets = size.cumsum(0) - size
    place = torch.arange(len(which), device=letters.device) - take(offsets, which)
    from_end = take(size, which) - 1 - place
    at = torch.where(place < _HEAD, take(start, which) + place, take(end, which) - 1 - from_end)
    letter = take(letters, at) % _LETTERS
    previous = letter.roll(1) * (place > 0)
    features = [
        place.clamp(max=_HEAD - 1) * _LETTERS + letter,
        (_HEAD + from_end.clamp(max=_TAIL)) * _LETTERS + letter,
        (_HEAD + _TAIL + 1) * _LETTERS + (previous * 131 + letter) % _PAIRS,
    ]
    return torch.stack(features, 1).flatten(), offsets * len(features)


class Lexicon(CachingModule):
    letters: Tensor  # [V, LONGEST] padded with 0; commonest first
    keys: Tensor  # [V]

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("keys", torch.zeros(size, dtype=torch.int64))
        self.register_buffer("letters", torch.zeros(size, LONGEST, dtype=torch.uint8))

    def fill(self, commonest_first: Sequence[str]) -> None:
        """Enter as many as fit, after the entry for the unknown."""
        syllables = [syllable for syllable in commonest_first if len(syllable) <= LONGEST][: len(self.keys) - 1]
        self.keys[1 : len(syllables) + 1] = keys_of(syllables)
        for entry, syllable in enumerate(syllables, 1):
            self.letters[entry, : len(syllable)] = torch.from_numpy(alphabet.encode(syllable))

    def syllables(self) -> list[str]:
        """Each entry as text. The unknown and any unused entries are empty."""
        return [alphabet.decode(row[row > 0]) for row in self.letters.cpu().numpy()]

    def entry(self, keys: Tensor) -> Tensor:
        ascending, entries = self._sorted
        index, found = find(ascending, keys)
        return take(entries, index) * found

    @cached_property
    def spelling(self) -> tuple[Tensor, Tensor]:
        start = torch.arange(len(self.keys), device=self.keys.device) * LONGEST
        return spelling(self.letters.flatten().long(), start, start + (self.letters > 0).sum(1))

    @cached_property
    def _sorted(self) -> tuple[Tensor, Tensor]:
        return self.keys.sort()
