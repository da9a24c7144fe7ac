import shlex
from collections import Counter
from importlib import import_module
from pathlib import Path

import pytest
from rapidfuzz.distance import Levenshtein

from zhudag import Corrector, samples
from zhudag.errors import ZhudagError
from zhudag.releases.manifest import SHIPPED, load_release, read_manifest
from zhudag.store import Store
from zhudag.store.decisions.actions import Action
from zhudag.store.decisions.spans import Change
from zhudag.store.page_state import load_state
from zhudag.store.releases import use_release
from zhudag_trainer.learning import WorseReleaseError, learn
from zhudag_trainer.learning.report import Confusion, HeldOutScores, Score


@pytest.fixture(autouse=True)
def _briefly(monkeypatch):
    monkeypatch.setattr(import_module("zhudag_trainer.learning.learn"), "_SYLLABLES", 12_000)


def fill(store, book, reviewed):
    """The first pages are retyped to their proofread text, and marked as reviewed."""
    pages = [page for page, _ in book]
    store.add(pages, Corrector().correct_pages(pages))
    with store.writing() as connection:
        action = Action("Pema", "retyped")
        for page, clean in book[:reviewed]:
            state = load_state(connection, page.id)
            for _, at, to in Levenshtein.editops(page.text, clean):
                action.add(state, Change(at, at + 1, 0, clean[to]), "accepted")
            action.add(state, Change(0, 0, -1, None), "reviewed")
        action.save(connection)


def run_printed(zhudag, result):
    assert result.status == 0, result.err
    for line in result.out.splitlines():
        ran = zhudag(*shlex.split(line)[1:])
        assert ran.status == 0, ran.err


def test_plain_ocr_shows_its_habit_and_the_printed_command_works(zhudag, book, monkeypatch):
    # The shipped release finds so plain a habit by itself, and its weights would be left alone.
    monkeypatch.setattr(import_module("zhudag_trainer.learning.learn"), "choose_strength", lambda *_, **__: 0.5)
    monkeypatch.setattr(import_module("zhudag_trainer.learning.learn"), "raised_thresholds", lambda *_: {"ocr": 0.97})
    Path("my book.txt").write_text("\f".join(page.text for page, _ in book), "utf-8")
    result = zhudag("learn", "my book.txt", "--source", "ocr", "-o", "mine")
    run_printed(zhudag, result)
    assert "confusions: པ read as ས" in result.err and "Nothing was measured" in result.err
    assert "སངས་རྒྱས" in Path("corrected.txt").read_text("utf-8")
    base, learnt = read_manifest(SHIPPED), read_manifest(Path("mine"))
    assert learnt.sha256 != base.sha256 and learnt.profiles["ocr"].figures is None
    assert learnt.profiles["typed"] == base.profiles["typed"].model_copy(update={"figures": None})
    assert learnt.profiles["ocr"].calibration == base.profiles["ocr"].calibration
    assert learnt.profiles["ocr"].thresholds.confident == 0.97 and "needs a confidence of 0.97" in result.err
    assert "པ read as ས" in Path("mine/README.md").read_text("utf-8")


@pytest.mark.skipif(not read_manifest(SHIPPED).witnesses, reason="the shipped release has no witness part")
def test_witnesses_give_labels_and_the_new_release_can_still_use_them(zhudag):
    assert zhudag("index", samples.WITNESSES, "-o", "index").status == 0
    result = zhudag("learn", samples.PAGES, "--witnesses", "index", "-o", "mine")
    run_printed(zhudag, result)
    assert "that witnesses confirm" in result.err and "--witnesses=index" in result.out
    assert read_manifest(Path("mine")).witnesses == read_manifest(SHIPPED).witnesses


