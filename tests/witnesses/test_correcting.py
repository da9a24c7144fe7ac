"""What the shipped release does with witnesses."""

import json
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zhudag import Corrector, samples
from zhudag.errors import ZhudagError
from zhudag.ingest import read_pages
from zhudag.releases.manifest import SHIPPED, load_release, read_manifest
from zhudag.store import Store
from zhudag.store.queries import read_volume, volume_names
from zhudag.witnesses import build_index
from zhudag_events import Page, apply, revert
from zhudag_events.page import Span

pytestmark = pytest.mark.skipif(not read_manifest(SHIPPED).witnesses, reason="the shipped release has no witness part")

SUTRA = samples.clean_text("heart-sutra")
PAGES = list(read_pages([samples.PAGES]))
# As a poor scan is read: with tshegs and vowels lost here and there.
SCANNED = SUTRA.replace("བདག་གིས་", "བདགགིས").replace("དགེ་སློང་", "དགསློང་").replace("ཟབ་མོ་", "ཟབམ་")
SCANNED = SCANNED.replace("ཤེས་རབ་", "ཤསརབ་").replace("ཕུང་པོ་ལྔ་", "ཕུདཔོ་ལྔ").replace("བཞིན་གྱིས་", "བཞནགྱིས་")


@pytest.fixture(scope="module")
def release():
    return load_release(SHIPPED)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return build_index(read_pages([samples.WITNESSES]), tmp_path_factory.mktemp("witnesses") / "index")


@pytest.fixture(scope="module")
def alone(release):
    return Corrector(release)


@pytest.fixture(scope="module")
def corrector(release, index):
    return Corrector(release, witnesses=index.folder)


def test_witnesses_remove_more_of_the_sample_s_errors(alone, corrector):
    without, with_them = (
        samples.count_errors(list(zip(PAGES, c.correct_pages(PAGES), strict=True))) for c in (alone, corrector)
    )
    assert with_them["suggested"] < without["suggested"]
    # A witness that shares a misreading may turn a confident edit into a suggestion.
    assert with_them["confident"] < with_them["none"] / 2


def test_lost_syllables_are_suggested_with_their_evidence_and_never_confident(corrector):
    text = SCANNED.replace("ཐབས་ཅིག་", "")
    event = corrector.correct(text)
    assert "དང་ཐབས་ཅིག་ཏུ་" in apply(text, event, "suggested")
    assert "ཐབས" not in apply(text, event)
    (edit,) = (edit for edit in event.edits if "ཐབས" in (edit.replacement or ""))
    assert (edit.kind, edit.stage) == ("missing", "witnesses")
    assert ("third-print", "4", edit.replacement.strip("་")) in {tuple(vars(each).values()) for each in edit.evidence}


def test_a_variant_of_a_typed_text_is_left_alone(corrector):
    variant = SUTRA.replace("བཞུགས་ཏེ", "བཞུགས་སོ").replace("ཡང་དེའི་ཚེ", "དེའི་ཚེ").replace("ཐབས་ཅིག", "ལྷན་ཅིག")
    assert apply(variant, corrector.correct(variant, "typed"), "suggested") == variant


@pytest.mark.parametrize("source", ["typed", "ocr"])
@pytest.mark.parametrize("note", ["<«པེ་»«སྣར་»དགའ་>", "(ཞེས་པ་ནི་ཚིག་གི་དོན་ཏེ་)", "ཞེས་པ་ནི་ཚིག་གི་དོན་ཏེ་"])
def test_witnesses_add_no_edit_to_a_note_that_they_lack(alone, corrector, source, note):
    text = SUTRA.replace("དགེ་སློང་", f"དགེ་སློང་{note}").replace("ཟབ་མོ་", f"ཟབ་མོ་{note}")
    without, with_them = (
        {(edit.start, edit.end, edit.replacement) for edit in c.correct(text, source).edits if edit.tier != "flagged"}
        for c in (alone, corrector)
    )
    assert with_them <= without


@pytest.mark.parametrize(("right", "slip"), [("ཆོས་ཀྱི་རྣམ", "ཆོས་ཀྱིང་རྣམ"), ("དེ་དག་ལ", "དེང་དག་ལམས")])
def test_no_confident_tsheg_parts_letters_that_are_to_go(corrector, right, slip):
    assert right in SUTRA
    text = SUTRA.replace(right, slip)
    assert apply(text, corrector.correct(text, "typed")) in (text, SUTRA)


