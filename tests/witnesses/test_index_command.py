"""`zhudag index` among a user's own files and folders."""

import json
import signal
from pathlib import Path

import pytest

from zhudag.ingest import read_pages
from zhudag.witnesses import WitnessIndex, building
from zhudag.witnesses.seeds import find_seeds, pack


@pytest.fixture
def editions(zhudag, work):
    """Two editions whose files have the same name. They hold the works 1 and 2, and 3."""
    for name, text in {"lhasa": f"{work(1)}\f{work(2)}", "narthang": work(3)}.items():
        Path(name).mkdir()
        Path(name, "v1.txt").write_text(text, "utf-8")


def cited(folder, text):
    index = WitnessIndex(folder)
    return {index.cite(position)[:2] for position in index.find(find_seeds(pack([text])[0])[0])[1].tolist()}


@pytest.mark.parametrize("inputs", [("lhasa", "narthang"), ("lhasa/v1.txt", "narthang/v1.txt"), (".",)])
def test_a_witness_is_cited_by_its_folder_file_and_page(zhudag, editions, work, inputs):
    assert zhudag("index", *inputs, "-o", "index").status == 0
    assert cited("index", work(2) + work(3)) == {("lhasa/v1.txt", "2"), ("narthang/v1.txt", "1")}


def test_a_long_path_is_cut_short(zhudag, editions, work, tmp_path):
    zhudag("index", tmp_path / "lhasa" / "v1.txt", "-o", "index")
    assert cited("index", work(1)) == {("lhasa/v1.txt", "1")}


def test_records_keep_the_names_that_they_have(zhudag, work):
    records = [{"id": "a", "volume": "derge-5", "label": "7b", "text": work(1)}, {"id": "b", "text": work(2)}]
    Path("pages.jsonl").write_text("\n".join(map(json.dumps, records)))
    zhudag("index", "pages.jsonl", "--source", "ocr", "-o", "index")
    assert cited("index", work(1) + work(2)) == {("derge-5", "7b"), ("pages.jsonl", "b")}


def test_an_index_among_the_texts_is_not_read_as_one(zhudag, editions, work):
    zhudag("index", "narthang", "-o", "lhasa/old.index")
    assert [page.text for page in read_pages(["lhasa"])] == [work(1), work(2)]
    again = zhudag("index", "lhasa", "-o", "new.index")
    assert (again.status, "old.index is an index, and is left out" in again.err) == (0, True)
    assert not cited("new.index", work(3))
    assert "left out" not in zhudag("index", "lhasa", "lhasa/old.index", "-o", "both.index").err


def test_another_program_s_index_json_hides_no_text(zhudag, editions, work):
    Path("lhasa/index.json").write_text('{"shards": []}')
    zhudag("index", ".", "-o", "index")
    assert cited("index", work(1))


def test_an_index_or_a_folder_of_them_in_place_of_a_text_is_named_as_such(zhudag, editions):
    zhudag("index", "lhasa", "-o", "parts/lhasa.index")
    for folder, remedy in {"parts": "name the indexes themselves", "parts/lhasa.index": "after --witnesses"}.items():
        faults = []
        assert not list(read_pages([folder], report=faults.append))
        assert [remedy in str(fault) for fault in faults] == [True]


def test_a_mistyped_part_leaves_no_index_that_lacks_it(zhudag, editions):
    zhudag("index", "lhasa", "-o", "one")
    result = zhudag("index", "one", "tow", "-o", "joined")
    assert (result.status, "tow does not exist" in result.err, Path("joined").exists()) == (1, True, False)


def test_unreadable_input_is_not_blamed_on_wylie_and_can_be_added_later(zhudag, editions):
    Path("bad.pdf").write_text("not a PDF")
    result = zhudag("index", "bad.pdf", "-o", "my index")
    assert (result.status, "no index was made" in result.err, "Wylie" in result.err) == (1, True, False)
    result = zhudag("index", "bad.pdf", "lhasa", "-o", "my index")
    assert (result.status, "zhudag index 'my index' INPUT" in result.err) == (1, True)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_no_draft(zhudag, editions, monkeypatch, number):
    monkeypatch.setattr(building, "checksum", lambda shard: signal.raise_signal(number))
    assert zhudag("index", "lhasa", "-o", "index").status == 128 + number
    assert sorted(path.name for path in Path().iterdir()) == ["lhasa", "narthang"]


def test_detect_does_not_need_the_index_that_the_settings_name(zhudag, editions, monkeypatch):
    monkeypatch.setenv("ZHUDAG_WITNESSES", "on-another-machine.index")
    monkeypatch.setenv("ZHUDAG_PROCESSES", "1")
    assert zhudag("detect", "narthang").status == 0
