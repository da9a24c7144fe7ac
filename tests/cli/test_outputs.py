import json
import os
import shutil
from pathlib import Path

import pyarrow.parquet
import pytest
from sqlalchemy import func, select

from zhudag.corrector import loading
from zhudag.ingest import read_pages
from zhudag.store import Store, tables
from zhudag_events import Edit, EditEvent

pytestmark = pytest.mark.usefixtures("fake_corrector")

LOAD_RELEASES = loading.load_releases
NOISY, MENDED = "བྱད་ཆུཔ་ཀཀཀ།", "བྱང་ཆུཔ་ཀཀཀ།"
TEI = """<?xml version='1.0'?>\r
<t:TEI xmlns:t="http://www.tei-c.org/ns/1.0"><t:teiHeader>བྱད</t:teiHeader><t:text><t:p  rend='x'>
  {}་ཆུཔ། བྱ<t:hi>ད</t:hi>་<!-- བྱད --><t:note>བྱད</t:note></t:p></t:text></t:TEI>"""


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())


def column(name, column="corrected"):
    return pyarrow.parquet.read_table(name)[column].to_pylist()


def results(folder="out"):
    return {path.as_posix(): path.stat().st_ino for path in Path(folder).rglob("[!.]*") if path.is_file()}


def stored(location):
    with Store(location, create=False) as store, store.reading() as connection:
        return connection.scalar(select(func.count()).select_from(tables.pages))


def test_parquet_has_the_original_the_edits_and_the_corrected_text(zhudag):
    write("in.txt", f"{NOISY}\fEnglish")
    assert zhudag("correct", "in.txt", "-o", "out.parquet").status == 0
    first, second = pyarrow.parquet.read_table("out.parquet").to_pylist()
    assert (first["original"], first["corrected"], first["position"], first["applied"]) == (
        NOISY,
        MENDED,
        1,
        "confident",
    )
    assert [(edit["start"], edit["replacement"]) for edit in first["edits"]] == [(0, "བྱང"), (4, "ཆུབ"), (8, None)]
    assert (second["status"], second["corrected"], second["edits"]) == ("skipped", "English", [])
    assert (set(first) >= set(EditEvent.model_fields), set(first["edits"][0])) == (True, set(Edit.model_fields))


def test_a_folder_gets_a_file_for_each_volume_and_resumes_where_it_stopped(zhudag):
    for name, text in {"a/p1.txt": NOISY, "a/p2.txt": "ཀ", "b/v1.txt": "ཁ\fག", "b/v2.txt": "ང\ffail"}.items():
        write(f"in/{name}", text)
    assert zhudag("correct", "in", "-o", "out/").status == 130
    before = results()
    assert sorted(before) == ["out/a/pN.txt.parquet", "out/b/v1.txt.parquet"]
    assert column("out/a/pN.txt.parquet") == [MENDED, "ཀ"]

    write("in/b/v2.txt", "ང\fཅ")
    shutil.move("in", "moved")
    result = zhudag("correct", "moved", "-o", "out")
    assert (result.status, "1 volume written to out, and 2 finished before" in result.err) == (0, True)
    assert before.items() < results().items()
    assert column("out") == [MENDED, "ཀ", "ཁ", "ག", "ང", "ཅ"]

    write("moved/a/p3.txt", "ཆ")
    assert "1 volume written" in zhudag("correct", "moved", "-o", "out").err
    assert "3 volumes written" in zhudag("correct", "moved", "-o", "out", "--apply", "none").err


def test_another_release_does_a_finished_volume_again(zhudag, monkeypatch):
    write("in/book.txt", NOISY)
    zhudag("correct", "in", "-o", "out/")
    other = loading.load_releases(None)
    other.identity = "other"
    monkeypatch.setattr(loading, "load_releases", lambda *_: other)
    assert "1 volume written" in zhudag("correct", "in", "-o", "out/").err


def test_a_bad_volume_stops_no_other_is_tried_again_and_replaces_no_whole_result(zhudag):
    write("in/a.pdf", "not a PDF")
    write("in/b.csv", "id,text\n1,ཀ\n2,ཁ\n")
    assert zhudag("correct", "in", "-o", "out/").status == 1
    write("in/b.csv", "id,text\n1,ཀ\n2,ཁ,ག\n")
    for _ in range(2):
        result = zhudag("correct", "in", "-o", "out/")
        assert (result.status, "a.pdf" in result.err, "b.csv, line 3" in result.err) == (1, True, True)
    assert column("out/b.csv.parquet") == ["ཀ", "ཁ"]
    assert list(results()) == ["out/b.csv.parquet"]


def test_a_folder_keeps_files_that_were_not_made_from_this_input(zhudag):
    write("a/book.txt", NOISY)
    write("b/book.txt", MENDED)
    shutil.copystat("a/book.txt", "b/book.txt")
    zhudag("correct", "a", "-o", "out/", "--format", "text")
    for source, out in ("b", "out"), ("a/book.txt", "a"):
        result = zhudag("correct", source, "-o", out, "--format", "text")
        assert (result.status, "was not made from it" in result.err) == (1, True)
    assert (Path("out/book.txt").read_text("utf-8"), Path("a/book.txt").read_text("utf-8")) == (MENDED, NOISY)


