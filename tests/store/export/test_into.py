import gzip
import re
import runpy
from pathlib import Path
from zipfile import ZipFile

import pytest

from zhudag.ingest import read_pages

MAKE = runpy.run_path(Path(__file__).parents[3] / "scripts/make_inputs.py")
ETEXT = Path(__file__).parents[2] / "ingest/cases/bdrc-markup.xml"


@pytest.fixture
def review(desk, tmp_path):
    """Store files with an edit for each ད, and accept each page's first."""

    def review(name, content=None, *, accept=True, **options):
        if content is not None:
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        pages = list(read_pages([tmp_path / name], **options))
        changes = ([(*found.span(), "ང") for found in re.finditer("ད", page.text)] for page in pages)
        desk.store.add(pages, [desk.event(page, *own) for page, own in zip(pages, changes, strict=True)])
        for page in pages:
            if accept and "ད" in page.text:
                desk.decide("accepted", 0, id=page.id)
        return pages

    return review


@pytest.fixture
def into(desk, zhudag):
    return lambda *arguments: zhudag("export", "--store", desk.store.location, "--into", *arguments)


def test_an_etext_keeps_all_its_markup_and_an_edit_with_no_place_is_named(review, into, desk):
    first, _ = review("a.xml", ETEXT.read_bytes())
    desk.decide("accepted", 2, id=first.id)  # within `unclear`
    result = into("a.xml", "-o", "b.xml")
    copy, choice = Path("b.xml").read_text("utf-8"), "<choice><orig>ད</orig><corr>ང</corr></choice>"
    assert (result.status, copy.count(choice), copy.replace(choice, "ད")) == (0, 2, ETEXT.read_text("utf-8"))
    assert "a.xml, page 1: left out the edit of 'ད' to 'ང'" in result.err
    assert "with 2 edits applied" in result.err


def test_a_file_is_known_by_its_text_whatever_it_is_called(review, into):
    review("a.txt", "\ufeffདད\r\n\f\fད\f", volume="mine")
    Path("renamed.txt.gz").write_bytes(gzip.compress(Path("a.txt").read_bytes()))
    assert into("renamed.txt.gz").out == "\ufeffངད\r\n\f\fང\f"
    assert into("a.txt", "--apply", "confident").out == "\ufeffངང\r\n\f\fང\f"
    assert into("a.txt", "--apply", "none").out == "\ufeffདད\r\n\f\fད\f"


@pytest.mark.parametrize("text", ["ཀ་ད", "ཀ་ད\fཁ\fག", "ཀ་ད\fག", "ཁ\fཀ་ད", "ཀ་ད\n\fཁ", "ཁ", ""])
def test_another_text_is_refused(review, into, text):
    review("a.txt", "ཀ་ད\fཁ")
    Path("a.txt").write_bytes(text.encode())
    result = into("a.txt", "-o", "b.txt")
    assert (result.status, "not the file that was reviewed" in result.err, Path("b.txt").exists()) == (1, True, False)


def test_a_text_that_was_reviewed_twice_is_not_guessed_at(review, into):
    review("a.txt", "ད", volume="one")
    review("a.txt", volume="two", accept=False)
    assert "--volume" in into("a.txt").err
    assert [into("a.txt", "--volume", name).out for name in ("one", "two")] == ["ང", "ད"]


def test_a_folder_of_pages_is_mirrored_and_pages_that_read_alike_keep_their_own_decisions(review, into, desk):
    Path("scans").mkdir()
    for number in 1, 2:
        Path(f"scans/p{number}.xml").write_bytes(MAKE["page_xml"]("ཀ་ད"))
    desk.decide("accepted", 0, id=review("scans", accept=False)[1].id)
    assert into("scans", "-o", "copies").status == 0
    assert [Path(f"copies/p{n}.xml").read_bytes() for n in (1, 2)] == [MAKE["page_xml"](t) for t in ("ཀ་ད", "ཀ་ང")]
    assert into("scans/p2.xml").out.encode() == MAKE["page_xml"]("ཀ་ང")


def test_a_zip_export_is_copied_whole_and_its_unpacked_pages_are_known_too(review, into):
    review("book.zip", MAKE["export"](["ཀ་ད", "ཁ"]))
    assert into("book.zip", "-o", "copy.zip").status == 0
    with ZipFile("book.zip") as old, ZipFile("copy.zip") as new:
        assert [name for name in new.namelist() if new.read(name) != old.read(name)] == ["book/page/0.xml"]
        assert new.read("book/page/0.xml") == into(old.extract("book/page/0.xml")).out.encode()


def test_a_word_file_names_the_reviewer(review, into):
    review("a.docx", MAKE["word_with"]("<w:p><w:r><w:t>ཀ་ད</w:t></w:r></w:p>"))
    assert into("a.docx", "-o", "b.docx").status == 0
    with ZipFile("b.docx") as copy:
        assert copy.read("word/document.xml").count(b'w:author="Pema"') == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("in/a.txt -o in/a.txt --overwrite", "never overwritten"),
        ("in/a.txt -o in/ --overwrite", "never overwritten"),
        ("in -o in/copies/", "outside it"),
        ("in -o b.txt", "give -o a folder"),
        ("in/a.txt -o b.docx", "would be plain text"),
        ("in/a.txt -o b.txt --format tei", "Leave out --format"),
        ("a.csv -o b.csv", "can be written only into"),
        ("missing.txt -o b.txt", "No such file"),
        ("- -o b.txt", "cannot be a pipe"),
    ],
)
def test_what_cannot_be_copied_is_refused_with_the_cause(review, into, arguments, cause):
    review("in/a.txt", "ད")
    review("a.csv", "id,text\n1,ཀ\n")
    result = into(*arguments.split())
    assert (result.status, cause in result.err) == (1, True)
    assert (Path("in/a.txt").read_text("utf-8"), list(Path().glob("b.*"))) == ("ད", [])
