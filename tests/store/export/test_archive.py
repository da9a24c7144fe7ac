"""The rules here are those that BDRC's validator applies to a file's raw lines."""

import hashlib
import io
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zhudag.writers.archive import normalised, write_etext
from zhudag.writers.corrected import CorrectedPage
from zhudag_events import Edit, Page


@pytest.fixture
def archive(desk, zhudag):
    return lambda *more: zhudag("export", "--store", desk.store.location, "--format", "archive", "-o", "IE1", *more)


def body(content):
    return content.split('preserve">\n')[1].split("\n</p>")[0].split("\n")


def test_the_folder_has_bdrcs_names_and_header_and_nothing_else(desk, archive, tmp_path):
    desk.put("བྱད་ཆུབ\r\n", (2, 3, "ང"), volume="scans/VE1ER123-5a5a", label="1a", position=1)
    desk.decide("accepted", 0)
    assert archive().status == 0
    files = sorted(path for path in (tmp_path / "IE1").rglob("*") if path.is_file())
    assert [path.relative_to(tmp_path).as_posix() for path in files] == [
        "IE1/archive/VE1ER123/UT1ER123_0001.xml",
        "IE1/sources/VE1ER123/UT1ER123_0001.txt",
    ]
    assert files[1].read_bytes().decode() == "བྱད་ཆུབ\r\n"
    assert {idno.get("type"): idno.text for idno in ElementTree.parse(files[0]).iterfind(".//{*}idno")} == {
        "src_path": "VE1ER123/UT1ER123_0001.txt",
        "src_sha256": hashlib.sha256(files[1].read_bytes()).hexdigest(),
        "bdrc_ie": "http://purl.bdrc.io/resource/IE1",
        "bdrc_ve": "http://purl.bdrc.io/resource/VE1ER123",
        "bdrc_ut": "http://purl.bdrc.io/resource/UT1ER123_0001",
    }
    assert body(files[0].read_bytes().decode()) == [
        '<pb n="1a"/>',
        "<lb/><choice><orig>བྱད་</orig><corr>བྱང་</corr></choice>ཆུབ",
    ]
    assert "Pema" in (tmp_path / "IE1.provenance/UT1ER123_0001.jsonl").read_text("utf-8")
    assert "--overwrite" in archive().err


def test_volume_ids_are_given_or_made_up_with_a_warning_and_never_shared_by_chance(desk, archive, tmp_path):
    for name in "a b", "a-b", "ཀ":
        desk.put("ཀ", id=name, volume=name)
    assert "once for each volume" in archive("--volume-id", "VE1").err
    assert "not the id" in archive("--volume", "ཀ", "--volume-id", "../VE1").err
    assert archive(*["--volume-id", "VE1"] * 3).status == 0
    assert sorted(path.stem for path in tmp_path.glob("IE1/archive/VE1/*")) == ["UT1_0001", "UT1_0002", "UT1_0003"]
    assert "--volume-id" in archive().err
    assert len(list(tmp_path.glob("IE1/archive/VE*/UT*_0001.xml"))) == 4


def written(*pages):
    write_etext(out := io.BytesIO(), "UT1_0001", {"src_path": "a.txt"}, pages)
    return out.getvalue().decode()


def page(text, *edits, **fields):
    return CorrectedPage(Page(id="-", source="ocr", text=text, **fields), edits)


def edit(text, start, end, new, tier="confident"):
    span = {"start": start, "end": end, "original": text[start:end]}
    return Edit(**span, replacement=new, kind="spelling", stage="model", confidence=0.9, tier=tier)


def test_a_missing_image_gets_an_empty_pb_and_an_image_name_is_no_folio():
    pages = page("ཀ", position=2, label="I1CZ350002.tif"), page("ཁ", position=4, label="93xa"), page("", position=5)
    assert body(written(*pages)) == ["<pb/>", "<pb/>", "<lb/>ཀ", "<pb/>", '<pb n="93xa"/>', "<lb/>ཁ", "<pb/>"]


def test_unpaginated_text_has_no_pb_and_keeps_its_line_ends_beside_a_choice():
    last = page("ཁ།\nག\nད\nཅ", edit("ཁ།\nག\nད", 5, 6, "ང", "suggested"), break_before="none", position=2)
    assert body(written(page("ཀ། ", break_before="section", position=1), last)) == [
        "ཀ། ཁ།",
        "ག",
        '<lb/><choice><orig>ད</orig><corr cert="low">ང</corr></choice>',
        "<lb/>ཅ",
    ]


def test_both_readings_are_normalised_and_no_letter_is_lost_to_it():
    text = "\ufeff \u0f43\u00a0\u00a0ཀིྱ\0་ཥ་\u0f00 \r\n\r\nྱཀ༌༎"
    assert body(written(page(text, edit(text, 2, 3, "\u0f52"))))[1:] == [
        "<lb/><choice><orig>ག\u0fb7</orig><corr>ད\u0fb7</corr></choice> ཀྱི་&#xF65;་ཨོཾ",
        "<lb/>ྱཀ༌༎",
    ]


LINE = st.text(st.sampled_from("ཀགྱིུ\u0f73\u0f43ཥ་། \t\u00a0\u200b\0<&"), max_size=6)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.tuples(LINE, LINE, LINE, st.sampled_from(["", "\n", "\r\n", "\r", "\u2028"])), max_size=6))
def test_the_lines_are_clean_and_read_as_the_normalised_text_before_and_after(pieces):
    text, edits = "", []
    for kept, old, new, ending in pieces:
        edits.append(edit(text := text + kept + old, len(text) - len(old), len(text), new))
        text += ending + "ཀ"
    content = written(corrected := page(text, *edits))
    assert not re.search("\n\n| \n|\n |  |[\r\t\u00a0\0]|&#13;|<lb/>\n", content)
    for dropped, expected in ("corr", text), ("orig", corrected.text):
        root = ElementTree.fromstring(re.sub(f"<{dropped}>.*?</{dropped}>", "", content))
        lines = "".join(root.find(".//{*}body").itertext()).split("\n")
        assert list(filter(None, lines)) == list(filter(None, map(normalised, expected.splitlines())))
