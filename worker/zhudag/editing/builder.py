"""Where a batch's edits are written down: each under its section, in page offsets, with the tier that it earns."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from zhudag.editing.alternatives import Reading, alternatives
from zhudag.editing.spans import Change, TokenSpans
from zhudag.releases.manifest import CalibrationTarget, ProfileCalibration
from zhudag.text.sections import Section
from zhudag.text.view import Indices, View
from zhudag_events import Edit
from zhudag_events.edit import Evidence, Tier


class EditBuilder:
    """`view` is of `sections`, each of which has a calibration. The edits may still overlap.

    `bias` [T] is added to the log-odds of each token's fixes.
    """

    def __init__(
        self,
        view: View,
        sections: Sequence[Section],
        calibrations: Sequence[ProfileCalibration],
        bias: NDArray[np.float64],
    ) -> None:
        self.view, self.sections, self.calibrations, self._bias = view, sections, calibrations, bias
        self.spans = TokenSpans.of(view, [section.text for section in sections])
        self.edits: list[list[Edit]] = [[] for _ in sections]
        self.readings: defaultdict[int, list[Reading]] = defaultdict(list)  # by slot, for its edit's alternatives
        self.left_alone = np.zeros(len(view), bool)  # the tokens on whose slots nothing is written
        self.cite: Callable[[int], tuple[Evidence, ...]] = lambda slot: ()  # what witnesses read at a slot

    def calibrate(
        self, target: CalibrationTarget, token: Indices, probability: NDArray[np.float32]
    ) -> NDArray[np.float64]:
        calibrated = np.zeros(len(token))
        for calibration in {id(calibration): calibration for calibration in self.calibrations}.values():
            at = np.array([other is calibration for other in self.calibrations])[self.view.page[token]]
            bias = 0 if target == "doubt" else self._bias[token[at]]
            calibrated[at] = calibration.calibrate(target, probability[at], bias)
        return calibrated.round(2).clip(max=0.99)

    def fix(self, slot: int, change: Change, kind: str, confidence: float, *, safe: bool, stage: str = "model") -> bool:
        """False if it is too unlikely to suggest. Only a safe edit can be confident."""
        thresholds = self.calibrations[self.spans.page[slot // 2]].thresholds
        if confidence < thresholds.suggested:
            return False
        tier: Tier = "confident" if safe and confidence >= thresholds.confident else "suggested"
        self.add(slot, change, kind, stage, confidence, tier)
        return True

    def flag(self, slot: int, span: tuple[int, int], kind: str, stage: str, confidence: float) -> None:
        self.add(slot, (*span, None), kind, stage, confidence, "flagged")

    def add(
        self, slot: int, change: tuple[int, int, str | None], kind: str, stage: str, confidence: float, tier: Tier
    ) -> None:
        """Token t is slot 2t, and the gap after it is slot 2t + 1."""
        (start, _, replacement), number = change, self.spans.page[slot // 2]
        section = self.sections[number]
        if section.start <= start < section.end and not self.left_alone[slot // 2]:
            # A flag's confidence is that any other reading is right, and a fix leaves the rest to the others.
            room, readings = confidence if replacement is None else 1 - confidence, self.readings.get(slot)
            others = alternatives(section.text, change, room, readings) if readings else ()
            about = {"kind": kind, "stage": stage, "confidence": confidence, "tier": tier}
            edit = Edit.of(section.text, change, section.shift, **about, alternatives=others, evidence=self.cite(slot))
            self.edits[number].append(edit)


def merge(edits: Iterable[Edit], size: int) -> tuple[Edit, ...]:
    """One sorted list. Where edits overlap, the earlier in `edits` stays. `size` is the page's length."""
    taken = bytearray(2 * size + 1)  # character c is cell 2c + 1, and the place before it is cell 2c
    kept = []
    for edit in edits:
        if edit.start == edit.end:
            free = taken[2 * edit.start] != 1
            taken[2 * edit.start] = taken[2 * edit.start] or 2  # more may be inserted here, but nothing spans it
        else:
            first, last = 2 * edit.start + 1, 2 * edit.end
            free = edit.end <= size and not any(taken[first:last])
            if free:
                taken[first:last] = b"\1" * (last - first)
        if free:
            kept.append(edit)
    # A syllable supplied where a tsheg was also lost goes after that tsheg.
    return tuple(sorted(kept, key=lambda edit: (edit.start, edit.end, edit.kind != "tsheg")))
