"""Small files that each show one fault."""

from pathlib import Path

import pytest

from zhudag.ingest import InputError, read_pages

CASES = Path(__file__).parent / "cases"
PRAYERS = (CASES / "prayers.expected.txt").read_text("utf-8").splitlines()
LINES = {
    "epub-inline-footnote.epub": [PRAYERS[0], "ཚོག །སྣར་ཐང", *PRAYERS[2:]],
    "epub-noteref-digits.epub": [PRAYERS[0], PRAYERS[1].replace("ང", "ད")],
    "epub-superscript-notes.epub": PRAYERS[:4],
    "epub-utf16.epub": PRAYERS[2:],
    "hocr-lstm-choices.hocr": ["བྱང་ཆུབ་ སེམས་དཔའ།"],
    "notepad-utf16.txt": PRAYERS,
    "page-custom-line-order.xml": PRAYERS[:3],
    "pdf-chromium-shadow.pdf": PRAYERS[:4],
    "pdf-control.pdf": PRAYERS,
    "pdf-space-after-stack.pdf": PRAYERS,
    "transkribus-export.zip": PRAYERS[1:3],
    "vlm.md": ["# སྐྱབས་འགྲོ།", "", *PRAYERS],
    "word.docx": PRAYERS[:1],
}


@pytest.mark.parametrize("name", LINES)
def test_a_file_gives_its_right_text(name):
    assert [line for page in read_pages([CASES / name]) for line in page.text.splitlines()] == LINES[name]


@pytest.mark.parametrize("name", ["pdf-latin-stacks-spaced.pdf", "pdf-word-map-ya-ra.pdf"])
def test_a_pdf_with_a_broken_font_is_refused_with_a_tool_that_mends_it(name):
    with pytest.raises(InputError, match=r"broken font map.*pdf-cmap-fix"):
        next(read_pages([CASES / name]))
