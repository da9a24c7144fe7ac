"""Fits how far to trust each OCR engine's confidences on half of its pages, and tries that on the other half."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from zhudag.editing.ocr_confidence import engine_confidences, engine_name
from zhudag.errors import ZhudagError
from zhudag.releases.manifest import ConfidenceFit, Manifest, ProfileCalibration, log_odds
from zhudag_events import apply
from zhudag_trainer.calibration.platt import regress
from zhudag_trainer.calibration.profiles import corrected
from zhudag_trainer.config import DataSource, Policy
from zhudag_trainer.evaluation.edit_distance import PageScorer
from zhudag_trainer.evaluation.edit_scoring import ScoredEdits
from zhudag_trainer.evaluation.metrics import intervals, on_clean_side, rates
from zhudag_trainer.pairs import Imported, Pair
from zhudag_trainer.pairs.splits import halve
from zhudag_trainer.training.setup import TrainingModel

_FEWEST_PAIRS = 20
_UNLIKELY = 0.05  # edits down to this confidence are fitted on, as a doubt of the engine's may lift them
_PRIOR = 2  # pulls towards ignoring the confidences
_SHOWN = ("ser_cut", "harmful", "false_alarms_per_10k")


@dataclass(frozen=True)
class HeldOutResult:
    """Each figure is of confident edits on the held-out pages."""

    trust: ConfidenceFit
    pages: int
    without: dict[str, float]
    flat: dict[str, float]  # with the best shift that is the same everywhere, which needs no confidences
    swayed: dict[str, float]
    gain: tuple[float, float]  # the 95% interval of `swayed` less `without`, in points of ser_cut
    kept: bool

    def __str__(self) -> str:
        changes = ", ".join(f"{name} {self.without[name]:g} to {self.swayed[name]:g}" for name in _SHOWN)
        return (
            f"on {self.pages:,} held-out pages: {changes}. The gain is {self.gain[0]:g} to {self.gain[1]:g} points;"
            f" a flat shift gives ser_cut {self.flat['ser_cut']:g}. They are {'used' if self.kept else 'ignored'}."
        )


def by_engine(sources: Mapping[DataSource, Imported]) -> dict[str, list[Pair]]:
    grouped = defaultdict(list)
    for source, imported in sources.items():
        usable = [pair for pair in imported.pairs if pair.confidences and engine_name(pair.engine)]
        if max(Counter(engine_name(pair.engine) for pair in usable).values(), default=0) < _FEWEST_PAIRS:
            raise ZhudagError(
                f"{source.path} has under {_FEWEST_PAIRS} pairs of one `engine` with `confidences`. See docs/pairs.md."
            )
        for pair in usable:
            grouped[engine_name(pair.engine)].append(pair)
    return {name: group for name, group in grouped.items() if len(group) >= _FEWEST_PAIRS}


def try_engine(
    trainee: TrainingModel, profile: ProfileCalibration, policy: Policy, engine: str, pairs: Sequence[Pair]
) -> HeldOutResult:
    fitted_on, held_out = halve(pairs)
    trust, shift = _fit(trainee, profile, fitted_on)
    counts = [
        _count(trainee, Manifest(version="training", profiles={"ocr": profile}, confidences=trusted), held_out)
        for trusted in ({}, {engine: ConfidenceFit(unsure=shift, sure=shift)}, {engine: trust})
    ]
    without, flat, swayed = ({name: rates(sum(pages, Counter()))[name] or 0.0 for name in _SHOWN} for pages in counts)
    differences = [
        Counter(
            syllable_errors_in=old["syllable_errors_in"],
            syllable_errors=old["syllable_errors_in"] - old["syllable_errors"] + new["syllable_errors"],
        )
        for old, new in zip(counts[0], counts[2], strict=True)
    ]
    gain = intervals(differences, 0).get("ser_cut", (0, 0))
    helps = trust.unsure > trust.sure and gain[0] > 0 and swayed["ser_cut"] > flat["ser_cut"]
    safe = swayed["harmful"] <= policy.harmful and swayed["false_alarms_per_10k"] <= policy.false_alarms
    return HeldOutResult(trust, len(held_out), without, flat, swayed, gain, helps and safe)


def _fit(trainee: TrainingModel, profile: ProfileCalibration, pairs: Sequence[Pair]) -> tuple[ConfidenceFit, float]:
    """Logistic regression of an edit's being right, on top of its calibrated log-odds; then with a constant alone."""
    eager = profile.model_copy(update={"thresholds": profile.thresholds.model_copy(update={"suggested": _UNLIKELY})})
    rows: list[tuple[float, float, bool]] = []
    for pair, event, _ in corrected(trainee, Manifest(version="training", profiles={"ocr": eager}), pairs):
        scores = ScoredEdits(pair.noisy, pair.clean, event).scores
        fixes = [each for each in scores if each.edit.stage == "model" and each.edit.tier != "flagged"]
        sure = engine_confidences(pair.page(pair.noisy), np.array([each.edit.start for each in fixes], np.int64))
        rows += [(each.edit.confidence, at, each.right) for each, at in zip(fixes, sure, strict=True) if at >= 0]
    confidence, sure, right = np.array(rows, float).reshape(-1, 3).T
    odds, ones = log_odds(confidence.astype(np.float32)), np.ones_like(sure)
    ends = regress(np.stack([1 - sure, sure], 1), right, ones, np.zeros(2), _PRIOR, odds)
    (shift,) = regress(ones[:, None], right, ones, np.zeros(1), _PRIOR, odds)
    return ConfidenceFit(unsure=ends[0], sure=ends[1]), shift


def _count(trainee: TrainingModel, manifest: Manifest, pairs: Sequence[Pair]) -> list[Counter[str]]:
    return [
        PageScorer(pair.noisy, pair.clean).measure(apply(pair.noisy, event))
        + on_clean_side(PageScorer(pair.clean, pair.clean).measure(apply(pair.clean, clean_event)))
        for pair, event, clean_event in corrected(trainee, manifest, pairs)
    ]
