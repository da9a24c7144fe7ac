import random

import numpy as np
import pytest

from zhudag.model.hashing import extend_hash, keys_of
from zhudag.releases.manifest import SHIPPED, load_release
from zhudag.store.decisions.reconcile import Decision, reconcile
from zhudag.store.decisions.spans import Change
from zhudag.store.page_state import PageState
from zhudag_events import Edit, EditEvent, Page, Profile, text_sha256
from zhudag_events.edit import Evidence
from zhudag_events.page import Span
from zhudag_trainer.learning.examples import from_decisions, from_witnesses
from zhudag_trainer.learning.phrases import table_with_phrases, widen_lexicon
from zhudag_trainer.learning.posteriors import draw_readings
from zhudag_trainer.learning.sampled_text import TextSampler

TEXT = "སངསརྒྱས་ཆོས་དད་ཚོགས་ཀྱི་མཆོག་རྣམས་ལ། །བྱང་ཆབ་བར་དུ་བདག་ནི་སྐྱབས་སུ་མཆི།"


@pytest.fixture
def model():
    return load_release(SHIPPED).model


def change(old, new, text=TEXT):
    return Change(text.index(old), text.index(old) + len(old), 0, new)


def edit(change, **fields):
    start, end, _, new = change
    usual = {"kind": "spelling", "stage": "model", "confidence": 0.9, "tier": "suggested"}
    return Edit(start=start, end=end, original=TEXT[start:end], replacement=new, **usual | fields)


def stored(*rulings, text=TEXT, edits=(), **fields):
    decisions = [Decision(n, change, verdict, "1", "Pema", "") for n, (change, verdict) in enumerate(rulings)]
    page = Page(id="v/1", source="ocr", text=text, **fields)
    return PageState(b"", b"", page, None, decisions, reconcile(text, edits, decisions), 0)


def reviewed(text, *rulings, **fields):
    return from_decisions(stored((Change(0, 0, -1, None), "reviewed"), *rulings, text=text, **fields))


def settled_text(example):
    return "".join(
        letter if sure else " " for letter, sure in zip(example.mended, example.settled, strict=True)
    ).split()


def test_on_a_partly_reviewed_page_only_the_decided_syllables_are_settled():
    state = stored((change("དད", "དང"), "accepted"), (change("བར", "པར"), "rejected"), edits=[edit(change("ཆབ", "ཆུབ"))])
    (example,) = from_decisions(state)
    assert (example.pair.noisy, example.mended) == (TEXT, TEXT.replace("དད", "དང"))
    assert settled_text(example) == ["དང", "བར"]


def test_a_run_with_an_edit_still_open_is_not_settled():
    tsheg = Change(3, 3, 0, "་")
    state = stored((tsheg, "accepted"), edits=[edit(tsheg), edit(change("རྒྱས", "རྒྱལ"))])
    (example,) = from_decisions(state)
    assert example.mended.startswith("སངས་རྒྱས") and settled_text(example) == ["་"]


def test_a_reviewed_page_is_settled_throughout_and_its_furniture_is_no_error():
    head = "ཤེར་སྙིང་། 12\n"
    spans = (Span(start=0, end=len(head), role="furniture"),)
    (example,) = reviewed(head + TEXT, (Change(0, len(head) - 1, 0, ""), "accepted"), spans=spans)
    assert example.pair.noisy == example.mended == TEXT and example.settled.all()


def test_a_long_page_is_cut_into_passages_and_nothing_is_lost():
    text = TEXT * 200
    examples = reviewed(text, (Change(len(text), len(text), 0, "ཀ"), "accepted"))
    assert len(examples) > 5 and "".join(example.mended for example in examples) == text + "ཀ"


def test_only_a_likely_edit_that_rests_on_a_witness_is_a_label():
    evidence = (Evidence(witness="lhasa", page="1", reading="དང"),)
    edits = [
        edit(change("དད", "དང"), evidence=evidence),
        edit(change("ཆབ", "ཆུབ"), evidence=(Evidence(witness="lhasa", page="1", reading="ཆབ"),)),
        edit(change("བར", "དང"), evidence=evidence, confidence=0.3),
    ]
    about = {"revision": 0, "event_id": "", "model": "1", "profile": Profile(name="ocr"), "status": "edited"}
    event = EditEvent(id="v/1", text_sha256=text_sha256(TEXT), edits=edits, **about)
    (example,) = from_witnesses(Page(id="v/1", source="ocr", text=TEXT), event)
    assert example.mended == TEXT.replace("དད", "དང") and settled_text(example) == ["དང"]


def test_a_drawn_reading_mends_the_open_places_and_never_a_settled_one(model):
    examples = from_decisions(stored((change("དད", "དང"), "rejected"))) * 10
    texts = ["་".join(unit.token for unit in each.units) for each in draw_readings(model, examples, random.Random(0))]
    assert all("དད" in text for text in texts)
    assert sum("སངས་རྒྱས" in text and "བྱང་ཆུབ" in text for text in texts) >= 8


def test_reviewed_wording_enters_the_table_and_the_lexicon(model):
    examples = reviewed("ཀ་ཀྵྞོ་ཟླ་ཀྵྞོ་ཟླ།")
    name, moon = keys_of(["ཀྵྞོ", "ཟླ"]).split(1)
    assert not model.ngrams.level(extend_hash(name, moon)) and not model.lexicon.entry(name)
    before, entry = model.ngrams.buckets, model.lexicon.entry(moon)
    model.ngrams.buckets = table_with_phrases(model.ngrams, examples)
    assert widen_lexicon(model, examples) == ["ཀྵྞོ"]
    assert model.ngrams.level(extend_hash(name, moon)) and (model.ngrams.buckets != before).sum() < 20
    assert model.lexicon.syllables()[model.lexicon.entry(name)] == "ཀྵྞོ" and model.lexicon.entry(moon) == entry


def test_sampled_text_has_about_as_many_new_phrases_as_a_new_book(model):
    pages = TextSampler(model.lexicon, model.ngrams, seed=0).pages(32, 64)
    keys = ngrams = keys_of(np.ravel(pages).tolist()).view(32, 64)
    attested = []
    for n in range(1, 4):
        ngrams = extend_hash(ngrams[:, :-1], keys[:, n:])
        attested.append((model.ngrams.level(ngrams) > 0).float().mean())
    assert attested[0] > 0.95 and 0.6 < attested[1] < 0.9 and 0.25 < attested[2] < 0.6
