"""Finds the passages of an index that run parallel to each page, by chaining the seeds that they share.

Distances are in bytes of packed text, about four to a syllable.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from zhudag.text.view import Indices
from zhudag.witnesses.index import MOST_PLACES, WitnessIndex
from zhudag.witnesses.packed import CLAUSE_END, END, PackedTexts
from zhudag.witnesses.seeds import find_seeds

LANES = 6  # the most passages that are read for one cell

_DRIFT = 12  # how far the diagonal may move between two seeds of a match
_LONGEST_GAP = 400  # between two seeds of a chain, on either side
_JUMP_COST = 0.004  # for each byte by which a chain's diagonal moves; a seed that is found once scores 1
_LOOK_BACK = 12  # matches
_SHORTEST = 28  # chain
_MATCHES, _CELLS = 160, 500  # so many of a page's best matches are tried, for each so many cells
_MARGINS = 8, 80  # the cells beyond a chain's ends that are aligned too: half its length, within these limits
_ENOUGH, _OUTSHONE = 2, 0.15  # where so many passages are at hand, one that scores under this share of theirs is spared


@dataclass(frozen=True)
class Passage:
    first: int  # the cells that it runs beside
    last: int
    lane: int  # passages in one lane share no cell
    position: int  # in the index
    text: bytes  # packed


class _Match(NamedTuple):
    """Seeds in a row on both sides. A chain of matches has the same fields."""

    page: int
    low: int  # the first and the last seed, as positions in the index
    high: int
    start: int  # and as offsets in the draft
    end: int
    first: int  # the cells that they span
    last: int
    score: float


def retrieve(index: WitnessIndex, draft: PackedTexts, pages: Indices) -> list[Passage]:
    """Each page's passages, best first. `draft` has a text for each cell, and `pages` [P + 1] each page's first cell.

    Once the seeds are looked up, the work is bounded by the page's length, whatever the index's size.
    """
    passages = []
    taken = [bytearray(int(pages[-1])) for _ in range(LANES)]
    bounds, offsets = pages.tolist(), draft.bounds.tolist()
    for page, matches in groupby(_matches(index, draft, pages), lambda match: match.page):
        accepted: list[tuple[Passage, float]] = []
        for _, low, high, start, end, first, last, score in sorted(_chains(list(matches)), key=lambda c: -c.score):
            if offsets[last] - start < _SHORTEST or high < low:
                continue
            beside = [(p, its) for p, its in accepted if 2 * (min(last, p.last) - max(first, p.first)) > last - first]
            if len(beside) >= _ENOUGH and score < _OUTSHONE * beside[_ENOUGH - 1][1]:
                continue
            if any(other.position < high and low < other.position + len(other.text) for other, _ in beside):
                continue
            margin = min(max((last - first) // 2, _MARGINS[0]), _MARGINS[1])
            first, last = max(first - margin, bounds[page]), min(last + margin, bounds[page + 1])
            lane = next((lane for lane in range(LANES) if taken[lane].find(1, first, last) < 0), None)
            if lane is None:
                continue
            stretch = max((high - low + _SHORTEST) / (end - start + _SHORTEST), 1)  # where the page has lost letters
            before, after = (int(size * stretch) for size in (start - offsets[first], offsets[last] - end))
            position, text = _whole_syllables(index, low, before, high - low + after)
            if text and all(text != other.text for other, _ in beside):
                taken[lane][first:last] = b"\1" * (last - first)
                accepted.append((Passage(first, last, lane, position, text), score))
        passages += [passage for passage, _ in accepted]
    return passages


def _matches(index: WitnessIndex, draft: PackedTexts, pages: Indices) -> list[_Match]:
    """Each page's best, in the order of the index."""
    page_starts, seeds = draft.bounds[pages], find_seeds(draft.packed)
    page = np.searchsorted(page_starts, seeds[1], "right") - 1
    within = seeds[2] < page_starts[page + 1]
    keys, start, end, page = (each[within] for each in (*seeds, page))
    seed, position = index.find(keys)

    # A seed counts for less the more places have it, in the index and on the page. Only its first places are tried.
    places = np.bincount(seed, minlength=len(keys))
    _, kind, repeats = np.unique(keys * len(pages) + page, return_inverse=True, return_counts=True)
    weight = 1 / np.sqrt(np.maximum(places, 1)) / repeats[kind]
    if places.max(initial=0) > MOST_PLACES:
        order = np.argsort(seed, kind="stable")
        order = order[np.arange(len(seed)) - (np.cumsum(places) - places)[seed[order]] < MOST_PLACES]
        seed, position = seed[order], position[order]

    # Hits on neighbouring diagonals form a band, and a band is cut into matches where it has a long gap.
    diagonal = position - start[seed] + (page[seed] << 48)
    order = np.argsort(diagonal)
    band = np.cumsum(np.diff(diagonal[order], prepend=0) > _DRIFT)
    worthy = (np.bincount(band)[band] > 1) | (weight[seed[order]] > 0.5)
    seed, position, band = seed[order[worthy]], position[order[worthy]], band[worthy]
    if not len(seed):
        return []
    along = band << 32 | start[seed]
    order = np.lexsort((position, along))
    seed, position = seed[order], position[order]
    head = np.flatnonzero(np.diff(along[order], prepend=-_LONGEST_GAP - 1) > _LONGEST_GAP)
    tail = np.append(head[1:], len(seed)) - 1
    score, page, low = np.add.reduceat(weight[seed], head).round(6), page[seed[head]], position[head]

    order = np.lexsort((-score, page))
    rank = np.arange(len(order)) - np.searchsorted(page[order], page[order])
    best = order[rank < _MATCHES * (1 + np.diff(pages) // _CELLS)[page[order]]]
    best = best[np.lexsort((low[best], page[best]))]
    head, tail = head[best], tail[best]
    first, last = (np.searchsorted(draft.bounds, at, "right") for at in (start[seed[head]], end[seed[tail]]))
    columns = page[best], low[best], position[tail], start[seed[head]], start[seed[tail]], first - 1, last, score[best]
    return list(map(_Match._make, zip(*(column.tolist() for column in columns), strict=True)))


def _chains(matches: list[_Match]) -> Iterator[_Match]:
    """Join the matches that follow each other on both sides, as they do around text that either side has lost."""
    totals, links = [match.score for match in matches], [-1] * len(matches)
    for at, match in enumerate(matches):
        for back in range(at - 1, max(at - _LOOK_BACK, 0) - 1, -1):
            there, here = match.low - matches[back].high, match.start - matches[back].end
            if 0 < there <= _LONGEST_GAP and 0 < here <= _LONGEST_GAP:
                total = match.score + totals[back] - _JUMP_COST * abs(there - here)
                if total > totals[at]:
                    totals[at], links[at] = total, back
    used = set()
    for at in sorted(range(len(matches)), key=lambda at: -totals[at]):
        last, first, score = matches[at], None, 0.0
        while at >= 0 and at not in used:
            used.add(at)
            first, score, at = matches[at], score + matches[at].score, links[at]
        if first:
            yield _Match(last.page, first.low, last.high, first.start, last.end, first.first, last.last, score)


def _whole_syllables(index: WitnessIndex, position: int, before: int, after: int) -> tuple[int, bytes]:
    """The syllables that lie within a range of the index, or within a syllable's length of it."""
    start, text = index.read(position, before + 4, after + 3)
    plain = text.replace(CLAUSE_END, END)
    skipped = plain.find(END) + 1 if position - start == before + 4 else 0
    return start + skipped, text[skipped : plain.rfind(END) + 1]
