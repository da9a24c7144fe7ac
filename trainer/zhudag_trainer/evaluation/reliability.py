"""Calibration: is an edit of confidence 0.8 right four times in five?"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from zhudag_trainer.evaluation.judging import Verdict

BINS = 10


@dataclass(frozen=True)
class Bin:
    edits: int
    confidence: float  # the mean
    right: float  # the share


@dataclass(frozen=True)
class Reliability:
    ece: float | None  # from 0 to 1, as confidence is
    bins: list[Bin]


def bin_counts(verdicts: Iterable[Verdict]) -> Counter[str]:
    """Of the edits that have a replacement, in bins of equal width. The counts add up over pages."""
    counts: Counter[str] = Counter()
    for verdict in verdicts:
        if verdict.edit.replacement is not None:
            number = min(int(verdict.edit.confidence * BINS), BINS - 1)
            counts[f"edits {number}"] += 1
            counts[f"right {number}"] += verdict.right
            counts[f"millionths {number}"] += round(1e6 * verdict.edit.confidence)
    return counts


def reliability(counts: Counter[str]) -> Reliability:
    """Empty bins are left out."""
    bins = [
        Bin(
            edits=edits,
            confidence=round(counts[f"millionths {number}"] / 1e6 / edits, 4),
            right=round(counts[f"right {number}"] / edits, 4),
        )
        for number in range(BINS)
        if (edits := counts[f"edits {number}"])
    ]
    gaps = sum(each.edits * abs(each.confidence - each.right) for each in bins)
    return Reliability(ece=round(gaps / sum(each.edits for each in bins), 4) if bins else None, bins=bins)
