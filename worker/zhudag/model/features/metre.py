"""Verse lines have equal lengths, most often seven or nine, so counting shows a lost syllable that reads well."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from zhudag.model.hashing import EDGE, SHAD_KEY
from zhudag.model.tensors import take

METRE_WIDTH = 3
_AROUND = 2  # lines compared on each side. The edges between two pages make two empty lines, so none is another's.
_SHORTEST = 4  # syllables


def is_syllable(keys: Tensor) -> Tensor:
    return (keys != EDGE) & (keys != SHAD_KEY)


class Metre:
    """Of `keys` [N], which has edges around each page. A line is what lies between two shads."""

    def __init__(self, keys: Tensor) -> None:
        counts = is_syllable(keys)
        self._line = (~counts).cumsum(0)
        self._length = keys.new_zeros(len(keys) + 1).index_add_(0, self._line, counts.long())

    def fit(self, place: Tensor, more: Tensor | int) -> Tensor:
        """[len(place), METRE_WIDTH] for the line at each place, with `more` syllables.

        The columns are how many lines near it are as long, and whether it has seven syllables, or nine.
        """
        around = pad(self._length, (_AROUND, _AROUND)).unfold(0, 2 * _AROUND + 1, 1)[take(self._line, place)]
        length = around[:, _AROUND] + more
        alike = ((around == length[:, None]).sum(1) - (around[:, _AROUND] == length).long()) * (length >= _SHORTEST)
        return torch.stack([alike / 2, length == 7, length == 9], 1)
