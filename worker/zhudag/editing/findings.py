"""All that a prediction says about each section: fixes, flags where no fix is likely enough, and an error count."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from zhudag.editing.fixes import Fixes
from zhudag.editing.sheet import Sheet
from zhudag.model.tispell import Prediction
from zhudag.release import Tuning
from zhudag.rules.repetition import first_repeat
from zhudag.rules.spelling import Verdict
from zhudag.text.alphabet import SHAD
from zhudag.text.sections import Section
from zhudag.text.view import Mask
from zhudag_events import Edit


@dataclass(frozen=True)
class Findings:
    edits: list[Edit]  # fixes before flags
    syllables: float
    errors: float  # expected


def findings(
    prediction: Prediction, sections: Sequence[Section], tunings: Sequence[Tuning], syllables: list[str]
) -> list[Findings]:
    pieces, view = prediction.pieces, prediction.pieces.view
    sheet = Sheet(view, sections, tunings)
    fixes = Fixes(sheet, prediction, syllables)
    illegal = (pieces.editable & (pieces.verdict >= Verdict.ILLEGAL)).cpu().numpy()
    _flag_doubts(sheet, fixes.doubt * ~fixes.settled, illegal & ~fixes.settled[::2])
    _flag_repetition(sheet)

    start, end = np.array([(section.start, section.end) for section in sections])[view.page].T
    own = (view.start >= start) & (view.start < end) & ~view.is_shad
    wrong = np.maximum.reduce([fixes.doubt[::2], fixes.cut, np.roll(fixes.cut, 1)]) + fixes.doubt[1::2]
    counts = (np.bincount(view.page, weights, len(sections)).tolist() for weights in (own, own * wrong))
    return list(map(Findings, sheet.edits, *counts))


def _flag_doubts(sheet: Sheet, doubt: NDArray[np.float64], illegal: Mask) -> None:
    pieces = sheet.pieces
    needed = np.array([tuning.thresholds.flagged for tuning in sheet.tunings])[sheet.view.page]
    for t in np.flatnonzero(illegal | (doubt[::2] >= needed)).tolist():
        span = pieces.start[t], pieces.end[t]
        if illegal[t]:
            sheet.flag(t, span, "illegal", "rules", doubt[2 * t])
        elif pieces.tokens[t] != SHAD:
            sheet.flag(t, span, "doubtful", "model", doubt[2 * t])
        elif pieces.texts[pieces.page[t]][span[0]] == SHAD:
            sheet.flag(t, span, "punctuation", "model", doubt[2 * t])
    for t in np.flatnonzero(doubt[1::2] >= needed).tolist():
        sheet.flag(t, (pieces.start[t + 1],) * 2, "missing", "model", doubt[2 * t + 1])


def _flag_repetition(sheet: Sheet) -> None:
    token = np.flatnonzero(~sheet.view.is_shad)
    for page in np.split(token, np.flatnonzero(np.diff(sheet.view.page[token])) + 1):
        if (repeat := first_repeat([sheet.pieces.tokens[t] for t in page.tolist()])) is not None:
            t = int(page[repeat])
            sheet.flag(t, (sheet.pieces.start[t],) * 2, "repetition", "rules", 0.5)
