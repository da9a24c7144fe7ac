"""Turns the chosen readings into edits with their evidence, and decides which of them may be confident."""

from bisect import bisect_right
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
import torch

from zhudag.editing.alternatives import LEAST_CONFIDENCE
from zhudag.editing.builder import EditBuilder
from zhudag.editing.differences import differences
from zhudag.editing.spans import Change, drops_old_ending
from zhudag.releases.manifest import CalibrationTarget
from zhudag.rules.mantras import in_mantra
from zhudag.rules.protection import Guard
from zhudag.rules.spelling import Verdict, has_old_achung, verdict, verdicts
from zhudag.text.alphabet import TSHEG
from zhudag.text.view import Gap, Mask, View
from zhudag.witnesses.base_text import Floats
from zhudag.witnesses.evidence import Citations
from zhudag.witnesses.judging.lattice import Lattice
from zhudag.witnesses.judging.network import Head
from zhudag.witnesses.judging.readings import Readings
from zhudag.witnesses.seeds import unpack
from zhudag_events.edit import Evidence

# No edit of OCR is confident if the page is right as it stands with a greater probability than this. On a noisy page a
# wrong edit mostly trades one error for another, so the threshold of confidence can be lower than would be safe alone.
MOST_RISK = 0.2
_LOST_SHARE, _LOST_LEAST = 0.08, 10  # of a page's tshegs
_MOST_GROWTH = 3  # letters that may come with a new syllable, or go with a lost one, in a confident edit


def targets(readings: Readings) -> dict[CalibrationTarget, Mask]:
    """The readings that are calibrated together."""
    growth = readings.syllables - (readings.last - readings.first)
    return {
        "respell": (growth <= 0) & (readings.syllables > 0),
        "insert": growth > 0,
        "delete": readings.syllables == 0,
    }


def risks(lattice: Lattice, p: Floats) -> Floats:
    """[N] the probability that each cell of OCR is right as it stands. `p` is [C, heads]."""
    base = lattice.base
    return lattice.by_cell(lattice.readings.keeps, p[:, Head.SOUND], 1) * base.is_ocr[base.page]


def _guarded(lattice: Lattice, view: View) -> Mask:
    """[N] the cells that no confident edit may touch.

    The rules also guard plain Tibetan that stands near a protected form, or has run together with one. Where OCR has
    lost many tshegs, most such forms are misreadings, so there a witness may bear out an edit of their neighbours.
    """
    base = lattice.base
    guarded: Mask = base.guard != Guard.NONE
    lost = np.bincount(base.page, base.is_cut) >= np.maximum(np.bincount(base.page) * _LOST_SHARE, _LOST_LEAST)
    near = (base.guard == Guard.SUGGEST) & (base.verdict < Verdict.FOREIGN_STACK) & lost[base.page]
    if len(cells := np.flatnonzero(near & lattice.like_current.any(0))):
        guarded[cells] = in_mantra(view, verdicts(view.tokens))[base.token[cells]]
    return guarded


class _Part(NamedTuple):
    """A part of a reading that makes one edit."""

    first: int  # its cells; none if it only supplies syllables
    last: int
    syllables: tuple[str, ...]
    follows: bool  # it is not at the start of its reading, so what it supplies goes before any shad


