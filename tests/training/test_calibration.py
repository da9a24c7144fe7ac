"""The fitting of Platt scaling and of the confident threshold, on outcomes whose answer is known."""

import numpy as np
import pytest

from zhudag_trainer.calibration.platt import ClaimOutcomes, fit_profile
from zhudag_trainer.config import Policy


def claims(count, intercept=0.0, *, clean=False, seed=0):
    """Respellings whose true log-odds are the model's plus `intercept`. A wrong one changes what was right."""
    draws = np.random.default_rng(seed)
    odds = draws.uniform(-2, 6, count)
    right = (draws.random(count) < 1 / (1 + np.exp(-odds - intercept))) & (not clean)
    found = ClaimOutcomes((1 / (1 + np.exp(-odds))).astype(np.float32), right, ~right)
    none = ClaimOutcomes(found.probability[:0], right[:0], right[:0])
    return {"respell": found, "split": none, "join": none, "cut": none}


def fitted(noisy, alarms=0, **policy):
    return fit_profile(noisy, [claims(alarms, clean=True)] * len(noisy), [100_000] * len(noisy), Policy(**policy))


def test_an_overconfident_model_is_scaled_back_and_a_claim_without_examples_is_left():
    calibration = fitted([claims(20_000, -1.5)]).calibration
    assert calibration["respell"] == pytest.approx((1, -1.5), abs=0.1)
    assert calibration["join"] == (1, 0)


def test_a_stricter_limit_on_harm_raises_the_threshold():
    lax, strict = (fitted([claims(20_000)], harmful=limit).thresholds.confident for limit in (10, 1.5))
    assert lax == 0.85
    assert 0.93 < strict < 0.99


def test_the_worst_source_sets_the_threshold():
    alone = fitted([claims(20_000)], harmful=3).thresholds.confident
    assert fitted([claims(20_000), claims(20_000, -1, seed=1)], harmful=3).thresholds.confident > alone


def test_nothing_is_confident_where_clean_text_would_be_changed_or_nothing_was_measured():
    assert fitted([claims(20_000)], alarms=2000, harmful=10).thresholds.confident == 1
    assert fitted([]).thresholds.confident == 1
