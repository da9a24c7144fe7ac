"""OCR confidences: how they sway a release, and when the trainer keeps them."""

import json
import random
import re

import pytest

from zhudag import Corrector
from zhudag.errors import ZhudagError
from zhudag.ingest import read_pages
from zhudag.releases.manifest import SHIPPED, ConfidenceFit, Release, load_release
from zhudag_events import Page
from zhudag_trainer.calibration.ocr_confidence import try_engine
from zhudag_trainer.config import Policy
from zhudag_trainer.pairs import Pair, load_pairs
from zhudag_trainer.training.setup import TrainingModel

HOCR = """<html><head><meta name='ocr-system' content='tesseract 5.3.0'/></head><body><div class='ocr_page'>
<span class='ocr_line'><span class='ocrx_word' title='bbox 0 0 9 9; x_wconf {}'>{}</span></span></div></body></html>"""
NOISY = "སངས་རྒྱས་ཆོས་དད་ཚོགས་ཀྱི་མཆོག་རྣམས་ལ། །"


@pytest.fixture(scope="module")
def release():
    return load_release(SHIPPED)


@pytest.fixture(scope="module")
def swayed(release):
    trusted = {"tesseract": ConfidenceFit(unsure=3, sure=-30)}
    return Corrector(Release(release.model, release.manifest.model_copy(update={"confidences": trusted})))


def fixes(corrector, page):
    return [edit for edit in next(corrector.correct_pages([page])).edits if edit.replacement]


def test_tesseracts_hocr_makes_it_slower_where_the_engine_was_sure(swayed, tmp_path):
    def read(confidence):
        (tmp_path / "page.hocr").write_text(HOCR.format(confidence, NOISY), "utf-8")
        return next(read_pages([tmp_path / "page.hocr"]))

    assert [(edit.replacement, edit.tier) for edit in fixes(swayed, read(0))] == [("དང", "confident")]
    assert fixes(swayed, read(96)) == []


def test_a_span_sways_only_its_own_text_however_long_the_page(swayed, prayers):
    text = "".join(f"{NOISY}\n{prayer}\n" for prayer in prayers * 10)
    spans = [{"start": 13_000, "end": 14_000, "confidence": 1}]
    page = Page(id="p", source="ocr", engine="Tesseract", text=text, before=NOISY)
    sure = Page(**dict(page) | {"confidences": spans})
    assert fixes(swayed, sure) == [edit for edit in fixes(swayed, page) if not 13_000 <= edit.start < 14_000]
    assert len(fixes(swayed, sure)) < len(fixes(swayed, page))


@pytest.mark.parametrize("other", [{"confidences": []}, {"engine": "another"}, {"engine": None}, {"source": "typed"}])
def test_other_pages_are_unchanged(swayed, shipped, prayers, other):
    text = prayers[2].replace("ང", "ད", 9)
    spans = [{"start": 0, "end": len(text), "confidence": 0.9}]
    page = Page(**{"id": "p", "source": "ocr", "engine": "tesseract", "text": text, "confidences": spans} | other)
    (found,), (expected,) = swayed.correct_pages([page]), shipped.correct_pages([page])
    assert found.model_dump(exclude={"event_id"}) == expected.model_dump(exclude={"event_id"})


def pairs(prayers, *, telling):
    """Half of the ང that became ད are the engine's slips, and half stand in the print. A telling engine knows which."""
    rng = random.Random(0)
    for number in range(40):
        clean, noisy, spans = [], [], []
        for unit in re.findall("(?s)[^་]*་", prayers[number % 5]):
            odd, slip = "ང་" in unit and rng.random() < 0.5, rng.random() < 0.5
            start, read = len("".join(noisy)), unit.replace("ང་", "ད་") if odd else unit
            noisy.append(read)
            clean.append(unit if slip else read)
            unsure = (odd and slip) if telling else rng.random() < 0.5
            spans.append({"start": start, "end": start + len(read), "confidence": 0.1 if unsure else 0.9})
        yield Pair(noisy="".join(noisy), clean="".join(clean), engine="e 1", confidences=spans)


@pytest.mark.parametrize(
    ("telling", "policy", "kept"),
    [
        (True, Policy(harmful=100, false_alarms=1000), True),
        (False, Policy(harmful=100, false_alarms=1000), False),
        (True, Policy(harmful=100).model_copy(update={"false_alarms": -1}), False),
    ],
)
def test_a_fit_is_kept_only_if_it_gains_within_the_policy(release, prayers, telling, policy, kept):
    trainee = TrainingModel(release.model, release.model.ngrams.buckets.expand(3, -1), bf16=False)
    result = try_engine(trainee, release.manifest.profiles["ocr"], policy, "e", list(pairs(prayers, telling=telling)))
    assert result.kept == kept
    assert not telling or result.swayed["harmful"] < result.without["harmful"]


def test_a_pairs_spans_must_lie_in_its_noisy_side(tmp_path):
    pair = {"noisy": NOISY, "clean": NOISY, "confidences": [{"start": 0, "end": 99, "confidence": 0.5}]}
    (tmp_path / "pairs.jsonl").write_text(json.dumps(pair))
    with pytest.raises(ZhudagError, match=r"line 1: a span"):
        load_pairs(tmp_path / "pairs.jsonl", "ocr")
