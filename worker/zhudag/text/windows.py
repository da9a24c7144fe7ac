"""Overlapping windows, packed end to end so that a batch needs almost no padding."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from zhudag.text.view import Indices, Mask, View

SIZE = 512  # tokens; most pages fit in one window
OVERLAP = 24  # at least; half of it is more than the encoder's convolutions reach
PADDING = 2  # blank rows after each window: the widest step that a convolution takes


@dataclass(frozen=True)
class Windows:
    """N rows for T tokens."""

    token: Indices  # [N] the token in each row, or -1 for padding
    window: Indices  # [N]
    row: Indices  # [T] the row that decides each token: the one where it has most context


def spans(is_shad: Mask) -> Iterator[tuple[int, int]]:
    """The windows of one page. Each starts and ends at a shad if one is near."""
    start = 0
    while len(is_shad) - start > SIZE:
        end = _after_last_shad(is_shad, start + SIZE // 2, start + SIZE)
        yield start, end
        start = _after_last_shad(is_shad, end - 2 * OVERLAP, end - OVERLAP)
    yield start, len(is_shad)


def _after_last_shad(is_shad: Mask, earliest: int, latest: int) -> int:
    shads = np.flatnonzero(is_shad[earliest:latest])
    return earliest + int(shads[-1]) + 1 if len(shads) else latest


def pack(view: View) -> Windows:
    """Window every page of a view that has at least one token."""
    edges = [0, *(np.flatnonzero(np.diff(view.page)) + 1), len(view)]
    start, end = np.array([(a + s, a + e) for a, b in pairwise(edges) for s, e in spans(view.is_shad[a:b])]).T
    rows = end - start + PADDING
    shift = np.cumsum(rows) - rows - start  # from a token's index to its row, in each window
    window = np.repeat(np.arange(len(rows)), rows)
    token = np.arange(len(window)) - shift[window]
    token[token >= end[window]] = -1
    handover = np.concatenate([[0], (end[:-1] + start[1:]) // 2, [len(view)]])
    return Windows(token, window, np.arange(len(view)) + np.repeat(shift, np.diff(handover)))
