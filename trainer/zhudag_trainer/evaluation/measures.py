"""Every rate, defined once over counts that add up over pages, and its bootstrap interval."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 1000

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
