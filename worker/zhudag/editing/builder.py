"""Where a batch's edits are written down: each under its section, in page offsets, with the tier that it earns."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from zhudag.editing.alternatives import Reading, alternatives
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
        self.readings: defaultdict[int, list[Reading]] = defaultdict(list)  # by slot, for its edit's alternatives

    def calibrate(
        self, claim: CalibrationTarget, token: Indices, probability: NDArray[np.float32]
    ) -> NDArray[np.float64]:
        calibrated = np.zeros(len(token))
        for tuning in {id(tuning): tuning for tuning in self.tunings}.values():
            at = np.array([other is tuning for other in self.tunings])[self.view.page[token]]
            calibrated[at] = tuning.calibrate(claim, probability[at], 0 if claim == "doubt" else self._lean[token[at]])
        return calibrated.round(2).clip(max=0.99)

    def fix(self, slot: int, change: Change, kind: str, confidence: float, *, safe: bool) -> bool:
        """False if it is too unlikely to suggest. Only a safe edit can be confident."""
        thresholds = self.tunings[self.spans.page[slot // 2]].thresholds
        if confidence < thresholds.suggested:
            return False
        tier: Tier = "confident" if safe and confidence >= thresholds.confident else "suggested"
        self.add(slot, change, kind, "model", confidence, tier)
        return True

    def flag(self, slot: int, span: tuple[int, int], kind: str, stage: str, confidence: float) -> None:
        self.add(slot, (*span, None), kind, stage, confidence, "flagged")

    def add(
        self, slot: int, change: tuple[int, int, str | None], kind: str, stage: str, confidence: float, tier: Tier
    ) -> None:
        """Token t is slot 2t, and the gap after it is slot 2t + 1."""
        (start, end, replacement), number = change, self.spans.page[slot // 2]
        section = self.sections[number]
        if section.start <= start < section.end:
            # A flag's confidence is that any other reading is right, and a fix leaves the rest to the others.
            room, readings = confidence if replacement is None else 1 - confidence, self.readings.get(slot)
            edit = Edit(
                start=start + section.shift,
                end=end + section.shift,
                original=section.text[start:end],
                replacement=replacement,
                kind=kind,
                stage=stage,
                confidence=confidence,
                tier=tier,
                alternatives=alternatives(section.text, change, room, readings) if readings else (),
            )
            self.edits[number].append(edit)
