"""All that a prediction says about each section: fixes, flags where no fix is likely enough, and an error count."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from zhudag.editing.builder import EditBuilder
from zhudag.editing.error_rate import count
from zhudag.editing.fixes import Fixes
from zhudag.model.network import Prediction
from zhudag.releases.manifest import ProfileCalibration
from zhudag.rules.particles import wrong_particles
from zhudag.rules.protection import Guard
from zhudag.rules.repetition import first_repeats
from zhudag.rules.spelling import Verdict
from zhudag.text.alphabet import SHAD
from zhudag.text.sections import Section
from zhudag.text.view import Gap, Indices, Mask, View
from zhudag_events import Edit

# Under these, at most one flag in five marks an error. An illegal syllable that the model trusts is a name or a loan.
_LEAST_DOUBT, _LEAST_IF_ILLEGAL = 0.3, 0.1
_SOUND_SHARE = 0.05  # of wrong syllables
_TELLS_NOTHING = {SHAD, "པ", "བ", "པའི", "བའི", "པར", "བར", "དང", "ལ", "ནི", "དུ", "ན", "དེ", "ཀྱི", "གི", "གྱི", "མ", "མི"}


@dataclass(frozen=True)
class Findings:
    edits: list[Edit]  # fixes before flags
    syllables: float
    errors: float  # expected
    syllables_in_context: float
    errors_in_context: float


class Revision(Protocol):
    """A later stage's decision on some of the tokens, which takes the place of the ranker's."""

    def tokens(self, view: View) -> Mask:
        """[T] those that it decides."""

    def write(self, builder: EditBuilder, doubt: NDArray[np.float64], settled: Mask) -> None:
        """Add its fixes, and put its own values for their slots into `doubt` and `settled` [2T]."""


def findings(
    prediction: Prediction,
    sections: Sequence[Section],
    calibrations: Sequence[ProfileCalibration],
    bias: NDArray[np.float64],
    revision: Revision | None = None,
) -> list[Findings]:
    pieces = prediction.pieces
    builder = EditBuilder(pieces.view, sections, calibrations, bias)
    builder.left_alone[:] = revision.tokens(pieces.view) if revision else False
    fixes = Fixes(builder, prediction)
    counts = count(pieces.view, sections, fixes.doubt, fixes.cut)
    if revision:
        builder.left_alone[:] = False
        revision.write(builder, fixes.doubt, fixes.settled)
    _mend_particles(builder, fixes, prediction)
    illegal = (pieces.checked.verdict >= Verdict.ILLEGAL) & (pieces.checked.guard == Guard.NONE)
    is_sound = [errors <= _SOUND_SHARE * syllables + 2 for syllables, errors, *_ in counts]
    _flag_doubts(builder, fixes.doubt * ~fixes.settled, illegal, is_sound)
    _flag_repetition(builder, pieces.key.cpu().numpy())
    return [Findings(edits, *counted) for edits, counted in zip(builder.edits, counts, strict=True)]


def _flag_threshold(calibration: ProfileCalibration) -> float:
    return max(calibration.thresholds.flagged, _LEAST_DOUBT)


def _mend_particles(builder: EditBuilder, fixes: Fixes, prediction: Prediction) -> None:
    """Where the model has changed neither syllable. In OCR the print is more often at fault, so it gets a flag."""
    pages = prediction.encoding.input.pages.pages
    for t, form, confidence in wrong_particles(prediction.pieces.checked):
        if fixes.settled[2 * t - 2 : 2 * t + 1].any():
            continue
        change = builder.spans.respell(t, form)
        page = builder.spans.page[t]
        host_is_flagged = fixes.doubt[2 * t - 2] >= _flag_threshold(builder.calibrations[page])
        if pages[page].source != "ocr":
            builder.add(2 * t, change, "particle", "rules", confidence, "suggested")
            fixes.settled[2 * t - 2 : 2 * t + 1] = True
        elif confidence >= _LEAST_DOUBT and not host_is_flagged:
            builder.readings[2 * t].append((_LEAST_DOUBT, change))
            builder.flag(2 * t, change[:2], "particle", "rules", max(fixes.doubt[2 * t], _LEAST_DOUBT))
            fixes.settled[2 * t - 1 : 2 * t + 2] = True


def _flag_doubts(builder: EditBuilder, doubt: NDArray[np.float64], illegal: Mask, is_sound: Sequence[bool]) -> None:
    """`doubt` is [2T]. The worst come first, and a syllable as it is written gets one flag, on it or beside it."""
    view, spans = builder.view, builder.spans
    thresholds = np.array([_flag_threshold(each) for each in builder.calibrations])
    needed = thresholds[view.page].repeat(2)
    needed[::2][illegal] = _LEAST_IF_ILLEGAL
    syllable, flagged = np.cumsum(np.roll(view.gap, 1) != Gap.CUT).tolist(), set[int]()
    slots, phrases = np.flatnonzero(doubt >= needed), _Phrases(view, illegal)
    for slot in slots[np.argsort(-doubt[slots], kind="stable")].tolist():
        t, is_gap = divmod(slot, 2)
        own = set(syllable[t : t + 1 + is_gap])
        if own & flagged or (is_sound[spans.page[t]] and phrases.repeats(t, is_gap=bool(is_gap))):
            continue
        flagged |= own
        span = (spans.start[t + 1],) * 2 if is_gap else (spans.start[t], spans.end[t])
        if is_gap:
            builder.flag(slot, span, "missing", "model", doubt[slot])
        elif illegal[t]:
            builder.flag(slot, span, "illegal", "rules", doubt[slot])
        elif spans.tokens[t] != SHAD:
            builder.flag(slot, span, "doubtful", "model", doubt[slot])
        elif spans.texts[spans.page[t]][span[0]] == SHAD:
            builder.flag(slot, span, "punctuation", "model", doubt[slot])


class _Phrases:
    """A slip seldom recurs, but a name does. That tells them apart unless the page is noisy, as misreadings recur."""

    def __init__(self, view: View, illegal: Mask) -> None:
        self._view, self._illegal, self._texts = view, illegal, dict[int, str]()

    def repeats(self, t: int, *, is_gap: bool) -> bool:
        """Whether its section also has the token elsewhere: beside the same syllable, or at all if it is illegal."""
        tokens, page = self._view.tokens, self._view.page
        if page[t] not in self._texts:
            first, last = np.searchsorted(page, [page[t], page[t] + 1])
            self._texts[page[t]] = "".join(f"<{token}>" for token in tokens[first:last])
        partners = [t + 1] if is_gap else [t] if self._illegal[t] else [t - 1, t + 1]
        return any(
            self._texts[page[t]].count("".join(f"<{each}>" for each in tokens[min(t, other) : max(t, other) + 1])) > 1
            for other in partners
            if 0 <= other < len(tokens) and tokens[other] not in _TELLS_NOTHING
        )


def _flag_repetition(builder: EditBuilder, keys: Indices) -> None:
    token = np.flatnonzero(~builder.view.is_shad)
    for t in token[first_repeats(keys[token], builder.view.page[token])].tolist():
        builder.flag(2 * t, (builder.spans.start[t],) * 2, "repetition", "rules", 0.5)