class WitnessFixes:
    """Writes the edits on `builder`. A confident edit must be safe to apply without the suggested ones around it."""

    def __init__(self, builder: EditBuilder, lattice: Lattice, logits: Floats, citations: Citations) -> None:
        base, readings = lattice.base, lattice.readings
        self._builder, self._citations = builder, citations
        self._token: list[int] = base.token.tolist()
        self._first, self._last, self._text = readings.first.tolist(), readings.last.tolist(), readings.text
        self._by_witness = (readings.ranked == 0).tolist()
        self._guarded = _guarded(lattice, builder.view).tolist()
        self._page: list[int] = base.page.tolist()

        p, token = torch.from_numpy(logits).sigmoid().numpy(), base.token[readings.first]
        confidence = np.zeros(len(readings))
        for target, among in targets(readings).items():
            confidence[among] = builder.calibrate(target, token[among], p[among, Head.SOUND])
        self._confidence: list[float] = confidence.tolist()
        self._rivals: dict[int, list[int]] = defaultdict(list)  # the likely changes that start at each cell
        for at in np.flatnonzero(~readings.keeps & (confidence >= LEAST_CONFIDENCE)).tolist():
            self._rivals[self._first[at]].append(at)

        # The confidence in a tsheg after each cell that lacks one.
        cuts = np.flatnonzero(readings.keeps & base.is_cut[readings.first])
        sure = builder.calibrate("cut", token[cuts], p[cuts, Head.BOUNDARY])
        self._cuts: dict[int, float] = dict(zip(readings.first[cuts].tolist(), sure.tolist(), strict=True))
        self._growth = (lattice.current.syllables - 1).tolist()
        self._current = lattice.current

        kept = np.flatnonzero(readings.keeps)
        self.doubt = np.zeros(2 * len(builder.view))  # that each slot is wrong as it stands
        self.doubt[2 * token[kept]] = builder.calibrate("doubt", token[kept], 1 - p[kept, Head.SOUND])
        self.doubt[2 * token[kept] + 1] = (
            (p[kept, Head.SOUND] - p[kept, Head.RIGHT]).astype(float).round(2).clip(0, 0.99)
        )
        self._risk = risks(lattice, p).tolist()
        self.doubt[1::2] *= builder.view.gap != Gap.END
        self.doubt[2 * base.token[base.guard == Guard.KEEP]] = 0
        self.settled = np.zeros(2 * len(builder.view), bool)  # the slots that need no flag
        self._deleted_to = -1, 0  # the page and the offset at which the last deletion ended

        for at in np.flatnonzero(readings.chosen & ~readings.keeps).tolist():
            self._fix(at)
        attested = ((lattice.collation.parted & lattice.collation.covered).any(0) | base.is_ocr[base.page]).tolist()
        for cell, sure_of_it in self._cuts.items():
            place, safe = builder.spans.start[self._token[cell + 1]], not any(self._guarded[cell : cell + 2])
            # It is half of a repair if the letters on one side are to go, or if no witness of a typed text has it.
            safe &= sure_of_it >= 1 - MOST_RISK and min(self._growth[cell : cell + 2]) >= 0 and attested[cell]
            self._cite_next(cell, cell + 2)
            builder.fix(2 * self._token[cell] + 1, (place, place, TSHEG), "tsheg", sure_of_it, safe=safe)
        for cell in np.flatnonzero((self.doubt * ~self.settled)[2 * base.token] >= LEAST_CONFIDENCE).tolist():
            self._offer(cell)

    def _fix(self, at: int) -> None:
        new, parts = self._parts(at)
        for part, start in parts:
            self._cite_next(
                self._first[at],
                self._last[at],
                TSHEG.join(new[:start]),
                TSHEG.join(new[start + len(part.syllables) :]),
            )
            own = at
            # A part is at least as likely as the whole, and may have been judged by itself.
            if len(parts) > 1 and part.first < part.last:
                alike = (
                    rival
                    for rival in self._rivals[part.first]
                    if self._last[rival] == part.last and unpack(self._text[rival]) == TSHEG.join(part.syllables)
                )
                own = max([at, *alike], key=self._confidence.__getitem__)
            if part.first == part.last:
                self._write(own, part, "missing", safe=False)
            elif not part.syllables:
                self._delete(own, part)
            else:
                seen = "".join(self._spelt(part.first, part.last))
                kind = "tsheg" if seen == "".join(part.syllables) else "spelling"
                beside = "".join(each for other, _ in parts if other != part for each in other.syllables)
                if self._is_as_written(part) or self._write(own, part, kind, safe=self._is_safe(part, seen, beside)):
                    for cell in range(part.first, part.last - 1):
                        self._cuts.pop(cell, None)

    def _is_as_written(self, part: _Part) -> bool:
        """Whether it only joins what the cutter had parted."""
        pieces = range(part.first, part.last - 1)
        if not pieces or part.syllables != ("".join(self._spelt(part.first, part.last)),):
            return False
        if as_written := all(self._builder.spans.gap[self._token[cell]] == Gap.CUT for cell in pieces):
            self.settled[2 * self._token[part.first] : 2 * self._token[part.last - 1] + 1] = True
        return as_written

    def _spelt(self, first: int, last: int) -> tuple[str, ...]:
        return tuple(self._builder.spans.tokens[self._token[first] : self._token[last - 1] + 1])

    def _parts(self, at: int) -> tuple[tuple[str, ...], list[tuple[_Part, int]]]:
        """A reading's syllables, and its parts, each with its place among them."""
        first, new = self._first[at], tuple(unpack(self._text[at]).split(TSHEG)) if self._text[at] else ()
        if len(new) == self._last[at] - first == 1:
            return new, [(_Part(first, first + 1, new, False), 0)]
        found = differences(self._spelt(first, self._last[at]), new)
        return new, [
            (_Part(first + d.first, first + d.last, new[d.start : d.end], d.first > 0), d.start) for d in found
        ]

    def _is_safe(self, part: _Part, seen: str, beside: str) -> bool:
        """It is not if it touches or writes a protected form, supplies a syllable, or is half of a larger repair.

        `beside` is what the other parts of its reading write.
        """
        first, last, written = part.first, part.last, "".join(part.syllables)
        if any(self._guarded[first - (first - 1 in self._cuts) : last + (last - 1 in self._cuts)]):
            return False
        needed = max(self._builder.calibrations[self._page[first]].thresholds.confident, 1 - MOST_RISK)
        if min(self._cuts.get(first - 1, 1), self._cuts.get(last - 1, 1)) < needed:
            return False
        if min(self._risk[first:last]) > MOST_RISK:
            return False
        if any(verdict(syllable) != Verdict.LEGAL for syllable in part.syllables):
            return False
        if has_old_achung(seen) or drops_old_ending(seen, written):
            return False
        growth, surplus = len(written) - len(seen), len(part.syllables) - (last - first)
        if growth * surplus > _MOST_GROWTH * surplus**2:
            return False
        if not beside and not (growth and any(self._growth[max(first - 1, 0) : last + 1])):
            return True
        # It may give its letters to a syllable that is supplied beside it, or take those of one that is deleted.
        lost, gained = Counter(seen) - Counter(written), Counter(written) - Counter(seen)
        for cell in (first - 1, last):
            if self._page[cell : cell + 1] == [self._page[first]] and self._growth[cell] * growth < 0:
                start, end = self._current.bounds[cell : cell + 2]
                beside += unpack(self._current.plain[start:end]) if growth < 0 else self._spelt(cell, cell + 1)[0]
        return not (lost if growth < 0 else gained).keys() & beside

    def _change(self, part: _Part) -> Change | None:
        spans, written = self._builder.spans, TSHEG.join(part.syllables)
        if part.first == part.last:  # nothing is supplied beyond the page's first or last syllable
            t = self._token[part.first - 1] if part.follows else self._token[part.first] - 1
            return None if spans.gap[t] == Gap.END else spans.insert(t, written)
        first, last = self._token[part.first], self._token[part.last - 1]
        if not written:
            return spans.delete(first, with_cut=part.first in self._cuts)
        return spans.respell(first, written) if first == last else spans.replace(first, last, part.syllables)

    def _delete(self, at: int, part: _Part) -> None:
        """A piece of a run takes the tsheg after it, or else the one before it."""
        cut = cell = part.first
        if (change := self._change(part)) is None and cell - 1 in self._cuts:
            change, cut = self._builder.spans.delete(self._token[cell], with_cut=True), cell - 1
        if change:
            change = max((self._page[cell], change[0]), self._deleted_to)[1], change[1], ""
            if self._write(at, part, "extra", safe=False, change=change):
                self._cuts.pop(cut, None)
                self._deleted_to = self._page[cell], change[1]

    def _write(self, at: int, part: _Part, kind: str, *, safe: bool, change: Change | None = None) -> bool:
        if (change := change or self._change(part)) is None:
            return False
        cell = part.first - (part.first == part.last and part.follows)
        slot, stage = 2 * self._token[cell], "witnesses" if self._by_witness[at] else "model"
        if len(self._rivals[cell]) > 1 and round(1 - self._confidence[at], 2) >= LEAST_CONFIDENCE:
            self._offer(cell)
        written = self._builder.fix(slot, change, kind, self._confidence[at], safe=safe, stage=stage)
        if written:
            self.settled[slot : 2 * self._token[max(part.last - 1, cell)] + 2] = True
        return written

    def _offer(self, cell: int) -> None:
        """Keep the likely readings that start at a cell as alternatives to whatever edit it gets."""
        found = ((self._confidence[at], self._parts(at)[1]) for at in self._rivals[cell])
        changes = ((sure, self._change(parts[0][0])) for sure, parts in found if len(parts) == 1)
        self._builder.readings[2 * self._token[cell]] = [(sure, change) for sure, change in changes if change]

    def _cite_next(self, first: int, last: int, before: str = "", after: str = "") -> None:
        """Set the evidence of the edits that are written next."""
        evidence = self._citations.at(first, last, before, after)
        self._builder.cite = lambda _: evidence

    def cite(self, slot: int) -> tuple[Evidence, ...]:
        """For a flag: what the witnesses read in a token, or in the two around a gap."""
        cell = bisect_right(self._token, slot // 2) - 1
        return self._citations.at(cell, min(cell + 1 + slot % 2, len(self._token))) if cell >= 0 else ()
