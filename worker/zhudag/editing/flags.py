"""All that a prediction says about each section: fixes, flags where no fix is likely enough, and an error count."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from zhudag.editing.builder import EditBuilder
from zhudag.editing.error_rate import count
from zhudag.editing.fixes import Fixes
from zhudag.model.network import Prediction
from zhudag.releases.manifest import ProfileCalibration
from zhudag.rules.protection import Guard
from zhudag.rules.repetition import first_repeats
from zhudag.rules.spelling import Verdict
from zhudag.text.alphabet import SHAD
from zhudag.text.sections import Section
from zhudag.text.view import Indices, Mask
from zhudag_events import Edit


@dataclass(frozen=True)
class Findings:
    edits: list[Edit]  # fixes before flags
    syllables: float
    errors: float  # expected
    syllables_in_context: float
    errors_in_context: float


def findings(
    prediction: Prediction,
    sections: Sequence[Section],
    tunings: Sequence[ProfileCalibration],
    lean: NDArray[np.float64],
) -> list[Findings]:
    pieces = prediction.pieces
    builder = EditBuilder(pieces.view, sections, tunings, lean)
    fixes = Fixes(builder, prediction)
    illegal = (pieces.checked.verdict >= Verdict.ILLEGAL) & (pieces.checked.guard == Guard.NONE)
    _flag_doubts(builder, fixes.doubt * ~fixes.settled, illegal & ~fixes.settled[::2])
    _flag_repetition(builder, pieces.key.cpu().numpy())

    counts = count(pieces.view, sections, fixes.doubt, fixes.cut)
    return [Findings(edits, *counted) for edits, counted in zip(builder.edits, counts, strict=True)]


def _flag_doubts(builder: EditBuilder, doubt: NDArray[np.float64], illegal: Mask) -> None:
    pieces = builder.spans
    needed = np.array([tuning.thresholds.flagged for tuning in builder.tunings])[builder.view.page]
    for t in np.flatnonzero(illegal | (doubt[::2] >= needed)).tolist():
        span = pieces.start[t], pieces.end[t]
        if illegal[t]:
            builder.flag(t, span, "illegal", "rules", doubt[2 * t])
        elif pieces.tokens[t] != SHAD:
            builder.flag(t, span, "doubtful", "model", doubt[2 * t])
        elif pieces.texts[pieces.page[t]][span[0]] == SHAD:
            builder.flag(t, span, "punctuation", "model", doubt[2 * t])
    for t in np.flatnonzero(doubt[1::2] >= needed).tolist():
        builder.flag(t, (pieces.start[t + 1],) * 2, "missing", "model", doubt[2 * t + 1])


def _flag_repetition(builder: EditBuilder, keys: Indices) -> None:
    token = np.flatnonzero(~builder.view.is_shad)
    for t in token[first_repeats(keys[token], builder.view.page[token])].tolist():
        builder.flag(t, (builder.spans.start[t],) * 2, "repetition", "rules", 0.5)
