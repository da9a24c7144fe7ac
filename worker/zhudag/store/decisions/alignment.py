"""Finds where the passages of one text are in another, also if they have moved.

Scripture repeats itself, so a passage cannot simply be looked up. Whole pages are matched first, then lines, clauses
and syllables, each only in what is still unmatched. At each level, what occurs once in both texts is matched and
extended, as in Heckel's diff, and then the gaps between matches are compared. If the text was wrapped anew, its lines
are disregarded: equal lines, or equal parts of clauses, would then be chance.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

from zhudag_events import LINE_BREAKS

Unit = Literal["page", "line", "clause", "syllable"]
Range = tuple[int, int]

_BREAK = re.compile(f"[{LINE_BREAKS}]")
_BLANK = "\n"  # stands for a page with no text, which can then be matched too
_PIECES = {
    "clause": re.compile(r"[^།-༔]*[།-༔ ]*"),
    "syllable": re.compile(r"[\u0f40-\u0fbc]+[་༌]?|[^\u0f00-\u0fff\s]+|.", re.DOTALL),
}
_ANCHORS: dict[Unit, tuple[int, ...]] = {"page": (1,), "line": (4, 1), "clause": (8, 1), "syllable": (32, 8)}  # units
_SHORTEST = 24  # code points, about six syllables: a shorter match on its own may be chance
_LINE = 100  # code points on each side of a place that count as its line, if the line is longer
_SAME_LINES = 0.4  # the share of a text that is in lines which the other has too, unless it was wrapped anew
_LARGEST_GAP = 10**8  # the product of its units in the two texts, which is the bits that comparing them takes


class Match(NamedTuple):
    old: int
    new: int
    size: int


class FlatText:
    """Pages joined, less their line breaks, so that it does not matter where lines and pages are cut."""

    def __init__(self, pages: Sequence[str]) -> None:
        flat = [without_breaks(page) or _BLANK for page in pages]
        self.text = "".join(flat)
        self.starts = [0, *accumulate(map(len, flat))]
        self._breaks = [[found.start() for found in _BREAK.finditer(page)] for page in pages]
        self._cuts = [[at - count for count, at in enumerate(breaks)] for breaks in self._breaks]
        lines = {start + cut for start, cuts in zip(self.starts, self._cuts, strict=False) for cut in cuts}
        self._lines = sorted(lines.union(self.starts))

    def flat_offset(self, page: int, offset: int) -> int:
        return self.starts[page] + offset - bisect_left(self._breaks[page], offset)

    def page_offset(self, at: int) -> tuple[int, int]:
        """The page of a code point, and its offset there."""
        page = bisect_right(self.starts, at) - 1
        within = at - self.starts[page]
        return page, 0 if self.text[at] == _BLANK else within + bisect_right(self._cuts[page], within)

    def line_around(self, at: int) -> Range:
        following = bisect_right(self._lines, at)
        return max(self._lines[following - 1], at - _LINE), min(self._lines[following], at + _LINE)

    def cuts(self, unit: Unit, start: int, end: int, *, at_lines: bool = True) -> list[int]:
        """Where the units of a stretch begin, and its end."""
        fixed = self.starts if unit == "page" else self._lines if at_lines else []
        cuts = [start, *fixed[bisect_right(fixed, start) : bisect_left(fixed, end)], end]
        if pieces := _PIECES.get(unit):
            return [*(p.start() for line in pairwise(cuts) for p in pieces.finditer(self.text, *line) if p[0]), end]
        return cuts


def without_breaks(text: str) -> str:
    return _BREAK.sub("", text)


class Alignment:
    """`within` limits the parts of the new text that may be matched."""

    def __init__(self, old: FlatText, new: FlatText, within: Sequence[Range] | None = None) -> None:
        self._old, self._new = old, new
        self._within = [(0, len(new.text))] if within is None else within
        self.matches: list[Match] = []
        self._at_lines = True
        for unit, sizes in _ANCHORS.items():
            if unit == "line":
                self._at_lines = self._has_same_lines()
            self._match_anchors(unit, sizes, unique=True)
            self._match_gaps(unit)
        self._match_anchors("line", (1,), unique=False)  # a repeated passage that has moved
        self._match_anchors("syllable", (8,), unique=False)
        self.matches = _joined(self.matches)
        self._by_new = sorted(self.matches, key=lambda match: match.new)

    def new_offset(self, start: int, size: int, likeness: float) -> int | None:
        """Where a stretch of the old text is in the new, if it is there in one piece.

        A short match may be a stock phrase in some other passage. It counts if its lines have that `likeness`; or,
        unless they must be the same, if the phrase occurs nowhere else.
        """
        number = bisect_right(self.matches, start, key=lambda match: match.old) - 1
        if number < 0 or start + size > (match := self.matches[number]).old + match.size:
            return None
        at = match.new + start - match.old
        if match.size >= (2 if likeness == 1 else 1) * _LINE:
            return at
        first, last = self._old.line_around(start)
        lines = [self._new.line_around(at)]
        if not self._at_lines:  # where the old line would be
            lines.append((max(first + at - start, 0), last + at - start))
        old = self._old.text[first:last]
        if any(Indel.normalized_similarity(old, self._new.text[slice(*line)]) >= likeness for line in lines):
            return at
        phrase = self._old.text[match.old : match.old + match.size]
        return at if likeness < 1 and self._old.text.count(phrase) == 1 else None

    def old_offset(self, start: int, size: int) -> int | None:
        number = bisect_right(self._by_new, start, key=lambda match: match.new) - 1
        match = self._by_new[number] if number >= 0 else None
        return match.old + start - match.new if match and start + size <= match.new + match.size else None

    def changed(self, margin: int) -> list[Range]:
        """The parts of the new text that are within `margin` of something new, lost or moved."""
        kept, ends = [], (len(self._old.text), len(self._new.text))
        for old, new, size in self._by_new:
            start = new + margin if old or new else 0
            end = new + size if (old + size, new + size) == ends else new + size - margin
            if start < end:
                kept.append((start, end))
        return list(_outside([(0, ends[1])], kept))

    def _unmatched(self) -> tuple[list[Range], list[Range]]:
        old = _outside([(0, len(self._old.text))], sorted((m.old, m.old + m.size) for m in self.matches))
        return list(old), list(_outside(self._within, sorted((m.new, m.new + m.size) for m in self.matches)))

    def _has_same_lines(self) -> bool:
        old, new = (Counter(units.texts) for units in self._units("line", *self._unmatched()))
        shared, *sizes = (sum(map(len, lines.elements())) for lines in (old & new, old, new))
        return shared >= _SAME_LINES * min(sizes)

    def _units(self, unit: Unit, old: Sequence[Range], new: Sequence[Range]) -> tuple["_Units", "_Units"]:
        return _Units(self._old, unit, old, self._at_lines), _Units(self._new, unit, new, self._at_lines)

    def _match_anchors(self, unit: Unit, sizes: Sequence[int], *, unique: bool) -> None:
        old_ranges, new_ranges = self._unmatched()
        if not (old_ranges and new_ranges):
            return
        old, new = self._units(unit, old_ranges, new_ranges)
        for size in sizes:
            places = new.runs(size)
            for run, starts in old.runs(size).items():
                if run not in places or (unique and len(starts) + len(places[run]) > 2):
                    continue
                others = (there for there in places[run] if new.is_free(there, size))
                for here in starts:
                    if old.is_free(here, size) and (there := next(others, None)) is not None:
                        self._extend(old, new, here, there, 1 if unit == "page" else _SHORTEST)

    def _extend(self, old: "_Units", new: "_Units", here: int, there: int, shortest: int) -> None:
        back = on = 0
        while old.texts[here - back - 1] and old.texts[here - back - 1] == new.texts[there - back - 1]:
            back += 1
        while old.texts[here + on] and old.texts[here + on] == new.texts[there + on]:
            on += 1
        start = old.starts[here - back]
        if (size := old.starts[here + on] - start) >= shortest:
            self.matches.append(Match(start, new.starts[there - back], size))
            old.texts[here - back : here + on] = new.texts[there - back : there + on] = [""] * (back + on)

    def _match_gaps(self, unit: Unit) -> None:
        """Compare the stretches that follow the same match in both texts, and then those that precede it."""
        for side, edge in enumerate([(0, 0), (len(self._old.text), len(self._new.text))]):
            old_gaps, new_gaps = ({gap[side]: gap for gap in gaps} for gaps in self._unmatched())
            edges = [(old, new) if side else (old + size, new + size) for old, new, size in self.matches]
            for old, new in [edge, *edges]:
                if old in old_gaps and new in new_gaps:
                    units = self._units(unit, [old_gaps.pop(old)], [new_gaps.pop(new)])
                    self.matches += _common(*units, from_end=bool(side))


def _common(old: "_Units", new: "_Units", *, from_end: bool) -> Iterator[Match]:
    first, second = old.texts[1:-1], new.texts[1:-1]
    shared = Postfix.similarity(first, second) if from_end else Prefix.similarity(first, second)
    edge = (len(first) - shared, len(second) - shared, shared) if from_end else (0, 0, shared)
    runs = [edge] if shared else []
    if len(first) * len(second) <= _LARGEST_GAP:
        found = [(run.a, run.b, run.size) for run in Indel.editops(first, second).as_matching_blocks() if run.size]
        if 2 * sum(size for _, _, size in found) >= min(len(first), len(second)):  # else they are unrelated
            runs = found
    for here, there, size in runs:
        yield Match(old.starts[here + 1], new.starts[there + 1], old.starts[here + 1 + size] - old.starts[here + 1])


class _Units:
    """Stretches of a text, cut into units. An empty unit stands around each stretch, and in place of matched ones."""

    def __init__(self, flat: FlatText, unit: Unit, ranges: Sequence[Range], at_lines: bool) -> None:
        self.texts, self.starts = [""], [0]
        for start, end in ranges:
            cuts = flat.cuts(unit, start, end, at_lines=at_lines)
            self.texts += [*(flat.text[first:last] for first, last in pairwise(cuts)), ""]
            self.starts += cuts

    def runs(self, size: int) -> dict[int, list[int]]:
        """Where each run of so many unmatched units begins, by its hash."""
        found = defaultdict(list)
        for start, run in enumerate(zip(*(self.texts[shift:] for shift in range(size)), strict=False)):
            if all(run):
                found[hash(run)].append(start)
        return found

    def is_free(self, start: int, size: int) -> bool:
        return all(self.texts[start : start + size])


def _outside(ranges: Sequence[Range], taken: Sequence[Range]) -> Iterator[Range]:
    """What is left of the ranges. Both are sorted, and each that is taken lies in one of them."""
    for start, end in ranges:
        for first, last in [*taken[bisect_left(taken, (start,)) : bisect_left(taken, (end,))], (end, end)]:
            if start < first:
                yield start, first
            start = last


def _joined(matches: list[Match]) -> list[Match]:
    joined: list[Match] = []
    for match in sorted(matches):
        if joined and ((last := joined[-1]).old + last.size, last.new + last.size) == match[:2]:
            joined[-1] = last._replace(size=last.size + match.size)
        else:
            joined.append(match)
    return joined
