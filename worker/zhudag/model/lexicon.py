"""The syllables that the model can write. It reads any syllable, but never makes one up."""

import torch
from torch import Tensor, nn

from zhudag.model.keys import find, pick
from zhudag.text import alphabet

LONGEST = 12  # letters
UNKNOWN = 0  # the entry for every other syllable

_HEAD, _TAIL = 8, 4
_LETTERS, _PAIRS = 128, 2048  # a letter's low seven bits tell apart all but the rarest
SPELLING_FEATURES = (_HEAD + _TAIL + 1) * _LETTERS + _PAIRS


def spelling(letters: Tensor, start: Tensor, end: Tensor) -> tuple[Tensor, Tensor]:
    """Each syllable's letters counted from its start and from its end, and its pairs of letters.

    They come as the indices and offsets of an `EmbeddingBag` with SPELLING_FEATURES rows.
    """
    size = (end - start).clamp(max=_HEAD + _TAIL)
    which = torch.repeat_interleave(size)
    offsets = size.cumsum(0) - size
    place = torch.arange(len(which), device=letters.device) - offsets[which]
    from_end = size[which] - 1 - place
    letter = letters[torch.where(place < _HEAD, start[which] + place, end[which] - 1 - from_end)] % _LETTERS
    previous = letter.roll(1) * (place > 0)
    features = [
        place.clamp(max=_HEAD - 1) * _LETTERS + letter,
        (_HEAD + from_end.clamp(max=_TAIL)) * _LETTERS + letter,
        (_HEAD + _TAIL + 1) * _LETTERS + (previous * 131 + letter) % _PAIRS,
    ]
    return torch.stack(features, 1).flatten(), offsets * len(features)


class Lexicon(nn.Module):
    letters: Tensor  # [V, LONGEST] padded with 0; commonest first
    keys: Tensor  # [V]

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("keys", torch.zeros(size, dtype=torch.int64))
        self.register_buffer("letters", torch.zeros(size, LONGEST, dtype=torch.uint8))

    def entry(self, keys: Tensor) -> Tensor:
        ascending, entries = self.keys.sort()
        index, found = find(ascending, keys)
        return pick(entries, index) * found

    def spelling(self) -> tuple[Tensor, Tensor]:
        start = torch.arange(len(self.keys), device=self.keys.device) * LONGEST
        return spelling(self.letters.flatten().long(), start, start + (self.letters > 0).sum(1))

    def syllables(self) -> list[str]:
        return [alphabet.decode(row[row > 0]) for row in self.letters.cpu().numpy()]
