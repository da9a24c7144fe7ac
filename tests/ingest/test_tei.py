import pytest

CLAUSE = "བྱང་ཆུབ་སེམས་མཆོག་རིན་པོ་ཆེ། །"


def tei(body):
    return f"<TEI><teiHeader><title>མཚན</title></teiHeader><text><body>{body}</body></text></TEI>"


def test_the_paginated_shape_is_read_as_its_editors_left_it(load):
    body = """<p xml:space="preserve">
<pb n="1a"/>
<lb/> ཀ་  <hi rend="small">ཁ་</hi><note>a note</note>ག
<lb/><choice><orig>ད</orig><corr>ང</corr></choice>་<gap reason="illegible"/>ཅ&amp;
<pb/>
<pb n="2a"/>
<lb/>ཆ
</p>"""
    for content in tei(body), "\ufeff" + tei(body).replace("\n", "\r\n"):
        pages, _ = load("text.xml", content)
        assert [(page.label, page.text) for page in pages] == [("1a", " ཀ་  ཁ་ག\nང་ ཅ&"), (None, ""), ("2a", "ཆ")]


def test_an_older_etext_has_a_paragraph_for_each_page_and_its_indentation_is_no_text(load):
    body = """<div><p n="1"><milestone unit="line" n="1"/>ཀ།
        ཁ། <milestone unit="small"/> ག <milestone unit="line" n="2"/> ང</p>
      <p n="2">ཅ</p> <p>ཆ</p></div>"""
    pages, _ = load("text.xml", tei(body))
    assert [(page.label, page.text) for page in pages] == [("1", "ཀ། ཁ། ག\nང"), ("2", "ཅ\nཆ")]


def test_unpaginated_text_is_cut_at_a_shad(load):
    pages, _ = load("text.xml", tei(f"<p>{CLAUSE * 1000}</p>"))
    assert "".join(page.text for page in pages) == CLAUSE * 1000
    assert [page.text[-3:] for page in pages] == ["། །"] * 4


BAD = {
    "none is resolved": '<!DOCTYPE TEI [<!ENTITY e SYSTEM "secret.txt">]>' + tei("&e;"),
    "&a;": '<!DOCTYPE TEI [<!ENTITY a "ཀ"><!ENTITY b "&a;&a;">]>' + tei("&b;"),
    "&shad;": '<!DOCTYPE TEI SYSTEM "tei.dtd">' + tei("ཀ&shad;"),
    "nested over the limit": tei("<hi>" * 300),
    "not well-formed": tei("<pb/>ཀ<pb/>ཁ<pb/>ག<p>"),
    "not UTF-8": tei("ཀ").encode("utf-16-le"),
    "declares the encoding": '<?xml version="1.0" encoding="ISO-8859-1"?>' + tei("&#3904;"),
    "over the limit of 8 MiB": tei("<!--" + "x" * (9 << 20)),
    "no text": tei(""),
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_xml_gives_its_cause_and_no_page(load, cause):
    pages, (error,) = load("text.xml", BAD[cause])
    assert not pages
    assert cause in error


def test_a_colophon_s_parts_do_not_run_together(load):
    (page,), _ = load("a.xml", "<TEI><text><closer><dateline>ཀ</dateline><signed>ཁ</signed></closer></text></TEI>")
    assert page.text == "ཀ\nཁ"


def test_what_an_editor_has_marked_is_a_marked_span(load):
    body = (
        "<p>ཀ་<sic>ཁ</sic>་<unclear>ག་<hi>ང</hi></unclear>་ཚོ<gap/>ས་ཅ་<choice><orig>ད</orig><corr>ཇ</corr></choice></p>"
    )
    (page,), _ = load("text.xml", tei(body))
    assert page.text == "ཀ་ཁ་ག་ང་ཚོ ས་ཅ་ཇ"
    assert [page.text[span.start : span.end] for span in page.spans] == ["ཁ", "ག་ང", "ཚོ ས", "ཇ"]
    assert {span.role for span in page.spans} == {"marked"}


def test_abbreviations_and_chosen_readings_are_marked_too(load):
    body = "<p>ཀ་<abbr>ཁ</abbr>་ག<ex>ང</ex>་<app><lem>ཅ</lem><rdg>ཆ</rdg></app>་ཇ</p>"
    (page,), _ = load("text.xml", tei(body))
    assert [page.text[span.start : span.end] for span in page.spans] == ["ཁ", "ང", "ཅ"]


def test_only_a_pb_is_a_page_break(load):
    pages, _ = load("text.xml", tei(f"<p>{CLAUSE * 400}<pb/>{CLAUSE * 400}</p>"))
    assert [page.break_before for page in pages] == ["section", "none", "page", "none"]
