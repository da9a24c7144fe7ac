"""Fits a profile's calibration and its confident threshold to the validation pages."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from zhudag.editing.fixes import NEVER_CONFIDENT, TARGETS
from zhudag.model.candidates import Op
from zhudag.model.hashing import SHAD_KEY
from zhudag.model.network import Prediction
from zhudag.releases.manifest import CalibrationTarget, ProfileCalibration, Thresholds, log_odds
from zhudag.text.view import Gap
from zhudag_trainer.config import Policy
from zhudag_trainer.data.labels import Labels
from zhudag_trainer.data.sampler import size
from zhudag_trainer.evaluation.metrics import Numbers
from zhudag_trainer.pairs import Pair
from zhudag_trainer.training.setup import TrainingModel

_PRIOR = 20  # pulls a target with few examples towards the model's own probability
_SAFE_OPS = [op for op in TARGETS if op not in NEVER_CONFIDENT]
_MAY_BE_CONFIDENT: list[CalibrationTarget] = ["cut", *(TARGETS[op] for op in _SAFE_OPS)]


@dataclass(frozen=True)
class ClaimOutcomes:
    """Of one calibration target on one set of pages."""

    probability: NDArray[np.float32]
    right: NDArray[np.bool_]
    harmful: NDArray[np.bool_]  # it would change what was right


_ByTarget = dict[CalibrationTarget, ClaimOutcomes]


def calibrate_profile(trainee: TrainingModel, sets: Sequence[Sequence[Pair]], policy: Policy) -> ProfileCalibration:
    noisy = [_outcomes(trainee, pairs) for pairs in sets]
    clean = [_outcomes(trainee, [pair.model_copy(update={"noisy": pair.clean}) for pair in pairs]) for pairs in sets]
    return fit_profile(noisy, clean, [sum(map(size, pairs)) for pairs in sets], policy)


def fit_profile(
    noisy: Sequence[_ByTarget], clean: Sequence[_ByTarget], sizes: Sequence[int], policy: Policy
) -> ProfileCalibration:
    """For each set of pages: the outcomes on its two sides, and its size in syllables.

    Each set counts equally in the calibration, and the policy must hold on every one.
    """
    scaling = {target: _platt([found[target] for found in noisy]) for target in noisy[0]} if noisy else {}
    fitted = ProfileCalibration(calibration=scaling)

    def count(outcomes: _ByTarget, threshold: float) -> tuple[int, int]:
        made = {name: fitted.calibrate(name, outcomes[name].probability) >= threshold for name in _MAY_BE_CONFIDENT}
        return sum(at.sum() for at in made.values()), sum(outcomes[name].harmful[at].sum() for name, at in made.items())

    def holds(threshold: float) -> bool:
        for syllables, on_noisy, on_clean in zip(sizes, noisy, clean, strict=True):
            edits, harmful = count(on_noisy, threshold)
            alarms, _ = count(on_clean, threshold)
            if 100 * harmful > policy.harmful * edits or 10_000 * alarms > policy.false_alarms * syllables:
                return False
        return bool(noisy)

    # No confidence exceeds 0.99, so a profile that was not measured, or never meets the policy, has no confident edits.
    confident = next((t / 100 for t in range(round(policy.confident * 100), 100) if holds(t / 100)), 1)
    thresholds = Thresholds(confident=confident, suggested=policy.suggested, flagged=policy.flagged)
    return fitted.model_copy(update={"thresholds": thresholds})


def _outcomes(trainee: TrainingModel, pairs: Sequence[Pair]) -> _ByTarget:
    columns = defaultdict(list)
    for fold, batch in trainee.batches(pairs):
        for target, found in _predictions(*trainee.attempt(fold, batch)).items():
            columns[target].append(found)
    return {
        target: ClaimOutcomes(*(torch.cat(column).cpu().numpy() for column in zip(*found, strict=True)))
        for target, found in columns.items()
    }


def _predictions(prediction: Prediction, labels: Labels) -> dict[CalibrationTarget, list[torch.Tensor]]:
    ranking, pieces = prediction.ranking, prediction.pieces
    chosen, token = ranking.chosen, ranking.chosen.slot // 2
    was_right = torch.where(chosen.slot % 2 == 0, labels.op[token] == Op.KEEP, ~labels.lacks[token])
    right = labels.allow(chosen)
    is_cut = pieces.gap == Gap.CUT
    undoes_cut = (chosen.op == Op.JOIN) & is_cut[token]
    is_cut[token[undoes_cut]] = False
    about_shad = (chosen.keys[:, 0] == SHAD_KEY) | (chosen.slot % 2 == 0) & (pieces.key[token] == SHAD_KEY)
    counted, columns = ~undoes_cut & ~about_shad, (ranking.probability, right, was_right)
    by_target = {name: [column[counted & (chosen.op == op)] for column in columns] for op, name in TARGETS.items()}
    by_target["cut"] = [column[is_cut] for column in (prediction.boundary, labels.boundary, ~labels.boundary)]
    by_target["doubt"] = [ranking.wrong, ~was_right, was_right]
    return by_target


def _platt(sets: Sequence[ClaimOutcomes]) -> tuple[float, float]:
    """The regression of being right on the log-odds."""
    odds = np.concatenate([log_odds(each.probability) for each in sets])
    right = np.concatenate([each.right for each in sets]).astype(float)
    sizes = np.array([len(each.right) for each in sets])
    weight = np.repeat(len(odds) / len(sets) / sizes.clip(min=1), sizes)
    weight = weight.clip(max=5)  # a set with a handful of examples does not speak for thousands
    slope, intercept = regress(np.stack([odds, np.ones_like(odds)], 1), right, weight, np.array([1.0, 0.0]), _PRIOR)
    return slope, intercept


def regress(
    inputs: Numbers, right: Numbers, weight: Numbers, expected: Numbers, prior: float, offset: Numbers | float = 0
) -> list[float]:
    """Logistic regression by Newton's method. `prior` pulls the coefficients towards `expected`."""
    fitted = expected * 0
    for _ in range(25):
        p = 1 / (1 + np.exp(-inputs @ fitted - offset))
        slope = inputs.T @ (weight * (p - right)) + prior * (fitted - expected)
        step = np.linalg.solve(inputs.T * (weight * p * (1 - p)) @ inputs + prior * np.eye(len(fitted)), slope)
        fitted = fitted - step / max(np.abs(step).max(), 1)  # a longer step may overshoot
    return [round(coefficient, 3) for coefficient in fitted.tolist()]
