"""What holds for any text."""

import json
import lzma
import random
import re
from pathlib import Path

import pytest
import torch
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from zhudag import Corrector
from zhudag.errors import ZhudagError
from zhudag.releases.manifest import SHIPPED, Manifest, ProfileCalibration, Release, Thresholds, load_release
from zhudag_events import MAX_PAGE_CHARACTERS, Page, apply, revert

seeded = settings(derandomize=True, deadline=None, max_examples=120)

MANUSCRIPT = Path(__file__).parents[3] / "shared" / "data" / "dev" / "manuscript.jsonl.xz"
PRAYER = "སངས་རྒྱས་ཆོས་དང་ཚོགས་ཀྱི་མཆོག་རྣམས་ལ། །བྱང་ཆུབ་བར་དུ་བདག་ནི་སྐྱབས་སུ་མཆི། །བཅོམ་ལྡན་འདས་ཀྱིས་བཀའ་སྩལ་པ་དང་། "
NOT_OURS = re.compile("[^\u0f39\u0f40-\u0f84\u0f86-\u0fbc\u0f0b\u0f0c \t\u00a0\u2002\u2003\u2009\u202f\u3000]")
stray = st.one_of(
    st.text(max_size=3),
    st.text(st.characters(min_codepoint=0x0F00, max_codepoint=0x0FDA), max_size=3),
    st.sampled_from(["", "་", "།", " ", "\n", "\r\n", "\u2028", "༵", "\u200b", "ི", "ད་", "ང་", "༡", "ༀ"]),
)


@st.composite
def damaged(draw):
    """Real Tibetan with anything at all put into it, so that the model has edits to make."""
    text = PRAYER
    for at, lost, added in draw(st.lists(st.tuples(st.integers(0, 110), st.integers(0, 5), stray), max_size=12)):
        text = text[:at] + added + text[at + lost :]
    return text


texts = st.one_of(damaged(), damaged(), st.text())
pages = st.builds(Page, id=st.just("p"), source=st.sampled_from(["ocr", "pdf", "typed"]), text=texts, before=stray)


@pytest.fixture(scope="module")
def rash():
    """With no thresholds, and a ranker that favours change, to reach every kind of edit in every place."""
    model = load_release(SHIPPED).model
    with torch.no_grad():
        model.encoder.detect.bias[0] -= 7
        model.encoder.detect.bias[-2] += 6
    tuning = ProfileCalibration(thresholds=Thresholds(confident=0.5, suggested=0, flagged=0.01))
    return Corrector(Release(model, Manifest(version="rash", profiles={"ocr": tuning, "typed": tuning})))


@seeded
@given(page=pages)
def test_edits_revert_exactly_and_touch_only_syllables(corrector, rash, page):
    for engine in (corrector, rash):
        (event,) = engine.correct_pages([page])
        assume(all(edit.kind != "encoding" for edit in event.edits))  # those are there to change marks
        for tier in ("confident", "suggested"):
            corrected = apply(page.text, event, tier)
            assert revert(corrected, event, tier) == page.text
            assert NOT_OURS.findall(corrected) == NOT_OURS.findall(page.text)  # line breaks, shads, digits, marks...
        assert all(edit.tier != "confident" for edit in event.edits if edit.kind in ("missing", "extra", "swap"))


@settings(seeded, max_examples=250)
@given(
    text=st.text(st.sampled_from([*map(chr, range(0x0F00, 0x0FDB)), *"་་་།།དས \n◌" * 12]), max_size=8),
    source=st.sampled_from(["ocr", "pdf", "typed"]),
)
@example(text="༄༅། །ད།", source="ocr")
def test_every_short_page_gives_an_event(corrector, rash, text, source):
    for engine in (corrector, rash):
        event = engine.correct(text, source)
        assert revert(apply(text, event, "suggested"), event, "suggested") == text


@settings(seeded, max_examples=25)
@given(batch=st.lists(pages, min_size=2, max_size=8))
def test_edits_do_not_depend_on_the_batch(corrector, batch):
    for page, together in zip(batch, corrector.correct_pages(batch), strict=True):
        (alone,) = corrector.correct_pages([page])
        assert alone == together


@pytest.mark.skipif(not MANUSCRIPT.exists(), reason="needs ../shared/data")
def test_nor_do_a_real_pages_edits_depend_on_its_neighbours(corrector):
    pairs = map(json.loads, lzma.decompress(MANUSCRIPT.read_bytes()).splitlines())
    batch = [Page(id=pair["id"], source="ocr", text=pair["noisy"]) for pair in pairs]
    assert list(corrector.correct_pages(batch)) == list(corrector.correct_pages(batch[::-1]))[::-1]