def test_tei_keeps_its_markup_and_a_second_run_changes_nothing(zhudag):
    write("in.xml", TEI.format("བྱད"))
    result = zhudag("correct", "in.xml", "-o", "out.xml")
    expected = TEI.format("<t:choice><t:orig>བྱད</t:orig><t:corr>བྱང</t:corr></t:choice>")
    expected = expected.replace("<t:hi>ད", "<t:hi><t:choice><t:orig>ད</t:orig><t:corr>ང</t:corr></t:choice>")
    assert (result.status, Path("out.xml").read_bytes().decode()) == (0, expected)
    assert zhudag("correct", "out.xml").out == expected
    assert zhudag("correct", "in.xml", "--apply", "none").out == TEI.format("བྱད")


def test_tei_files_are_not_joined_and_other_formats_become_tei(zhudag):
    write("in/a.xml", TEI.format("ཀ"))
    write("in/b.txt", f"{NOISY}\fཀ")
    result = zhudag("correct", "in", "-o", "out.xml")
    assert (result.status, "cannot be joined" in result.err, Path("out.xml").exists()) == (1, True, False)
    assert zhudag("correct", "in", "-o", "out/", "--format", "tei").status == 0
    assert [page.text for page in read_pages(["out/b.txt.xml"])] == [MENDED, "ཀ"]
    assert Path("out/a.xml").read_bytes() == zhudag("correct", "in/a.xml").out.encode()


def test_the_store_is_filled_once_however_often_the_file_is_corrected_edited_or_moved(zhudag):
    write("v/book.txt", f"{NOISY}\f" * 250)
    result = zhudag("correct", "v", "--store", "my.sqlite")
    assert (result.status, result.out, stored("my.sqlite")) == (0, "", 250)
    assert "zhudag review --store" in result.err
    assert "the store itself" in zhudag("correct", "v", "--store", "my.sqlite", "-o", "my.sqlite").err
    write("v/book.txt", f"{NOISY}\f" * 249 + "ཀ")
    shutil.move("v", "w")
    assert zhudag("correct", "w", "--store", "my.sqlite", "--volume", "book").status == 0
    assert zhudag("correct", "w", "--store", "my.sqlite", "-o", "out/").status == 0
    assert stored("my.sqlite") == 250


def test_a_file_that_is_older_than_the_stored_text_is_reported(zhudag):
    write("a.csv", "id,text\n1,ཀ\n2,ག\n")
    assert "newer text" not in zhudag("correct", "a.csv", "--store", "my.sqlite").err
    write("a.csv", "id,text\n1,ཁ\n2,ག\n")
    os.utime("a.csv", (1000, 1000))
    assert "a newer text for 1 page, such as 1." in zhudag("correct", "a.csv", "--store", "my.sqlite").err


def test_a_store_takes_no_second_text_under_one_id(zhudag):
    write("in/a.csv", "id,text\n1,ཀ\n")
    write("in/b.csv", "id,text\n1,ཁ\n")
    result = zhudag("correct", "in", "--store", "my.sqlite", "-o", "out/")
    assert (result.status, "already has another text" in result.err) == (1, True)


def test_protected_terms_reach_the_corrector(zhudag, monkeypatch):
    monkeypatch.setattr(loading, "load_releases", LOAD_RELEASES)
    write("in.txt", "ཆོས་ ཀྱིི་རྒྱལ།")
    write("terms.txt", "ཀྱིི")
    assert zhudag("correct", "in.txt").out == "ཆོས་ ཀྱི་རྒྱལ།"
    assert zhudag("correct", "in.txt", "--protected", "terms.txt").out == "ཆོས་ ཀྱིི་རྒྱལ།"


def test_wylie(zhudag):
    write("in.jsonl", json.dumps({"id": "1", "source": "ocr", "text": "byad chub/"}))
    assert zhudag("correct", "in.jsonl", "--wylie", "--format", "text").out == "བྱང་ཆུབ།"


