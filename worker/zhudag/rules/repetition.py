"""Text that goes round in circles. It is only flagged: some of the canon does too."""

import numpy as np

from zhudag.text.view import Indices

_RUN = 20  # syllables


def first_repeats(keys: Indices, page: Indices) -> Indices:
    """Where each page starts to repeat itself, if under half of its runs of 20 syllables are distinct (BDRC's test).

    `keys` holds a hash of each syllable, and the result indexes it.
    """
    sums = np.cumsum(np.append(0, keys[:-1] * 3 ^ keys[1:]))
    starts = np.flatnonzero(page[_RUN - 1 :] == page[: 1 - _RUN])
    page = page[starts]
    repeats = np.ones(len(starts), bool)
    repeats[np.unique(sums[starts + _RUN - 1] - sums[starts] + page, return_index=True)[1]] = False
    runs = np.bincount(page)
    repeats &= ((2 * np.bincount(page, repeats) > runs) & (runs > _RUN))[page]
    firsts: Indices = starts[repeats][np.diff(page[repeats], prepend=-1) != 0]
    return firsts