def test_protected_syllables_survive_even_a_rash_model(rash):
    kept = ["ཨོཾ་བཛྲ་ས་མ་ཡ་ཧཱུྃ", "ཐཾད", "ནམཁའ", "ལགསོ", "མྱེད", "གྱུརད", "མདོའ", "\u0f00", "ས\u0f43"]
    text = PRAYER.join(f"{term}་" for term in kept)
    event = rash.correct(text)
    assert len(event.edits) > 5
    assert all(term in apply(text, event, "suggested") for term in kept)


def test_on_a_noisy_page_what_looks_like_sanskrit_is_only_suggested(rash, corrector):
    text = PRAYER.replace("ས་", "ས") * 3 + "ཚེ་དང་ལྡནཱ་པ་ཀུན་དགའ་བོ། ཨོཾ་བཛྲ་ས་མ་ཡ་ཧཱུྃ།"
    assert all(term in apply(text, rash.correct(text)) for term in ("ལྡནཱ", "ཨོཾ་བཛྲ་ས་མ་ཡ་ཧཱུྃ"))
    assert "ཚེ་དང་ལྡན་པ་ཀུན་དགའ་བོ། ཨོཾ་བཛྲ་ས་མ་ཡ་ཧཱུྃ" in apply(text, corrector.correct(text), "suggested")


@seeded
@given(lost=st.sets(st.integers(0, len(PRAYER) - 1), max_size=25))
def test_a_confident_respelling_never_waits_on_a_suggested_tsheg(corrector, lost):
    edits = corrector.correct("".join(letter for at, letter in enumerate(PRAYER) if at not in lost)).edits
    unsure = {edit.start for edit in edits if edit.replacement == "་" and edit.tier == "suggested"}
    assert not any({edit.start, edit.end} & unsure for edit in edits if edit.original and edit.tier == "confident")


def test_the_largest_page_is_corrected_from_end_to_end(corrector):
    lines = [f"{PRAYER}{number}\n" for number in range(MAX_PAGE_CHARACTERS // (len(PRAYER) + 5))]
    clean = "".join(lines)
    for number in random.Random(0).sample(range(len(lines)), 200):
        lines[number] = lines[number].replace("བྱང་ཆུབ་", "བྱངཆུབ་")
    assert apply("".join(lines), corrector.correct("".join(lines))) == clean


def test_the_event_id_follows_all_that_the_result_depends_on(corrector, rash):
    page = Page(id="p", source="ocr", text=PRAYER)
    changes = [{}, {}, {"text": "ཀ"}, {"source": "pdf"}, {"after": "ཀ"}, {"revision": 2}, {"warnings": ("loop",)}]
    events = [
        *corrector.correct_pages(page.model_copy(update=change) for change in changes),
        *rash.correct_pages([page]),
    ]
    assert events[0] == events[1]
    assert len({event.event_id for event in events}) == len(events) - 1


def test_the_error_rate_tells_a_noisy_page_from_a_clean_one(corrector):
    texts = [PRAYER, PRAYER.replace("ང", "ད").replace("ས་", "ས"), "English"]
    batch = [Page(id=str(number), source="ocr", text=text) for number, text in enumerate(texts)]
    for clean, noisy, skipped in (corrector.correct_pages(batch), corrector.estimate_pages(batch)):
        assert clean.error_rate < 0.02
        assert noisy.error_rate > 0.2
        assert (skipped.id, skipped.error_rate) == ("2", None)
        assert "no Tibetan" in skipped.reason


@pytest.mark.parametrize("device", ["gpu", "cuda:99", "cuda:x"])
def test_a_missing_device_is_named(device):
    with pytest.raises(ZhudagError, match=device):
        Corrector(device=device)


def test_every_tensor_is_made_on_the_models_device(corrector):
    """One left on the default device would fail on a GPU. With another default, it fails here too."""
    text = PRAYER.replace("ང", "ད").replace("ས་", "ས").replace("ལྡན་", "")
    with torch.device("meta"):
        event = corrector.correct(text)
    assert event == corrector.correct(text)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_agrees_with_the_cpu():
    text = PRAYER.replace("ང", "ད").replace("ས་", "ས")
    on_cpu, on_gpu = (apply(text, Corrector(device=device).correct(text)) for device in ("cpu", "cuda"))
    assert on_gpu == on_cpu != text
