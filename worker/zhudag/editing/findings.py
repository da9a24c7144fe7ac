"""Turns a prediction into edits: what each one claims, how sure it is, and which tier that earns."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from zhudag.editing.rewriting import Change, Pieces
from zhudag.model.encoder import Op
from zhudag.model.tispell import Prediction
from zhudag.release import Claim, Tuning
from zhudag.rules.repetition import first_repeat
from zhudag.rules.spelling import Verdict, verdict
from zhudag.text.alphabet import SHAD, TSHEG
from zhudag.text.sections import Section
from zhudag.text.view import Gap, Indices
from zhudag_events import Edit
from zhudag_events.edit import Tier

CLAIMS: dict[Op, Claim] = {
    Op.RESPELL: "respell",
    Op.SPLIT: "split",
    Op.JOIN: "join",
    Op.DELETE: "delete",
    Op.SWAP: "swap",
    Op.INSERT: "insert",
}
_KINDS = {
    Op.RESPELL: "spelling",
    Op.SPLIT: "tsheg",
    Op.JOIN: "tsheg",
    Op.DELETE: "extra",
    Op.SWAP: "swap",
    Op.INSERT: "missing",
}
# The print itself may lack a syllable, repeat it or misplace it. That is for an editor to rule on.
NEVER_CONFIDENT = {Op.DELETE, Op.SWAP, Op.INSERT}


class Findings:
    """`edits` holds each section's edits in page offsets, fixes before flags; they may still overlap."""

    def __init__(
        self, prediction: Prediction, sections: Sequence[Section], tunings: Sequence[Tuning], syllables: list[str]
    ) -> None:
        view, ranking = prediction.pieces.view, prediction.ranking
        self._view, self._sections, self._tunings, self._syllables = view, sections, tunings, syllables
        self._pieces = Pieces.of(view, [section.text for section in sections])
        self._verdict = prediction.pieces.verdict.cpu().numpy()
        self._needs_no_cut: set[int] = set()
        self.edits: list[list[Edit]] = [[] for _ in sections]

        slot, op, detail = (t.cpu().numpy() for t in (ranking.chosen.slot, ranking.chosen.op, ranking.chosen.detail))
        doubt = np.zeros(2 * len(view))
        doubt[slot] = self._calibrate("doubt", slot // 2, ranking.wrong.cpu().numpy())
        probability = ranking.probability.cpu().numpy()
        fixed = np.zeros(2 * len(view), bool)
        for kind, claim in CLAIMS.items():
            at = op == kind
            confidence = self._calibrate(claim, slot[at] // 2, probability[at])
            found = zip((slot[at] // 2).tolist(), detail[at].tolist(), confidence.tolist(), strict=True)
            fixed[slot[at]] = [self._fix(kind, *each) for each in found]
        cut = self._cut(prediction.boundary.cpu().numpy())
        self._flag(doubt * ~fixed, ~fixed[::2] & prediction.pieces.editable.cpu().numpy())

        own = (view.start >= self._by_token("start")) & (view.start < self._by_token("end")) & ~view.is_shad
        wrong = np.maximum.reduce([doubt[::2], cut, np.roll(cut, 1)]) + doubt[1::2]
        self.syllables = np.bincount(view.page, own, len(sections))
        self.errors = np.bincount(view.page, own * wrong, len(sections))  # expected

    def _by_token(self, field: str) -> Indices:
        values: Indices = np.array([getattr(section, field) for section in self._sections])[self._view.page]
        return values

    def _calibrate(self, claim: Claim, token: Indices, probability: NDArray[np.float32]) -> NDArray[np.float64]:
        calibrated = np.zeros(len(token))
        for tuning in {id(tuning): tuning for tuning in self._tunings}.values():
            at = np.array([other is tuning for other in self._tunings])[self._view.page[token]]
            calibrated[at] = tuning.calibrate(claim, probability[at])
        return calibrated.round(2).clip(max=0.99)

    def _fix(self, op: Op, t: int, detail: int, confidence: float) -> bool:
        """Whether the slot is settled, and needs no flag."""
        pieces = self._pieces
        if op == Op.JOIN and pieces.gap[t] == Gap.CUT:
            self._needs_no_cut.add(t)
            return True
        written = self._syllables[detail] if op in (Op.RESPELL, Op.INSERT) else ""
        if written == SHAD:
            return op == Op.INSERT  # a lost shad helps in reading the rest, but punctuation is not ours to add
        change: Change | None
        match op:
            case Op.RESPELL:
                change = pieces.respell(t, written)
            case Op.SPLIT:
                change = int(self._view.origin[detail]), int(self._view.origin[detail]), TSHEG
            case Op.JOIN:
                change = pieces.join(t)
            case Op.SWAP:
                change = pieces.swap(t)
            case Op.DELETE:
                change = pieces.delete(t)
            case _:
                change = pieces.insert(t, written)
        # Nor is it for the model alone to bring in an old or Sanskrit spelling, or to remove what may be one.
        safe = op not in NEVER_CONFIDENT and self._verdict[t] != Verdict.FOREIGN_STACK
        safe = safe and not (written and verdict(written) != Verdict.LEGAL)
        if change is None or not self._propose(t, change, _KINDS[op], confidence, safe):
            return False
        if op == Op.DELETE:
            self._needs_no_cut.add(t if pieces.gap[t] == Gap.CUT else t - 1)
        return True

    def _cut(self, boundary: NDArray[np.float32]) -> NDArray[np.float64]:
        """Propose the cutter's tshegs, and return the confidence in the one after each token."""
        confidence = np.zeros(len(boundary))
        token = np.setdiff1d(np.flatnonzero(self._view.gap == Gap.CUT), np.fromiter(self._needs_no_cut, np.int64))
        confidence[token] = self._calibrate("cut", token, boundary[token])
        foreign = self._verdict == Verdict.FOREIGN_STACK
        safe = ~(foreign[token] | foreign[token + 1])
        for t, sure, is_safe in zip(token.tolist(), confidence[token].tolist(), safe.tolist(), strict=True):
            at = self._pieces.start[t + 1]
            self._propose(t, (at, at, TSHEG), "tsheg", sure, is_safe)
        return confidence

    def _propose(self, t: int, change: Change, kind: str, confidence: float, safe: bool) -> bool:
        thresholds = self._tunings[self._pieces.page[t]].thresholds
        if confidence < thresholds.suggested:
            return False
        tier: Tier = "confident" if safe and confidence >= thresholds.confident else "suggested"
        self._add(t, *change, kind, "model", confidence, tier)
        return True

    def _flag(self, doubt: NDArray[np.float64], open_to_flags: NDArray[np.bool_]) -> None:
        view, pieces = self._view, self._pieces
        illegal = open_to_flags & (self._verdict == Verdict.ILLEGAL)
        needed = np.array([tuning.thresholds.flagged for tuning in self._tunings])[view.page]
        for t in np.flatnonzero(illegal | (doubt[::2] >= needed)).tolist():
            start, end = pieces.start[t], pieces.end[t]
            if illegal[t]:
                self._add(t, start, end, None, "illegal", "rules", doubt[2 * t], "flagged")
            elif pieces.tokens[t] != SHAD:
                self._add(t, start, end, None, "doubtful", "model", doubt[2 * t], "flagged")
            elif pieces.texts[pieces.page[t]][start] == SHAD:
                self._add(t, start, end, None, "punctuation", "model", doubt[2 * t], "flagged")
        for t in np.flatnonzero(doubt[1::2] >= needed).tolist():
            self._add(
                t, pieces.start[t + 1], pieces.start[t + 1], None, "missing", "model", doubt[2 * t + 1], "flagged"
            )

        token = np.flatnonzero(~view.is_shad)
        for page in np.split(token, np.flatnonzero(np.diff(view.page[token])) + 1):
            if (repeat := first_repeat([pieces.tokens[t] for t in page.tolist()])) is not None:
                t = int(page[repeat])
                self._add(t, pieces.start[t], pieces.start[t], None, "repetition", "rules", 0.5, "flagged")

    def _add(
        self,
        t: int,
        start: int,
        end: int,
        replacement: str | None,
        kind: str,
        stage: str,
        confidence: float,
        tier: Tier,
    ) -> None:
        page = self._pieces.page[t]
        section = self._sections[page]
        if section.start <= start < section.end:
            edit = Edit(
                start=start + section.shift,
                end=end + section.shift,
                original=section.text[start:end],
                replacement=replacement,
                kind=kind,
                stage=stage,
                confidence=confidence,
                tier=tier,
            )
            self.edits[page].append(edit)
