"""The map from a page's text to its file's bytes, with which edits are written back."""

import io
from html import unescape
from zipfile import ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zhudag.ingest import read_entries
from zhudag.ingest.readers import text as plain_text

quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)
TEXT = ["ཀ་", "ཁི", "། ", "\n", "\r\n  ", "&amp;", "&#3904;", "<!--c-->"]
PARTS = {
    ".xml": ["<lb/>", "<pb/>", "<hi>ག་</hi>", "<gap/>", "<![CDATA[ཅ]]>", "<sic>ད</sic>"],
    ".hocr": [
        "<br>",
        "<span class=ocrx_word>ག</span>",
        "</div><div class='ocr_page'>",
        "& ",
        "&nbsp;",
        "< ",
        "<del>x</del>",
    ],
    ".docx": [
        "</w:t><w:tab/><w:t>",
        '</w:t><w:br w:type="page"/><w:t>',
        "</w:t></w:r></w:p><w:p><w:r><w:rPr><w:b/></w:rPr><w:t>",
    ],
}
FRAMES = {
    ".xml": "\ufeff<TEI><text><p>ཀ{}</p></text></TEI>\n",
    ".hocr": "\ufeff<!DOCTYPE html><title>ཀ</title><div class=ocr_page>ཀ{}</div>\n",
    ".docx": "<w:p><w:r><w:rPr><w:b/></w:rPr><w:t>ཀ{}</w:t></w:r></w:p>",
}


def check_runs(entry, runs):
    assert "".join(run.text for run in runs) == entry.page.text
    for run in runs:
        if run.editable:
            assert run.text == unescape(entry.markup.content[run.start : run.end].decode()).replace("\r\n", "\n")


@pytest.mark.parametrize("suffix", PARTS)
@quick
@given(data=st.data(), encoding=st.sampled_from(["utf-8", "utf-16-le", "utf-16-be"]))
def test_the_parts_join_to_the_file_and_each_run_is_its_bytes(tmp_path_factory, make, suffix, data, encoding):
    source = FRAMES[suffix].format("".join(data.draw(st.lists(st.sampled_from(TEXT + PARTS[suffix]), max_size=15))))
    path = tmp_path_factory.getbasetemp() / f"text{suffix}"
    path.write_bytes(content := make.word_with(source) if suffix == ".docx" else source.encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plain_text, "PAGE_CHARACTERS", 8)
        entries = list(read_entries([path]))
    if suffix == ".docx":
        content = ZipFile(io.BytesIO(content)).read(entries[0].markup.member)
        assert {run.style for e in entries for run in e.markup.runs if run.editable} == {b"<w:rPr><w:b/></w:rPr>"}
    assert b"".join(entry.markup.content for entry in entries).decode().encode(entries[0].encoding) == content
    for entry in entries:
        check_runs(entry, entry.markup.runs)


@pytest.mark.parametrize("suffix", PARTS)
def test_the_map_holds_across_the_parsers_chunks(tmp_path, make, suffix):
    (path := tmp_path / f"text{suffix}").write_bytes(make.FORMATS[suffix](["ཀ་ & ཁི་ག།\nང་ཅ།" * 200] * 12))
    entries = list(read_entries([path]))
    assert len(entries) == 12
    for entry in entries:
        check_runs(entry, entry.markup.runs)


def test_page_xml_maps_the_copies_of_its_lines_too(tmp_path):
    reading = "<TextEquiv><Unicode>{}</Unicode></TextEquiv>".format
    words = "".join(f"<Word>{reading(word)}</Word>" for word in ["ཀ&amp;", "differs", "ཁ"])
    lines = f'<TextLine index="2">{reading("ག")}</TextLine><TextLine index="1">{words}{reading("ཀ&amp; ཁ")}</TextLine>'
    region = reading("ག&#13;\nཀ&amp; ཁ")
    (path := tmp_path / "1.xml").write_text(
        f"<PcGts><Page><TextRegion>{lines}{region}</TextRegion></Page></PcGts>", "utf-8"
    )
    (entry,) = read_entries([path])
    levels = [entry.markup.runs, *entry.markup.copies]
    for runs in levels:
        check_runs(entry, runs)
    assert ["".join(run.text for run in runs if run.editable) for runs in levels] == ["ཀ& ཁག", "ཀ& ཁག", "ཀ&ཁ"]
    assert len({runs[0].start for runs in levels}) == 3
