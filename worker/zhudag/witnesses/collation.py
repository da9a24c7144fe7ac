"""The table of what each independent witness reads in each cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import torch

from zhudag.model.features.ngrams import NgramTable
from zhudag.text.view import Indices, Mask
from zhudag.witnesses.alignment import align
from zhudag.witnesses.base_text import BaseText, Floats
from zhudag.witnesses.packed import PackedTexts
from zhudag.witnesses.retrieval import LANES, Passage
from zhudag.witnesses.seeds import ranges

RARE = 5  # a syllable below this level in the n-gram table is most often a misreading

_FEWEST_MATCHES = 6  # cells that a passage must share with the draft
_REACH = 4  # cells that a passage speaks for beyond its outermost pair of matches
_WINDOW, _LEAST_MATCH = 10, 0.2  # it speaks for no cell with fewer matches than this on both sides
# One text is a copy of another if, over a stretch longer than a stock phrase, it is all but identical...
_LONG, _IDENTICAL = 48, 0.995
# ...or if it is close, and has most of the other's likely errors, of which there are several.
_CLOSE, _SHARED, _SEVERAL = 0.75, 0.65, 4


@dataclass(frozen=True)
class Collation:
    """K lanes of N cells, from W passages."""

    texts: PackedTexts
    position: Indices  # [W] in the index
    passage: Indices  # [K, N] or -1 where the lane has no witness
    start: Indices  # [K, N] in `texts`
    end: Indices  # [K, N]
    key: Indices  # [K, N] of the letters
    parted: Mask  # [K, N] whether a syllable ends there
    level: Indices  # [K, N] of the reading as one syllable, in the n-gram table
    like_raw: Mask  # [K, N] whether it has the page's letters
    like_draft: Mask  # [K, N]
    spoken: Mask  # [N] whether a witness speaks for the cell, or for another piece of its run
    flaws: Floats  # [W] the share of them with a rare syllable or a lost tsheg
    shared: Floats  # [W] the share of the page's likely errors that it has too

    @property
    def covered(self) -> Mask:
        return self.passage >= 0

    def total(self, values: Mask) -> Floats:
        """[W] of `values` [K, N], over the cells that each passage speaks for."""
        return _totals(self.passage, values, len(self.position))


def levels(ngrams: NgramTable, keys: Indices) -> Indices:
    return ngrams.level(torch.from_numpy(keys).to(ngrams.buckets.device)).long().cpu().numpy()


def collate(base: BaseText, passages: Sequence[Passage], ngrams: NgramTable) -> Collation:
    """`passages` is not empty."""
    texts, raw, count = PackedTexts([passage.text for passage in passages]), base.packed, len(passages)
    draft = base.drafted
    first, last, lane, position = np.array([(p.first, p.last, p.lane, p.position) for p in passages]).T
    number, cell = ranges(first, last - first)
    passage, start, end = np.zeros((3, LANES, len(base)), np.int64)
    at = lane[number], cell
    passage[at], (start[at], end[at]) = number + 1, align(draft, texts, first, last)
    passage -= 1
    key, parted = texts.keys(start, end), texts.ends_syllable(end)
    like_raw, like_draft = (key == each.text_keys for each in (raw, draft))
    passage[~_parallel(base, passage, like_raw | like_draft)] = -1

    level, syllables = levels(ngrams, key), texts.syllable_at[end] - texts.syllable_at[start]
    flawed = (~parted | (level < RARE) & (syllables == 1)) & (passage >= 0)
    verbatim = like_raw & (syllables == ~base.is_cut) & (parted != base.is_cut)

    def total(values: Mask | Floats) -> Floats:
        return _totals(passage, values, count)

    cells, likely = total(passage >= 0), np.where(base.doubt > 0.5, base.doubt, 0)
    page_cells = np.diff(base.bounds)[base.page[first]]
    long = cells >= np.minimum(_LONG, 0.8 * page_cells)
    copied = long & _is_copy(cells, total(verbatim), total(likely), total(likely * verbatim))
    copied |= long & _is_own_correction(base, passage, like_raw | like_draft, cells)
    # What else was found on a copy of the page is the page itself, shifted.
    low, high, page = position, position + np.diff(texts.bounds), base.page[first]
    dropped = copied | (total(like_raw | like_draft) < _FEWEST_MATCHES)
    for copy in np.flatnonzero(copied).tolist():
        dropped |= (page == page[copy]) & (low + high > 2 * low[copy]) & (low + high < 2 * high[copy])
    passage[dropped[passage]] = -1

    for upper, lower in combinations(np.flatnonzero((passage >= 0).any(1)).tolist(), 2):
        both = np.flatnonzero((passage[upper] >= 0) & (passage[lower] >= 0))
        alike = (key[upper, both] == key[lower, both]) & (parted[upper, both] == parted[lower, both])
        pairs, pair = np.unique(passage[upper, both] * count + passage[lower, both], return_inverse=True)
        odd = flawed[upper, both]
        sums = [_totals(pair, values, len(pairs)) for values in (pair >= 0, alike, odd, odd & alike)]
        passage[lower, both[((sums[0] >= _LONG) & _is_copy(*sums))[pair]]] = -1

    run = np.cumsum(~np.roll(base.is_cut, 1))
    spoken = np.bincount(run, (passage >= 0).any(0))[run] > 0
    shared = (total(base.doubt * verbatim) + 0.25) / (total(base.doubt) + 1)
    flaws = (_totals(passage, flawed, count) + 0.5) / (total(passage >= 0) + 10)
    return Collation(
        texts, position, passage, start, end, key, parted, level, like_raw, like_draft, spoken, flaws, shared
    )


def _totals(group: Indices, values: Mask | Floats, count: int) -> Floats:
    """[count] leaving out the group -1."""
    weights = np.broadcast_to(values, group.shape).ravel()
    return np.bincount(group.ravel() + 1, weights, count + 1)[1:].astype(np.float32)


def _parallel(base: BaseText, passage: Indices, matches: Mask) -> Mask:
    """[K, N] where a passage really runs beside the page, and has not yet begun or gone its own way."""
    matches = matches & (passage >= 0)
    pair = matches[:, :-1] & matches[:, 1:] & (passage[:, :-1] == passage[:, 1:])
    number, cell = passage[:, :-1][pair], np.nonzero(pair)[1]
    first, last = np.full(passage.max() + 2, len(base) + _REACH), np.full(passage.max() + 2, -2 - _REACH)
    np.minimum.at(first, number, cell)
    np.maximum.at(last, number, cell + 1)
    cell = np.arange(len(base))
    near = np.maximum(base.mean_near(matches, _WINDOW, 0), base.mean_near(matches, -1, _WINDOW + 1))
    parallel: Mask = (cell >= first[passage] - _REACH) & (cell <= last[passage] + _REACH) & (near >= _LEAST_MATCH)
    return parallel


def _is_copy(cells: Floats, alike: Floats, errors: Floats, shared: Floats) -> Mask:
    identical = (alike >= _IDENTICAL * cells) & (shared >= errors / 2)
    return identical | (alike >= _CLOSE * cells) & (errors >= _SEVERAL) & (shared >= _SHARED * errors)


def _is_own_correction(base: BaseText, passage: Indices, known: Mask, cells: Floats) -> Mask:
    """[W] whether a passage is the page with the model's edits applied: it mends nothing that the model cannot."""
    surest = 1 - base.wrong
    for (first, _, _), probability in base.proposed.items():
        surest[first] = max(surest[first], probability)
    unsure = surest < 0.5
    errors, shared = (_totals(passage, values, len(cells)) for values in (unsure, unsure & known))
    own: Mask = (errors >= 2 * _SEVERAL) & (shared >= _SHARED * errors)
    return own & (_totals(passage, known, len(cells)) >= 0.93 * cells)
