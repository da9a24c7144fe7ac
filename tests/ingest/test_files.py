import gzip
import io
import json
import os
import sys
from pathlib import Path

import pytest

from zhudag.ingest import InputError, files, read_entries, read_pages


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def record(page_id, text):
    return json.dumps({"id": page_id, "source": "ocr", "text": text}) + "\n"


def ids(*paths):
    return [page.id for page in read_pages(paths)]


def test_a_folder_is_read_in_natural_order_without_scans_or_hidden_files():
    for name in ["v/p10.txt", "v/P2.TXT", "v/p1.txt", "v/sub/p1.txt", "v/p1.tif", "v/.git/config", "v/._p1.txt"]:
        write(name, name)
    Path("v/sub/up").symlink_to("..")
    assert [page.text for page in read_pages(["v"])] == ["v/p1.txt", "v/P2.TXT", "v/p10.txt", "v/sub/p1.txt"]


def test_a_second_text_under_one_id_is_refused_and_a_mere_repeat_is_not():
    write("1.jsonl", record("a", "ཀ"))
    write("2.jsonl", record("a", "ཀ") + record("a", "ཁ") + record("b", "ག"))
    errors = []
    assert [page.text for page in read_pages(["."], report=errors.append)] == ["ཀ", "ཀ", "ག"]
    assert list(map(str, errors)) == [
        "2.jsonl, line 2: the id 'a' already has another text in 1.jsonl. Give each page an id of its own."
    ]
    assert len(list(read_entries(["."]))) == 4


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("book.PDF", "cannot be read as a PDF"),
        ("pages.jsonl.gz", "cannot be unpacked"),
        ("pages.json", "not valid JSON"),
        ("notes.bo", "name it .txt"),
        ("missing.txt", "No such file"),
        ("empty", "no text in it"),
    ],
)
def test_a_bad_file_is_named_and_the_others_are_read(name, cause):
    for file in ["1.txt", "2.txt", "book.PDF", "pages.jsonl.gz", "pages.json", "notes.bo"]:
        write(file, file)
    Path("empty").mkdir()
    errors = []
    assert [page.text for page in read_pages(["1.txt", name, "2.txt"], report=errors.append)] == ["1.txt", "2.txt"]
    (error,) = errors
    assert str(error).startswith(name)
    assert cause in str(error)
    with pytest.raises(InputError):
        ids("1.txt", name)


def test_standard_input_is_told_apart_by_its_opening_and_named_by_its_content(monkeypatch):
    def piped(text):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return [(page.id, page.text) for page in read_pages(["-"])]

    assert piped(record("a", "ཀ")) == [("a", "ཀ")]
    ((first, text),) = piped("{D1}ཀ\r\n")
    assert text == "{D1}ཀ\r\n"
    assert piped("{D1}ཀ\r\n")[0][0] == first != piped("ཁ")[0][0]


def test_what_bdrcs_jobs_write_beside_a_volume_is_passed_over(make):
    Path("v").mkdir()
    Path("v/W1-I1-ab.parquet").write_bytes(make.parquet(["ཀ"]))
    for name in ["success.json", "W1-I1-ab-errors.jsonl.gz", "W1-I1-ab-gv.jsonl.zst", "W1-I1-ab.jsonl.gz"]:
        write(f"v/{name}", "not pages")
    assert [page.text for page in read_pages(["v"])] == ["ཀ"]


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(files, "ALWAYS_UNPACKED_BYTES", 1 << 20)
    Path("bomb.txt.gz").write_bytes(gzip.compress(b"a" * (8 << 20)))
    with pytest.raises(InputError, match="unpacks to over the limit of 1 MiB"):
        ids("bomb.txt.gz")


def test_wylie_is_converted_only_on_request():
    write("1.txt", "bkra shis/\r\nཀ་ (a note)\fbde legs/")
    assert next(read_pages(["1.txt"])).text.startswith("bkra")
    first, second = read_pages(["1.txt"], wylie=True)
    assert (first.text, first.after, second.text) == ("བཀྲ་ཤིས།\r\nཀ་ (a note)", "བདེ་ལེགས།", "བདེ་ལེགས།")
    write("2.txt", "ka \\U99999999")
    with pytest.raises(InputError, match="cannot be converted from Wylie"):
        list(read_pages(["2.txt"], wylie=True))


def test_acip_is_told_from_wylie_and_keeps_its_folio_marks_and_comments():
    write("1.txt", "@001A *, ,TSOGS KYI MCHOG RNAMS LA, [sic] (RTZA BA) DANG\foM AHhU~M/")
    first, second = read_pages(["1.txt"], wylie=True)
    assert first.text == "@001A ༄༅། །ཚོགས་ཀྱི་མཆོག་རྣམས་ལ། [sic] (རྩ་བ)་དང"
    assert second.text.startswith("ཨོཾ་ཨ")


def test_acip_gains_the_tshegs_that_it_does_not_type():
    write("1.txt", "SANGS\xa0RGYAS DANG, ,CHOS LA PHYAG\r\n'TSAL BA DAG\r\n,BYANG CHUB")
    assert next(read_pages(["1.txt"], wylie=True)).text == "སངས་རྒྱས་དང་། །ཆོས་ལ་ཕྱག་\r\nའཚལ་བ་དག\r\n།བྱང་ཆུབ"


def test_transkribus_lists_are_skipped_beside_its_pages(make):
    for name in "mets", "metadata", "doc":
        write(f"v/{name}.xml", "<list/>")
    write("v/page/1.xml", make.page_xml("ཀ").decode())
    assert [page.text for page in read_pages(["v"])] == ["ཀ"]


def test_a_pipe_in_a_folder_is_reported_and_not_waited_for():
    write("v/1.txt", "ཀ")
    os.mkfifo("v/2.txt")
    errors = []
    assert [page.text for page in read_pages(["v"], report=errors.append)] == ["ཀ"]
    assert ["it is a pipe" in str(error) for error in errors] == [True]


def test_folders_that_link_to_each_other_are_read_once():
    for name in ["all/a", "all/b", "all/c", "outside"]:
        write(f"{name}/text.txt", name)
        for other in ["all", "all/a", "all/b", "all/c", "outside"]:
            Path(name, f"to-{Path(other).name}").symlink_to(Path(other).absolute())
    for inputs in ["all"], ["all/a"], ["all", "outside"]:
        assert sorted(page.text for page in read_pages(inputs)) == ["all/a", "all/b", "all/c", "outside"]


def test_an_unpacked_export_of_transkribus_gives_each_page_once(make):
    for name in ["v/page/1.xml", "v/alto/1.xml", "v/txt/1.txt", "w/page/1.xml", "w/txt/other.txt"]:
        write(name, make.page_xml(name).decode() if name.endswith(".xml") else name)
    assert [page.text for page in read_pages(["."])] == ["v/page/1.xml", "w/page/1.xml", "w/txt/other.txt"]