def test_an_index_of_other_text_or_of_the_input_changes_only_the_event_id(release, alone, index_of, work):
    text = PAGES[3].text
    for index in (index_of(other=work(1)), index_of(own=text)):
        event, expected = Corrector(release, witnesses=index).correct(text), alone.correct(text)
        assert event.edits == expected.edits
        assert event.event_id != expected.event_id


def test_the_index_is_part_of_the_corrector_s_identity_and_label(release, alone, corrector, index_of, work):
    other = Corrector(release, witnesses=index_of(other=work(1)))
    assert len({each.identity for each in (alone, corrector, other)}) == 3
    assert len({each.label for each in (alone, corrector, other)}) == 3


def test_terms_and_marked_spans_hold_against_witnesses(release, index, corrector):
    start = SCANNED.index("ཤསརབ")
    page = Page(id="page", source="ocr", text=SCANNED, spans=[Span(start=start, end=start + 4, role="marked")])
    assert not re.search("ཤསརབ|ཕུདཔོ", apply(SCANNED, corrector.correct(SCANNED), "suggested"))
    (event,) = Corrector(release, witnesses=index, terms=["ཕུདཔོ"]).correct_pages([page])
    assert re.search("ཤསརབ.*ཕུདཔོ", apply(SCANNED, event, "suggested"), re.S)


def test_a_protected_form_changes_only_by_suggestion(corrector):
    text = SCANNED.replace("སྤྱན་རས་གཟིགས", "སྤྱན་རས་གཟྀགས").replace("སེམས་དཔའ་ཆེན", "སེཾས་དཔའ་ཆེན")
    assert re.search("སེཾས.*གཟྀགས", apply(text, corrector.correct(text)), re.S)


def test_no_page_s_edits_depend_on_its_batch(corrector):
    assert list(corrector.correct_pages(PAGES)) == [next(corrector.correct_pages([page])) for page in PAGES]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.integers(0, len(SUTRA)), st.integers(0, 14), st.text("་།\n ༵ཀངིྲཿ1a", max_size=3)), max_size=25)
)
def test_edits_of_a_damaged_page_apply_revert_and_leave_foreign_characters(corrector, damage):
    text = SUTRA
    for at, size, junk in damage:
        text = text[:at] + junk + text[at + size :]
    event = corrector.correct(text)
    for tier in ("confident", "suggested"):
        corrected = apply(text, event, tier)
        assert revert(corrected, event, tier) == text
    assert not any(
        re.search("[1a\n།]", edit.original) for edit in event.edits if edit.stage != "rules" and edit.tier != "flagged"
    )


def test_a_release_without_the_witness_part_says_what_to_do(release, index):
    older = replace(release, witnesses=None, manifest=release.manifest.model_copy(update={"witnesses": None}))
    with pytest.raises(ZhudagError, match="not trained to use witnesses"):
        Corrector(older, witnesses=index)


def test_the_command_writes_the_evidence_and_a_store_keeps_it(zhudag, index, tmp_path):
    result = zhudag("correct", samples.PAGES, "--witnesses", index.folder, "-o", "out.jsonl", "--store", "s.sqlite")
    assert result.status == 0
    assert "third-print" in json.dumps(
        [json.loads(line) for line in (tmp_path / "out.jsonl").read_text("utf-8").splitlines()]
    )
    with Store(str(tmp_path / "s.sqlite")) as store, store.reading() as connection:
        stored = [each for name in volume_names(connection) for each in read_volume(connection, name)]
    assert any(edit.evidence for state in stored for edit in state.event.edits)
    assert "third-print (4)" in zhudag("correct", samples.PAGES, "--witnesses", index.folder, "--format", "edits").out


def test_the_demo_shows_witnesses_at_work(zhudag, monkeypatch, tmp_path):
    monkeypatch.setenv("ZHUDAG_STORE", str(tmp_path / "store.sqlite"))
    shown = zhudag("demo").out.partition("Witnesses:")[2]
    assert "third-print (" in shown
    assert "Wrong characters, with witnesses" in shown
