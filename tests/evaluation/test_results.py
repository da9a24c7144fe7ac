import csv
import re

import pytest

from zhudag_trainer.evaluation.metrics import figures
from zhudag_trainer.evaluation.report import report, summary, write_spot_check
from zhudag_trainer.evaluation.results import evaluate
from zhudag_trainer.evaluation.samples import SAMPLE

# Ten syllables and five errors: one each is fixed by a rule, by the model and by a suggestion, flagged, and missed.
NOISY = "སངས་[རྒྱས>རྒྱལ]་ཆོ[ོ>|1|rules]ས་[དད>དང]་[ཚགས>ཚོགས|0.6]། ཀྱི་[མཆག>?]་རྣམས། ལ་བྱད།"
CLEAN = "སངས་[རྒྱས>རྒྱལ]་ཆོས་དང་ཚོགས། ཀྱི་མཆོག་[རྣམས>?]། ལ་བྱང།"


@pytest.fixture
def whole(case):
    return evaluate([case(NOISY, CLEAN)]).profiles["ocr"].whole


@pytest.mark.parametrize(
    ("rate", "expected"),
    [
        ("ser", [50, 40, 40, 30, 30]),
        ("ser_cut", [0, 20, 20, 40, 40]),
        ("detection_precision", [None, 100, 66.67, 75, 80]),
        ("detection_recall", [0, 20, 40, 60, 80]),
        ("correction_precision", [None, 100, 66.67, 75, 75]),
        ("correction_recall", [0, 20, 40, 60, 60]),
        ("correction_f1", [0, 33.33, 50, 66.67, 66.67]),
        ("correction_f0.5", [0, 55.56, 58.82, 71.43, 71.43]),
        ("false_alarms_per_10k", [0, 0, 1000, 1000, 1000]),
        ("clean_marks_per_10k", [0, 0, 1000, 1000, 2000]),
    ],
)
def test_each_system_s_rates(whole, rate, expected):
    assert list(whole.systems) == ["nothing", "rules", "confident", "suggested", "flagged"]
    assert [row.rates[rate] for row in whole.systems.values()] == expected


def test_the_sweep_calibration_and_kinds(whole):
    assert [whole.sweep[threshold].rates["ser_cut"] for threshold in ("0.6", "0.7", "0.99")] == [40, 20, 20]
    assert whole.calibration.ece == pytest.approx((0.4 + (2.9 - 2)) / 4, abs=1e-3)
    spelling = whole.error_kinds["spelling"]["confident"].counts
    assert spelling == {"errors": 5, "errors_detected": 2, "errors_fixed": 2, "errors_new": 1}
    assert whole.sentences_with_errors == 3


def test_a_release_s_figures_are_the_report_s(case, whole):
    page = case(NOISY, CLEAN)
    found = figures("set", [page.pair], [page.event], [page.clean_event])
    confident, suggested = whole.systems["confident"].rates, whole.systems["suggested"].rates
    assert (found.pages, found.syllables) == (1, 10)
    assert found.metrics == {
        "ser_in": 50,
        **{name: confident[name] for name in ("ser_cut", "cer_cut", "harmful", "false_alarms_per_10k")},
        **{f"{name}_suggested": suggested[name] for name in ("ser_cut", "harmful")},
        "ece": whole.calibration.ece,
    }


def test_profiles_are_never_blended_and_slices_add_up(case):
    pages = [case(NOISY, CLEAN, engine="a"), case(NOISY, CLEAN, "other", script="ume"), case("ཀ", "ཁ", source="epub")]
    profiles = evaluate(pages).profiles
    assert {name: each.whole.errors for name, each in profiles.items()} == {"ocr": 10, "typed": 1}
    assert {
        way: {name: part.errors for name, part in parts.items()} for way, parts in profiles["ocr"].slices.items()
    } == {
        "test_set": {"set": 5, "other": 5},
        "engine": {"a": 5, "not given": 5},
        "script": {"not given": 5, "ume": 5},
    }


def test_errors_are_counted_in_their_zones(case):
    noisy, clean = (["ཀ"] * 700 for _ in range(2))
    noisy[0], noisy[200], clean[200], noisy[500] = "ཁ", "[ག>ཧྥ]", "ཧྥ", "[ཁ>ཀ]"
    unseen = {"ocr": lambda syllables: [syllable == "ཧྥ" for syllable in syllables]}
    zones = evaluate([case("་".join(noisy), "་".join(clean))], unseen).profiles["ocr"].whole.zones
    names = ("syllables", "errors", "errors_fixed")
    assert {zone: [rows["confident"].counts.get(name, 0) for name in names] for zone, rows in zones.items()} == {
        "everywhere": [700, 3, 2],
        "page edge": [8, 1, 0],
        "unseen in training": [1, 1, 1],
        "window edge": [24, 1, 1],
    }


def test_intervals_and_samples_follow_the_seed_and_narrow_with_more_pages(case):
    def run(pages, seed):
        cases = (case("[ཁ>ཀ]་ག" if n % 2 else "ཁ་ག", "ཀ་ག", id=str(n)) for n in range(pages))
        return evaluate(cases, seed=seed).profiles["ocr"]

    many = run(100, 0)
    assert many == run(100, 0)
    assert many.examples != run(100, 1).examples
    assert [example.outcome for example in many.examples] == ["missed"] * SAMPLE + ["confident, right"] * SAMPLE
    low, high = many.whole.systems["confident"].intervals["ser_cut"]
    assert (low, high) == pytest.approx((40, 60), abs=1.5)  # 50, give or take 1.96 standard errors of 5
    assert run(10, 0).whole.systems["confident"].intervals["ser_cut"][0] < low


@pytest.mark.parametrize(("sentences", "warnings"), [(999, 1), (1000, 0)])
def test_a_small_test_set_gets_a_warning(case, sentences, warnings):
    results = evaluate([case("སངས་རྒྱལ་ཆས། " * sentences + "ལ།", "སངས་རྒྱས་ཆོས། " * sentences + "ལ།")])
    assert ["only 999" in warning for warning in results.warnings] == [True] * warnings


def test_users_text_stays_text(case, tmp_path):
    page = case("=1+1<script>ཆོས་[དད>དང]\n@ཚོགས", "ཆོས་དང་ཚོགས", "<b>\x1b", id="007", engine="<img src=x>")
    results = evaluate([page])
    html = report(results)
    assert "&lt;script&gt;" in html and "&lt;img" in html
    assert not re.search("<script|<img|<link|https?:|\x1b", html)
    assert "\x1b" not in summary(results)
    write_spot_check(results, tmp_path / "sample.csv")
    with (tmp_path / "sample.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["page"], row["before"], row["after"]) == ("'007", "'=1+1<script>ཆོས་", "\\n@ཚོགས")
    assert (row["original"], row["replacement"], row["proofread"]) == ("དད", "དང", "ཆོས་དང་ཚོགས")
