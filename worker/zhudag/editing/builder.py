"""Where a batch's edits are written down: each under its section, in page offsets, with the tier that it earns."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from zhudag.editing.spans import Change, TokenSpans
from zhudag.releases.manifest import CalibrationTarget, ProfileCalibration
from zhudag.text.sections import Section
from zhudag.text.view import Indices, View
from zhudag_events import Edit
from zhudag_events.edit import Tier


class EditBuilder:
    """`view` is of `sections`, each of which has a tuning. The edits may still overlap.

    `lean` [T] is added to the log-odds of each token's fixes.
    """

    def __init__(
        self, view: View, sections: Sequence[Section], tunings: Sequence[ProfileCalibration], lean: NDArray[np.float64]
    ) -> None:
        self.view, self.sections, self.tunings, self._lean = view, sections, tunings, lean
        self.spans = TokenSpans.of(view, [section.text for section in sections])
        self.edits: list[list[Edit]] = [[] for _ in sections]

    def calibrate(
        self, claim: CalibrationTarget, token: Indices, probability: NDArray[np.float32]
    ) -> NDArray[np.float64]:
        calibrated = np.zeros(len(token))
        for tuning in {id(tuning): tuning for tuning in self.tunings}.values():
            at = np.array([other is tuning for other in self.tunings])[self.view.page[token]]
            calibrated[at] = tuning.calibrate(claim, probability[at], 0 if claim == "doubt" else self._lean[token[at]])
        return calibrated.round(2).clip(max=0.99)

    def fix(self, t: int, change: Change, kind: str, confidence: float, *, safe: bool) -> bool:
        """False if it is too unlikely to suggest. Only a safe edit can be confident."""
        thresholds = self.tunings[self.spans.page[t]].thresholds
        if confidence < thresholds.suggested:
            return False
        tier: Tier = "confident" if safe and confidence >= thresholds.confident else "suggested"
        self._add(t, change, kind, "model", confidence, tier)
        return True

    def flag(self, t: int, span: tuple[int, int], kind: str, stage: str, confidence: float) -> None:
        self._add(t, (*span, None), kind, stage, confidence, "flagged")

    def _add(
        self, t: int, change: tuple[int, int, str | None], kind: str, stage: str, confidence: float, tier: Tier
    ) -> None:
        start, end, replacement = change
        section = self.sections[self.spans.page[t]]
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
            self.edits[self.spans.page[t]].append(edit)
