"""Every rate, defined once over counts that add up over pages; intervals; calibration; and a release's figures."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from zhudag_events import EditEvent, Figures, apply
from zhudag_trainer.evaluation.edit_distance import PageScorer
from zhudag_trainer.evaluation.edit_scoring import EditScore, ScoredEdits
from zhudag_trainer.pairs import Pair

RESAMPLES = 1000  # of the bootstrap
BINS = 10  # of confidence

Numbers = NDArray[np.float64]
Rates = dict[str, float | None]  # None where there is nothing to divide by
Intervals = dict[str, tuple[float, float]]


def _formulas(counts: Mapping[str, Numbers]) -> dict[str, Numbers]:
    """Percentages, unless the name says otherwise. The `clean_` counts are of correcting the proofread side."""
    n = defaultdict(lambda: np.zeros(1), counts)

    def share(part: Numbers, whole: Numbers) -> Numbers:
        return 100 * part / np.where(whole > 0, whole, np.nan)

    found = {
        "ser": share(n["syllable_errors"], n["syllables"]),
        "ser_cut": share(n["syllable_errors_in"] - n["syllable_errors"], n["syllable_errors_in"]),
        "cer": share(n["character_errors"], n["characters"]),
        "cer_cut": share(n["character_errors_in"] - n["character_errors"], n["character_errors_in"]),
        "cer_bdrc": share(n["page_cer_millionths"] / 1e6, n["pages"]),
        "helpful": share(n["helpful"], n["changes"]),
        "harmful": share(n["harmful"], n["changes"]),
        "pages_worse": share(n["pages_worse"], n["pages"]),
        "false_alarms_per_10k": share(100 * n["clean_changes"], n["clean_syllables"]),
        "clean_marks_per_10k": share(100 * n["clean_marks"], n["clean_syllables"]),
        "clean_cer": share(n["clean_character_errors"], n["clean_characters"]),
        "mean_confidence": share(n["confidence_millionths"] / 1e6, n["marks"]),
    }
    for task, good, made, met in (
        ("detection", "marks_at_errors", "marks", "errors_detected"),
        ("correction", "edits_right", "edits", "errors_fixed"),
    ):
        precision, recall = share(n[good], n[made]), share(n[met], n["errors"])
        found |= {f"{task}_precision": precision, f"{task}_recall": recall}
        for name, weight in (("f1", 1), ("f0.5", 0.25)):
            score = (1 + weight) * precision * recall / np.maximum(weight * precision + recall, 1e-12)
            found[f"{task}_{name}"] = np.where(recall == 0, 0, score)
    return found


def on_clean_side(counts: Counter[str]) -> Counter[str]:
    return Counter({f"clean_{name}": number for name, number in counts.items()})


def rates(counts: Counter[str]) -> Rates:
    found = _formulas({name: np.array([number], float) for name, number in counts.items()})
    return {name: None if np.isnan(rate[0]) else round(float(rate[0]), 2) for name, rate in found.items()}


def intervals(pages: Sequence[Counter[str]], seed: int) -> Intervals:
    """The middle 95% of each rate when pages are drawn with replacement. One page has no interval."""
    if len(pages) < 2:
        return {}
    names = sorted(set[str]().union(*pages))
    table = np.array([[page[name] for name in names] for page in pages], float)
    random = np.random.default_rng(seed)
    draws = (np.bincount(random.integers(len(pages), size=len(pages)), minlength=len(pages)) for _ in range(RESAMPLES))
    sums = np.array([times @ table for times in draws])
    found = {}
    for name, rate in _formulas(dict(zip(names, sums.T, strict=True))).items():
        if not np.isnan(rate).all():
            low, high = np.nanpercentile(rate, [2.5, 97.5])
            found[name] = round(float(low), 2), round(float(high), 2)
    return found


@dataclass(frozen=True)
class Bin:
    edits: int
    confidence: float  # the mean
    right: float  # the share


@dataclass(frozen=True)
class Reliability:
    ece: float | None  # from 0 to 1, as confidence is
    bins: list[Bin]


def bin_counts(scores: Iterable[EditScore]) -> Counter[str]:
    """Of the edits that have a replacement, in bins of equal width. The counts add up over pages."""
    counts: Counter[str] = Counter()
    for score in scores:
        if score.edit.replacement is not None:
            number = min(int(score.edit.confidence * BINS), BINS - 1)
            counts[f"edits {number}"] += 1
            counts[f"right {number}"] += score.right
            counts[f"millionths {number}"] += round(1e6 * score.edit.confidence)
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


def figures(
    test_set: str, pairs: Sequence[Pair], events: Sequence[EditEvent], clean_events: Sequence[EditEvent]
) -> Figures:
    """`events` are for the pairs' noisy sides, and `clean_events` for their proofread sides.

    The metrics are percentages, but for `false_alarms_per_10k` and `ece` (0 to 1). A share of nothing is 0.
    """
    nothing, confident, suggested, clean, bins = (Counter[str]() for _ in range(5))
    for pair, event, clean_event in zip(pairs, events, clean_events, strict=True):
        scorer = PageScorer(pair.noisy, pair.clean)
        nothing.update(scorer.measure(pair.noisy))
        confident.update(scorer.measure(apply(pair.noisy, event)))
        suggested.update(scorer.measure(apply(pair.noisy, event, "suggested")))
        clean.update(PageScorer(pair.clean, pair.clean).measure(apply(pair.clean, clean_event)))
        bins.update(bin_counts(ScoredEdits(pair.noisy, pair.clean, event).scores))
    confident.update(on_clean_side(clean))
    default, wider = rates(confident), rates(suggested)
    metrics = {
        "ser_in": rates(nothing)["ser"],
        **{name: default[name] for name in ("ser_cut", "cer_cut", "harmful", "false_alarms_per_10k")},
        **{f"{name}_suggested": wider[name] for name in ("ser_cut", "harmful")},
        "ece": reliability(bins).ece,
    }
    known = {name: value or 0.0 for name, value in metrics.items()}
    return Figures(test_set=test_set, pages=len(pairs), syllables=nothing["syllables"], metrics=known)