def test_a_pinned_store_shows_the_new_edits_and_keeps_its_decisions(zhudag, book, monkeypatch):
    monkeypatch.setattr(HeldOutScores, "is_worse", False)  # one short page and a few steps could go either way
    with Store("store.sqlite") as store:
        fill(store, book, reviewed=2)
        list(use_release(store, read_manifest(SHIPPED).version, ["ocr"]))
        with store.reading() as connection:
            before = [load_state(connection, page.id) for page, _ in book]
        result = zhudag("learn", "--store", "store.sqlite", "-o", "mine")
        run_printed(zhudag, result)
        with store.reading() as connection:
            after = [load_state(connection, page.id) for page, _ in book]
    assert "5 pages, 2 of them fully reviewed" in result.err and "On 1 held-out reviewed page" in result.err
    assert {state.event.model for state in after} == {read_manifest(Path("mine")).version}
    assert [state.decisions for state in after] == [state.decisions for state in before]


def test_weights_that_do_worse_on_held_out_pages_are_dropped(book, tmp_path, monkeypatch):
    monkeypatch.setattr(import_module("zhudag_trainer.learning.learn"), "_LEARNING_RATE", 0.1)
    spoilt = [(page.model_copy(update={"text": clean.replace("ུ", "ི")}), clean) for page, clean in book]
    base = load_release(SHIPPED).model
    monkeypatch.setattr("zhudag_trainer.learning.adaptation.table_with_phrases", lambda table, _: table.buckets)
    monkeypatch.setattr("zhudag_trainer.learning.adaptation.widen_lexicon", lambda *_: [])  # so the rest is no worse
    with Store(str(tmp_path / "store.sqlite")) as store:
        fill(store, spoilt, reviewed=5)
        report = learn(tmp_path / "mine", store=store)
    assert report.strength == 0 and not report.held_out.is_worse
    learnt = load_release(tmp_path / "mine").model
    assert all(own.equal(other) for own, other in zip(base.parameters(), learnt.parameters(), strict=True))


def test_a_release_that_does_worse_even_so_is_not_written(book, tmp_path, monkeypatch):
    monkeypatch.setattr(import_module("zhudag_trainer.learning.learn"), "_SYLLABLES", 4000)
    monkeypatch.setattr(HeldOutScores, "is_worse", True)
    with Store(str(tmp_path / "store.sqlite")) as store:
        fill(store, book, reviewed=2)
        with pytest.raises(WorseReleaseError, match="no release was written"):
            learn(tmp_path / "mine", store=store)
    assert not (tmp_path / "mine").exists()


@pytest.mark.parametrize(
    ("confident", "suggested", "harmful", "worse"),
    [(80, 60, 1, False), (83, 40, 1, False), (81, 61, 1, True), (95, 20, 1, True), (70, 50, 8, True)],
)
def test_worse_means_more_errors_or_more_harm(confident, suggested, harmful, worse):
    def score(confident, suggested, harmful):
        return Score(
            Counter(syllable_errors=confident, changes=25, harmful=harmful),
            Counter(syllable_errors=suggested, changes=50),
        )

    assert HeldOutScores(3, score(80, 60, 1), score(confident, suggested, harmful)).is_worse == worse


@pytest.mark.parametrize(
    ("letter", "reading", "shown"),
    [
        ("་", "", "tsheg lost"),
        ("་", "ང", "tsheg read as ང"),
        ("་", "་ས་", "a stray syllable ས"),
        ("་", "་ས", "a stray ས"),
    ],
)
def test_confusions_are_named_plainly(letter, reading, shown):
    assert str(Confusion(letter, reading, 0.01)) == f"{shown} (1.0%)"


def test_too_little_text_and_a_taken_folder_are_refused(book, tmp_path):
    with pytest.raises(ZhudagError, match="no page to learn from"):
        learn(tmp_path / "mine", [])
    with pytest.raises(ZhudagError, match="too little to learn from"):
        learn(tmp_path / "mine", [book[0][0]])
    with pytest.raises(ZhudagError, match="never overwritten"):
        learn(SHIPPED, [page for page, _ in book])
    with pytest.raises(ZhudagError, match="No page is left"):
        learn(tmp_path / "mine", [book[0][0].model_copy(update={"text": "Nothing Tibetan."})])


def test_a_folder_that_cannot_be_made_is_refused_before_any_page_is_read(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ZhudagError, match="not a folder that you can write to"):
        learn(tmp_path / "file" / "releases" / "mine", [])
