"""The table of what each independent witness reads in each cell."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import torch

from zhudag.model.features.ngrams import NgramTable
from zhudag.text.view import Gap, Indices, Mask
from zhudag.witnesses.alignment import align
from zhudag.witnesses.base_text import BaseText, Floats
from zhudag.witnesses.packed import PackedTexts
from zhudag.witnesses.retrieval import LANES, Passage
from zhudag.witnesses.seeds import ranges

RARE = 5  # a syllable below this level in the n-gram table is most often a misreading

_FEWEST_MATCHES = 6  # cells that a passage must share with the page
_REACH = 4  # cells that a passage speaks for beyond its outermost pair of matches
_WINDOW, _LEAST_MATCH = 10, 0.2  # it speaks for no cell with fewer matches than this on both sides
# One text is a copy of another if, over a stretch longer than a stock phrase, it is all but identical...
_LONG, _IDENTICAL = 48, 0.995
# ...or if it is close, and has most of the other's likely errors, of which there are several.
_CLOSE, _SHARED, _SEVERAL = 0.75, 0.65, 4
_REVISED = 0.97  # of the cells of a light revision are unchanged
_CORRECTED = 0.93  # of the cells of a corrected copy are the page's or the ranker's
_NEAR = 2  # cells on each side, within which a note is measured, and beyond which witnesses speak again
_NOTE, _MARKED_NOTE = 8, 3  # the fewest letters and tshegs of a note: unmarked, and beside a bracket or the like
_NOISY = 0.15  # where OCR is more doubtful than this on average, what the witnesses lack is taken for junk


@dataclass(frozen=True)
class Collation:
    """K lanes of N cells, from W passages."""

    base: BaseText
    texts: PackedTexts
    position: Indices  # [W] in the index
    passage: Indices  # [K, N] or -1 where the lane has no witness
    start: Indices  # [K, N] in `texts`
    end: Indices  # [K, N]
    key: Indices  # [K, N] of the letters
    level: Indices  # [K, N] of the letters as one syllable, in the n-gram table

    @cached_property
    def covered(self) -> Mask:
        return self.passage >= 0

    @cached_property
    def spoken(self) -> Mask:
        """[N] whether a witness speaks for the cell, or for another piece of its run."""
        run = np.cumsum(~np.roll(self.base.is_cut, 1))
        return np.bincount(run, self.covered.any(0))[run] > 0

    @cached_property
    def parted(self) -> Mask:
        """[K, N] whether a syllable ends with the cell."""
        return self.texts.ends_syllable(self.end)

    @cached_property
    def syllables(self) -> Indices:
        """[K, N] how many end in the cell."""
        return self.texts.syllable_at[self.end] - self.texts.syllable_at[self.start]

    @cached_property
    def like_raw(self) -> Mask:
        """[K, N] whether it has the page's letters."""
        like: Mask = self.key == self.base.packed.text_keys
        return like

    @cached_property
    def like_draft(self) -> Mask:
        like: Mask = self.key == self.base.drafted.text_keys
        return like

    @cached_property
    def verbatim(self) -> Mask:
        """[K, N] whether it has the page's letters, and its tsheg or the lack of one."""
        same: Mask = self.like_raw & (self.syllables == ~self.base.is_cut) & (self.parted != self.base.is_cut)
        return same

    @cached_property
    def flawed(self) -> Mask:
        """[K, N] whether it has a rare syllable or a lost tsheg."""
        flawed: Mask = ~self.parted | (self.level < RARE) & (self.syllables == 1)
        return flawed

    @cached_property
    def flaws(self) -> Floats:
        """[W] the share of flawed cells."""
        return (self.total(self.flawed) + 0.5) / (self.total(self.covered) + 10)

    def total(self, values: Mask | Floats) -> Floats:
        """[W] of `values` [K, N] or [N], over the cells that each passage speaks for."""
        return _totals(self.passage, values, len(self.position))

    def without(self, cells: Mask) -> "Collation":
        return replace(self, passage=np.where(cells, -1, self.passage))


def levels(ngrams: NgramTable, keys: Indices) -> Indices:
    return ngrams.level(torch.from_numpy(keys).to(ngrams.buckets.device)).long().cpu().numpy()


def collate(base: BaseText, passages: Sequence[Passage], ngrams: NgramTable) -> Collation:
    """`passages` is not empty."""
    texts = PackedTexts([passage.text for passage in passages])
    first, last, lane, position = np.array([(p.first, p.last, p.lane, p.position) for p in passages]).T
    number, cell = ranges(first, last - first)
    passage, start, end = np.zeros((3, LANES, len(base)), np.int64)
    at = lane[number], cell
    passage[at], (start[at], end[at]) = number + 1, align(base.drafted, texts, first, last)
    key = texts.keys(start, end)
    aligned = Collation(base, texts, position, passage - 1, start, end, key, levels(ngrams, key))

    matches = aligned.covered & (aligned.like_raw | aligned.like_draft)
    beyond = _distance_from_matches(aligned, matches)
    near = np.maximum(base.mean_near(matches, _WINDOW, 0), base.mean_near(matches, -1, _WINDOW + 1))
    dropped = _copies_of_page(aligned.without(beyond > 0), base.page[first]) | (
        aligned.total(matches) < _FEWEST_MATCHES
    )
    parallel = aligned.without(dropped[aligned.passage] | (beyond > _REACH) | (near < _LEAST_MATCH))
    independent = parallel.without(_copies_of_witnesses(parallel))
    return independent.without(_notes(independent))


