"""Text that goes round in circles. It is only flagged: some of the canon does too."""

import numpy as np

_RUN = 20  # syllables


def first_repeat(syllables: list[str]) -> int | None:
    """Where the text starts to repeat itself, if under half of its runs of 20 syllables are distinct (BDRC's test)."""
    if len(syllables) < 2 * _RUN or len(set(syllables)) > len(syllables) / 2 + _RUN:
        return None
    keys = np.fromiter(map(hash, syllables), np.int64)
    sums = np.cumsum(keys[:-1] * 3 ^ keys[1:])
    runs = sums[_RUN - 1 :] - sums[: 1 - _RUN]
    firsts = np.unique(runs, return_index=True)[1]
    if len(firsts) >= len(runs) / 2:
        return None
    return int(np.setdiff1d(np.arange(len(runs)), firsts)[0]) + 1
