"""Verse lines have equal lengths, most often seven or nine, so counting shows a lost syllable that reads well."""

import torch
from torch import Tensor

from zhudag.model.keys import EDGE, SHAD_KEY, pick

FIT = 3  # numbers that `Metre.fit` gives
_AROUND = [-2, -1, 1, 2]  # the lines compared. The edges between two pages make two empty lines, so none is another's.
_SHORTEST = 4  # syllables


def is_syllable(keys: Tensor) -> Tensor:
    return (keys != EDGE) & (keys != SHAD_KEY)


class Metre:
    """Of `keys` [N], which has edges around each page. A line is what lies between two shads."""

    def __init__(self, keys: Tensor) -> None:
        counts = is_syllable(keys)
        self._line = (~counts).cumsum(0)
        self._length = torch.zeros_like(keys).index_add_(0, self._line, counts.long())

    def fit(self, place: Tensor, more: Tensor | int) -> Tensor:
        """[len(place), FIT] for the line at each place, with `more` syllables: how many lines near it are as long."""
        line = pick(self._line, place)
        length = (pick(self._length, line) + more)[:, None]
        around = pick(self._length, (line[:, None] + line.new_tensor(_AROUND)).clamp(0, len(self._length) - 1))
        alike = (around == length).sum(1, keepdim=True) * (length >= _SHORTEST)
        return torch.cat([alike / 2, length == 7, length == 9], 1)
