import io
import zipfile

import pytest

from zhudag.ingest import files
from zhudag.rules.triage import reason_to_skip

GOOD = "བྱང་ཆུབ་སེམས་མཆོག་རིན་པོ་ཆེ། །"
BROKEN = "ཀུན་མDེན་རྒྱལ་བའི་གསང་Fིང་ས་ཆེན་འདི་Fེལ་མཁས།"
LEGACY = "!, ,:)3-.0=-$>A/-eJ-;%-^R$-$A-$8A-2~J/-L-5=-IA-=$-=J/-/$-"


@pytest.mark.parametrize("suffix", [".pdf", ".epub"])
@pytest.mark.parametrize(
    ("pages", "cause"),
    [([BROKEN, "ཀ་ཁ།", BROKEN], "broken font map"), ([LEGACY], "legacy font"), (["Only English."], "no Tibetan")],
)
def test_a_book_with_useless_text_gives_its_diagnosis_and_no_page(load, make, suffix, pages, cause):
    read, (error,) = load(f"book{suffix}", make.FORMATS[suffix](pages), "ocr")
    assert not read
    assert cause in error


@pytest.mark.parametrize("suffix", [".pdf", ".epub"])
def test_a_few_broken_pages_are_skipped_whatever_the_source(load, make, suffix):
    pages, errors = load(f"book{suffix}", make.FORMATS[suffix]([GOOD, BROKEN, GOOD]), "ocr")
    assert ([bool(reason_to_skip(page)) for page in pages], errors) == ([False, True, False], [])


def test_a_scan_is_named_as_one_and_its_ocr_layer_is_ocr(load, make):
    pages, (error,) = load("scan.pdf", make.pdf(["", "A library's stamp"], scanned=True))
    assert (pages, "it is scanned" in error) == ([], True)
    pages, (error,) = load("scan.pdf", make.pdf([GOOD, "", ""], scanned=True))
    assert [(page.text, page.source) for page in pages[:2]] == [(GOOD, "ocr"), ("", "pdf")]
    assert "partly scanned: 2 of its 3 pages" in error


def test_a_raised_vowel_sign_does_not_end_its_line(load, make):
    # The vowel's glyph lies wholly above the letters', on the same baseline. The replacements keep the file's length.
    content = (
        make.pdf(["ཀ\nི\nཀ\nཀ"])
        .replace(b"/M" * 8, b"/period/quotedbl", 1)
        .replace(b"6 Tf 12 TL 9 780", b"60 Tf 70 TL 9 99")
    )
    (page,), _ = load("book.pdf", content.replace(b"T*", b"  ", 2))
    assert page.text == "ཀིཀ\nཀ"


def test_a_pdf_in_wylie_is_read(load, make):
    (page,), _ = load("book.pdf", make.pdf(["sangs rgyas chos dang tshogs kyi mchog rnams la/"]))
    assert page.text.startswith("sangs rgyas")


def test_a_long_chapter_is_cut_at_a_shad(load, make):
    pages, _ = load("book.epub", make.epub([GOOD * 1000]))
    assert "".join(page.text for page in pages) == GOOD * 1000
    assert [page.text[-3:] for page in pages] == ["། །"] * 4


def test_an_epub_that_is_locked_has_entities_or_unpacks_past_the_limit_is_refused(load, make, monkeypatch):
    def fault(pages=(GOOD,), **members):
        return load("book.epub", make.epub(pages, **members))[1]

    assert not fault(encryption='<e><CipherReference URI="book/font.otf"/></e>')
    assert "DRM" in fault(encryption='<e><CipherReference URI="book/text/c%200.xhtml"/></e>')[0]
    assert "none is resolved" in fault(container='<!DOCTYPE c [<!ENTITY e SYSTEM "other.xml">]><c>&e;</c>')[0]
    monkeypatch.setattr(files, "ALWAYS_UNPACKED_BYTES", 1 << 20)
    assert "unpacks to over the limit" in fault([GOOD * 50_000])[0]


def test_a_chapter_whose_head_is_left_open_is_read(load):
    with zipfile.ZipFile(book := io.BytesIO(), "w") as members:
        members.writestr("META-INF/container.xml", '<rootfile full-path="book.opf"/>')
        members.writestr("book.opf", '<package><item id="a" href="a.html"/><itemref idref="a"/></package>')
        members.writestr("a.html", "<html><head><title>A</title><body><p>བྱང་ཆུབ་སེམས་དཔའ།</p></body></html>")
    assert [page.text for page in load("a.epub", book.getvalue())[0]] == ["བྱང་ཆུབ་སེམས་དཔའ།"]


