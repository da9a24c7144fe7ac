from dataclasses import replace

import pytest

from zhudag.releases.manifest import SHIPPED, load_release, read_manifest
from zhudag_events import Edit, EditEvent
from zhudag_trainer.learning.examples import from_witnesses
from zhudag_trainer.learning.report import Sources
from zhudag_trainer.learning.restraint import bounded_threshold, possible_strengths, raised_thresholds, with_thresholds


def edits(*confidences):
    about = {"start": 0, "end": 1, "original": "བ", "replacement": "པ", "kind": "spelling", "stage": "model"}
    return [Edit(**about, confidence=each, tier="confident" if each >= 0.85 else "suggested") for each in confidences]


@pytest.mark.parametrize(
    ("new", "threshold"),
    [
        ((0.99, 0.98, 0.96, 0.9), 0.98),  # surer of the same repairs
        ((0.99, 0.98, 0.96, 0.9, 0.9, 0.5, 0.5, 0.5), 0.96),  # twice as many may have twice as many confident
        ((0.99, 0.98, 0.96), 0.98),  # never fewer confident ones than the base
        ((0.9, 0.5, 0.5, 0.5), 0),
        ((), 0),
    ],
)
def test_the_confident_share_of_repairs_does_not_grow(new, threshold):
    assert bounded_threshold(edits(0.9, 0.7, 0.5, 0.4), edits(*new)) == threshold


def test_an_overconfident_model_needs_more_confidence_unless_the_book_is_noisy(book):
    learnt = load_release(SHIPPED)
    own = learnt.manifest.profiles["ocr"]
    lax = own.model_copy(update={"thresholds": own.thresholds.model_copy(update={"confident": 0.5})})
    wary = lax.model_copy(update={"calibration": dict.fromkeys(own.calibration, (0.01, -0.5))})  # all about 0.38
    base, learnt = (
        replace(learnt, manifest=learnt.manifest.model_copy(update={"profiles": {"ocr": each, "typed": each}}))
        for each in (wary, lax)
    )
    examples = [each for page, _ in book for each in from_witnesses(page, EditEvent.model_construct(edits=()))]
    raised = raised_thresholds(base, learnt, examples, error_rate=0.05)
    assert raised.keys() == {"ocr"} and raised["ocr"] > 0.5
    assert raised_thresholds(base, learnt, examples, error_rate=0.2) == {}


@pytest.mark.skipif(not read_manifest(SHIPPED).witnesses, reason="the shipped release has no witness part")
def test_the_threshold_where_a_witness_speaks_rises_too():
    base = read_manifest(SHIPPED)
    learnt = with_thresholds(base, {"ocr": base.profiles["ocr"].thresholds.confident + 0.02})
    for old, new in ((base.profiles, learnt.profiles), (base.witnesses.profiles, learnt.witnesses.profiles)):
        assert new["ocr"].thresholds.confident == pytest.approx(old["ocr"].thresholds.confident + 0.02)
        assert new["ocr"].thresholds.suggested == old["ocr"].thresholds.suggested and new["typed"] == old["typed"]
    assert with_thresholds(base, {}) == base


@pytest.mark.parametrize(
    ("error_rate", "reviewed", "confirmed", "strengths"),
    [
        (0.005, 0, 0, [0]),
        (0.005, 0, 300, [0.1]),
        (0.005, 3, 0, [0.4]),
        (0.04, 0, 300, [0.4]),
        (0.4, 0, 0, [0, 0.4, 0.8]),
        (0.4, 0, 300, [0.4, 0.6, 0.8]),
    ],
)
def test_a_nearly_clean_book_moves_the_weights_little_unless_it_is_measured(error_rate, reviewed, confirmed, strengths):
    assert possible_strengths(error_rate, Sources(100, reviewed, 0, 0, 0, confirmed)) == strengths