def test_the_demo_ends_in_the_store_that_review_opens_but_not_in_a_shared_one(zhudag, monkeypatch, tmp_path):
    assert zhudag("demo").err.count("zhudag review\n") == 1
    assert stored(os.environ["ZHUDAG_STORE"]) == 5
    monkeypatch.setenv("ZHUDAG_STORE", "postgresql:///?host=" + str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert "zhudag review --store" in zhudag("demo").err


@pytest.mark.parametrize("text", [NOISY, f"{NOISY}\fpoison"])
def test_a_rerun_keeps_a_result_that_the_user_has_edited(zhudag, text):
    command = "correct", "in", "-o", "out/", "--format", "text"
    write("in/book.txt", text)
    zhudag(*command)
    write("out/book.txt", "proofread")
    assert zhudag(*command).status == ("poison" in text)
    write("in/book.txt", f"{NOISY}\fཀ")
    result = zhudag(*command, "--store", "my.sqlite")
    assert (result.status, "has been edited" in result.err, stored("my.sqlite")) == (1, True, 2)
    assert Path("out/book.txt").read_text() == "proofread"
    assert zhudag(*command, "--overwrite").status == 0
    assert Path("out/book.txt").read_text("utf-8") == f"{MENDED}\fཀ"


@pytest.mark.parametrize(("edited", "expected"), [(False, MENDED), (True, "old")])
def test_a_receipt_without_a_hash_tells_an_edit_by_its_time(zhudag, edited, expected):
    write("in/book.txt", NOISY)
    write("out/book.txt", "old")
    write("out/.book.txt.done", json.dumps([str(Path("in/book.txt").resolve()), "an earlier release"]))
    os.utime("out/.book.txt.done" if edited else "out/book.txt", (1000, 1000))
    zhudag("correct", "in", "-o", "out/", "--format", "text")
    assert Path("out/book.txt").read_text("utf-8") == expected


def test_a_rerun_fills_a_store_that_was_deleted_and_leaves_the_results(zhudag):
    command = "correct", "in", "-o", "out/", "--store", "my.sqlite"
    write("in/book.txt", f"{NOISY}\fཀ\fཁ")
    zhudag(*command)
    before = results()
    assert "1 finished before" in zhudag(*command).err
    Path("my.sqlite").unlink()
    assert "1 volume went only into the store" in zhudag(*command).err
    assert (stored("my.sqlite"), results()) == (3, before)


def test_a_page_that_fails_stops_no_backlog(zhudag):
    write("in/a.txt", f"poison\f{NOISY}")
    write("in/b.txt", f"{NOISY}\fཀ")
    for _ in range(2):
        assert zhudag("correct", "in", "-o", "out/").status == 1
        assert column("out") == ["poison", MENDED, MENDED, "ཀ"]


def page_xml(text):
    return f"<PcGts><Page><TextRegion><TextLine><TextEquiv><Unicode>{text}</Unicode></TextEquiv></TextLine></TextRegion></Page></PcGts>"  # noqa: E501


def test_a_file_of_the_inputs_own_kind_is_a_copy_with_the_edits(zhudag):
    write("p.xml", page_xml(NOISY))
    Path("a.txt").write_bytes(NOISY.encode("utf-16"))
    assert (zhudag("correct", "p.xml", "-o", "q.xml").status, zhudag("correct", "a.txt", "-o", "b.txt").status) == (
        0,
        0,
    )
    assert (Path("q.xml").read_text("utf-8"), Path("b.txt").read_bytes()) == (page_xml(MENDED), MENDED.encode("utf-16"))
    assert "<TEI" in zhudag("correct", "p.xml", "--format", "tei").out
    assert "Cannot write .docx" in zhudag("correct", "p.xml", "-o", "q.docx").err


def test_a_folder_of_copies_has_one_for_each_file_and_resumes(zhudag):
    command = "correct", "in", "-o", "out/", "--format", "original"
    for name in "p1.xml", "p2.xml":
        write(f"in/{name}", page_xml(NOISY))
    assert zhudag(*command).status == 0
    assert "1 finished before" in zhudag(*command).err
    write("out/p1.xml", "proofread")
    write("in/p2.xml", page_xml(NOISY * 2))
    write("in/table.csv", "id,text\n1,ཀ\n")
    result = zhudag(*command)
    assert (result.status, "has been edited" in result.err, "only into" in result.err) == (1, True, True)
    assert {name: Path(name).read_text("utf-8") for name in results()} == {
        "out/p1.xml": "proofread",
        "out/p2.xml": page_xml(MENDED * 2),
    }


@pytest.mark.parametrize("out", ["out.hocr", "out/"])
def test_no_copy_is_made_of_a_file_with_a_page_that_could_not_be_read(zhudag, out):
    write("in.hocr", f"<div class='ocr_page'>ཀ</div><div class='ocr_page'>{'ཀ' * 200_001}</div>")
    assert zhudag("correct", "in.hocr", "-o", out, "--format", "original").status == 1
    assert list(results(".")) == ["in.hocr"]


def test_a_long_text_comes_out_of_the_store_with_no_page_breaks_of_ours(zhudag):
    write("in.txt", text := "ཀ་ཁ། ག་ང།\r\n" * 3000)
    zhudag("correct", "in.txt", "--store", "my.sqlite")
    assert stored("my.sqlite") > 2
    assert zhudag("export", "--store", "my.sqlite", "--apply", "none").out == text
    assert "<pb" not in zhudag("export", "--store", "my.sqlite", "--format", "tei").out
    write("volume-7.txt", NOISY)
    assert "<pb" not in zhudag("correct", "volume-7.txt", "--format", "tei").out