def spans(page):
    return [(page.text[span.start : span.end], span.role) for span in page.spans]


@pytest.mark.parametrize(
    ("body", "text", "notes"),
    [
        ('ཆོས<sup><a href="notes.html#n1">[1]</a></sup>་དང་།', "ཆོས་དང་།", []),
        ('ཆོས་<span role="doc-pagebreak">༡༢</span>དང་། 10<sup>2</sup>', "ཆོས་དང་། 102", []),
        ('ཆོ<a href="#n">[<span>1</span>]</a>ས་<sup>1,2</sup>ད<span class="page-number">3</span>ང་།', "ཆོས་དང་།", []),
        ('ཆོས<sup><a href="#n">1</a>,<a href="#m">2</a></sup>་<a role="doc-noteref">མཆན་༣</a>དང་།', "ཆོས་དང་།", []),
        ('<a href="a#c"><span>ལེའུ་</span><span>༣</span> ཆོས<sup>1</sup></a>', "ལེའུ་༣ ཆོས", []),
        ('སངས་<a epub:type="noteref">རྒྱས་ཆོས་</a>ད<span class="pageno" id="p3">ང་ཚོགས།', "སངས་རྒྱས་ཆོས་དང་ཚོགས།", []),
        ('<a href="#n">ཆོས</a>་<span hidden>ཀ</span>དང་།<span class="footnote">ཁ</span>', "ཆོས་དང་།\nཀ\nཁ", ["ཀ", "ཁ"]),
        ('ཆོས་དང་།<aside epub:type="footnote"><p><a role="doc-backlink">1</a>ཀ</p></aside>ཁ', "ཆོས་དང་།\nཀ\nཁ", ["ཀ"]),
    ],
)
def test_an_epubs_notes_and_page_numbers_do_not_fuse_with_its_text(load, make, body, text, notes):
    package = '<package><item id="a" href="a.html"/><itemref idref="a"/></package>'
    members = {"META-INF/container.xml": '<rootfile full-path="p"/>', "p": package, "a.html": f"<div>{body}</div>"}
    (page,), _ = load("a.epub", make.zipped(members))
    assert (page.text, spans(page)) == (text, [(note, "note") for note in notes])


def test_a_word_file_gives_its_text_as_word_shows_it_and_then_its_notes(load, make):
    def run(content, style=""):
        return f"<w:r><w:rPr>{style}</w:rPr>{content if '<' in content else f'<w:t>{content}</w:t>'}</w:r>"

    box = f"<w:txbxContent><w:p>{run('ཅ')}</w:p></w:txbxContent>"
    reference, page_break = run('<w:footnoteReference w:id="1"/>'), run('<w:br w:type="page"/>')
    body = f"""<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr>{run("ཆོ", "<w:b/>")}{reference}{run("ས་")}
      <w:del>{run("<w:delText>ད</w:delText><w:tab/>")}</w:del><w:ins>{run("ང")}</w:ins>{run("<w:tab/><w:t>ཀ</w:t><w:br/>")}
      {run("<w:instrText>PAGE</w:instrText>")}{run("ཁ", "<w:vanish/>")}{run("ག", '<w:vanish w:val="0"/>')}</w:p><w:p/>
      <w:p>{run(f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>")}{page_break}{run("ཆ")}</w:p>"""
    notes = f"""<w:footnote w:type="separator"><w:p>{run("<w:separator/>")}</w:p></w:footnote>
      <w:footnote w:id="1"><w:p>{run("ཇ")}</w:p></w:footnote>"""
    pages, errors = load("a.docx", make.word_with(body, footnotes=notes))
    assert ([page.text for page in pages], errors) == (["ཆོས་ང\tཀ\nཁག\n\n\nཅ", "ཆ", "ཇ"], [])
    assert [page.break_before for page in pages] == ["section", "page", "section"]
    assert list(map(spans, pages)) == [[("ཁ", "note")], [], [("ཇ", "note")]]


def test_a_word_file_in_a_legacy_font_or_with_a_password_is_refused(load, make):
    assert "legacy font" in load("a.docx", make.word([LEGACY]))[1][0]
    assert "password" in load("a.docx", b"\xd0\xcf\x11\xe0" + bytes(500))[1][0]