def _distance_from_matches(aligned: Collation, matches: Mask) -> Indices:
    """[K, N] how far each cell lies outside its passage's first and last pair of matches."""
    passage, cell, far = aligned.passage, np.arange(len(aligned.base)), len(aligned.base) + _REACH
    pair = matches[:, :-1] & matches[:, 1:] & (passage[:, :-1] == passage[:, 1:])
    first, last = np.full(len(aligned.position), far), np.full(len(aligned.position), -far)
    np.minimum.at(first, passage[:, :-1][pair], np.nonzero(pair)[1])
    np.maximum.at(last, passage[:, :-1][pair], np.nonzero(pair)[1] + 1)
    distance: Indices = np.maximum(first[passage] - cell, cell - last[passage])
    return distance


def _copies_of_page(c: Collation, page: Indices) -> Mask:
    """[W] the page itself, a light revision of it, or the page with the model's edits applied."""
    base, cells = c.base, c.total(c.covered)
    likely = np.where(base.doubt > 0.5, base.doubt, 0)
    # To differ just where the model has its doubts is the mark of another text, however alike otherwise.
    errors = c.total(likely + (base.suspect & ~c.verbatim & (likely == 0)) * np.float32(0.5))
    copied = _is_copy(cells, c.total(c.verbatim), errors, c.total(likely * c.verbatim))

    # On a page with few errors, a revision is very close, and has all of them.
    errors, shared = c.total(likely), c.total(likely * c.verbatim)
    copied |= (c.total(c.verbatim) >= _REVISED * cells) & (errors > 0) & (shared >= 0.99 * errors)

    beyond_repair, known = base.wrong - base.best_change > 0.5, c.like_raw | c.like_draft
    errors, shared = c.total(beyond_repair), c.total(beyond_repair & known)
    copied |= (errors >= _SEVERAL) & (shared >= _SHARED * errors) & (c.total(known) >= _CORRECTED * cells)
    copied &= cells >= np.minimum(_LONG, 0.8 * np.diff(base.bounds)[page])

    # What else was found on a copy of the page is the page itself, shifted.
    size = np.diff(c.texts.bounds)
    for copy in np.flatnonzero(copied).tolist():
        middle = c.position + size // 2 - c.position[copy]
        copied |= (page == page[copy]) & (middle >= 0) & (middle < size[copy])
    return copied


def _copies_of_witnesses(c: Collation) -> Mask:
    """[K, N] where a passage only repeats the one in an earlier lane."""
    repeats = np.zeros_like(c.covered)
    for upper, lower in combinations(np.flatnonzero(c.covered.any(1)).tolist(), 2):
        both = np.flatnonzero(c.covered[upper] & c.covered[lower])
        alike = (c.key[upper, both] == c.key[lower, both]) & (c.parted[upper, both] == c.parted[lower, both])
        pairs, pair = np.unique(c.passage[upper, both] * len(c.position) + c.passage[lower, both], return_inverse=True)
        flawed = c.flawed[upper, both]
        sums = [_totals(pair, values, len(pairs)) for values in (pair >= 0, alike, flawed, flawed & alike)]
        repeats[lower, both] |= ((sums[0] >= _LONG) & _is_copy(*sums))[pair]
    return repeats


def _notes(c: Collation) -> Mask:
    """[N] the cells in and around text that most witnesses lack, such as a gloss or a critical edition's variants.

    Alignment would scatter their letters over it, and each cell would seem a misreading.
    """
    base = c.base

    def around(values: Mask | Indices) -> Floats:
        return base.mean_near(values, _NEAR, _NEAR + 1)

    marked = around(base.gap == Gap.FOREIGN) > 0
    surplus = around((np.diff(base.drafted.bounds) - (c.end - c.start)) * c.covered) * (2 * _NEAR + 1)
    lacking = c.covered & (surplus.round() >= np.where(marked, _MARKED_NOTE, _NOTE))
    is_junk = base.is_ocr[base.page] & (base.mean_near(base.doubt, _WINDOW, _WINDOW + 1) > _NOISY)
    return around((2 * lacking.sum(0) > c.covered.sum(0)) & ~is_junk) > 0


def _is_copy(cells: Floats, alike: Floats, errors: Floats, shared: Floats) -> Mask:
    identical = (alike >= _IDENTICAL * cells) & (shared >= errors / 2)
    return identical | (alike >= _CLOSE * cells) & (errors >= _SEVERAL) & (shared >= _SHARED * errors)


def _totals(group: Indices, values: Mask | Floats, count: int) -> Floats:
    """[count] leaving out the group -1."""
    weights = np.broadcast_to(values, group.shape).ravel()
    return np.bincount(group.ravel() + 1, weights, count + 1)[1:].astype(np.float32)
