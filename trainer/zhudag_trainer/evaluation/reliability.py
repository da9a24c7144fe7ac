"""Calibration: is an edit of confidence 0.8 right four times in five?"""

from collections.abc import Iterable
from typing import TypedDict

from zhudag_trainer.evaluation.judging import Verdict

BINS = 10


class Bin(TypedDict):
    edits: int
    confidence: float  # the mean
    right: float  # the share


class Reliability(TypedDict):
    ece: float | None  # from 0 to 1, as confidence is
    bins: list[Bin]


def reliability(verdicts: Iterable[Verdict]) -> Reliability:
    """Of the edits that have a replacement, in bins of equal width. Empty bins are left out."""
    members: list[list[Verdict]] = [[] for _ in range(BINS)]
    for verdict in verdicts:
        if verdict.edit.replacement is not None:
            members[min(int(verdict.edit.confidence * BINS), BINS - 1)].append(verdict)
    bins = [
        Bin(
            edits=len(some),
            confidence=round(sum(verdict.edit.confidence for verdict in some) / len(some), 4),
            right=round(sum(verdict.right for verdict in some) / len(some), 4),
        )
        for some in members
        if some
    ]
    gaps = sum(each["edits"] * abs(each["confidence"] - each["right"]) for each in bins)
    return Reliability(ece=round(gaps / sum(map(len, members)), 4) if bins else None, bins=bins)
