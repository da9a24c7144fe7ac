"""Aligns passages with the base text letter by letter, and so finds what each passage reads in each cell."""

import numpy as np
from rapidfuzz.distance import Indel

from zhudag.text.view import Indices, Mask
from zhudag.witnesses.packed import PackedTexts
from zhudag.witnesses.seeds import FIRST_SIGN, SHAD, ranges


def align(draft: PackedTexts, passages: PackedTexts, first: Indices, last: Indices) -> tuple[Indices, Indices]:
    """Where each cell starts and ends in `passages`, for the cells from `first` up to `last` of each passage in turn.

    `draft` has one text for each cell. Syllables that a passage has in addition go to one of the cells beside them.
    """
    (ours, our_symbol, _), (theirs, their_symbol, their_offset) = draft.symbols, passages.symbols
    # All passages' matching blocks go in one list. The draft's side is shifted, so that each passage has its own range.
    cell_symbol, bounds = our_symbol[draft.bounds], their_symbol[passages.bounds]
    size = cell_symbol[last] - cell_symbol[first] + 1
    origin = np.cumsum(size) - size
    blocks: list[int] = []
    columns = cell_symbol[first], cell_symbol[last], origin, bounds[:-1], bounds[1:]
    for start, end, at, low, high in zip(*(column.tolist() for column in columns), strict=True):
        blocks += at, low, 0
        for block in Indel.editops(ours[start:end], theirs[low:high]).as_matching_blocks():
            blocks += block.a + at, block.b + low, block.size
    a, b, matched = np.array([*blocks, 0, 0, 0]).reshape(-1, 3).T

    passage, cell = ranges(first, last - first)
    shift = (origin - cell_symbol[first])[passage]

    def follow(symbol: Indices) -> tuple[Indices, Mask]:
        """The offset in the passage that answers to the place after each symbol, and whether that symbol matched."""
        place = symbol + shift + 1
        block = np.searchsorted(a[:-1], place) - 1
        inside = place <= a[block] + matched[block]
        from_right = np.maximum(b[block + 1] - (a[block + 1] - place), b[block] + matched[block])
        return their_offset[np.where(inside, b[block] + place - a[block], from_right)], inside

    limit = passages.bounds[1:][passage]
    end, end_matched = follow(cell_symbol[cell + 1] - 1)
    for _ in range(3):  # a cell starts with a consonant
        following = passages.packed[end]
        end = np.minimum(end + ((following >= FIRST_SIGN) | (following <= SHAD)), limit)

    # A cell whose syllable the passage has, signature and all, reads just that syllable.
    signature, signed = follow(our_symbol[draft.bounds[cell + 1] - 1])
    syllable = passages.syllable_at[signature].clip(max=len(passages.syllable_keys) - 1)
    same = signed & (passages.syllable_keys[syllable] == draft.text_keys[cell])
    at_shad = (draft.packed[draft.bounds[cell + 1] - 1] == SHAD) & end_matched  # which shows where a surplus belongs
    opens, closes = cell == first[passage], cell == last[passage] - 1
    end = np.where(same & (~at_shad | closes), passages.starts[syllable + 1], end)
    end = np.where(np.roll(same & ~opens, -1) & ~at_shad, np.roll(passages.starts[syllable], -1), end)
    end = np.maximum.accumulate(end)
    start = np.where(opens, passages.bounds[passage], np.roll(end, 1))

    # The passage goes on beyond its outermost cells, so each of those takes one syllable at most.
    own = passages.starts[passages.syllable_at[np.maximum(end - 1, 0)]]
    start = np.where(opens, np.maximum(start, own), start)
    own = passages.starts[(passages.syllable_at[start] + 1).clip(max=len(passages.starts) - 1)]
    return start, np.where(closes, np.minimum(end, own), end)
