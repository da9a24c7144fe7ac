"""How many of a section's syllables are expected to be wrong or missing."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from zhudag.model.candidates import Op
from zhudag.model.encoder import Encoding
from zhudag.text.sections import Section
from zhudag.text.view import Gap, View

Count = tuple[float, ...]  # syllables and expected errors: the section's own, and then with its context


def count(view: View, sections: Sequence[Section], doubt: NDArray[np.float64], cut: NDArray[np.float64]) -> list[Count]:
    """`doubt` [2T] is that each slot is wrong, and `cut` [T] that a tsheg was lost after each token."""
    start, end = np.array([(section.start, section.end) for section in sections])[view.page].T
    own = (view.start >= start) & (view.start < end) & ~view.is_shad
    wrong = np.maximum.reduce([doubt[::2], cut, np.roll(cut, 1)]) + doubt[1::2]
    columns = own, own * wrong, ~view.is_shad, ~view.is_shad * wrong
    return list(zip(*(np.bincount(view.page, weights, len(sections)).tolist() for weights in columns), strict=True))


def estimates(encoding: Encoding, sections: Sequence[Section]) -> list[Count]:
    """From the detector alone, which spares the cost of finding repairs."""
    pieces = encoding.input.tokens
    wrong = (1 - encoding.op.softmax(1)[:, Op.KEEP]) * pieces.editable
    doubt = torch.stack([wrong, encoding.missing.sigmoid() * (pieces.gap != Gap.END)], 1).flatten()
    cut = encoding.boundary.sigmoid() * (pieces.gap == Gap.CUT)
    return count(pieces.view, sections, doubt.cpu().double().numpy(), cut.cpu().double().numpy())
