import io
import json

import pyarrow.parquet
import pytest


def confidences(page):
    return [(page.text[span.start : span.end], span.confidence) for span in page.confidences]


def response(text, *words):
    words = [{"symbols": [{"text": letter} for letter in word], "confidence": sure} for word, sure in words]
    return {"fullTextAnnotation": {"text": text, "pages": [{"blocks": [{"paragraphs": [{"words": words}]}]}]}}


VISION = response("ཀ་ཁ\nཀ་\n", ("ཀ་", 0.5), ("ཁ", 0.25), ("ཀ་", 1))


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(VISION),
        "\ufeff" + json.dumps({"responses": [VISION]}, indent=2),
        json.dumps(VISION).replace("fullTextAnnotation", "full_text_annotation"),
    ],
    ids=["bare", "batch", "python-client"],
)
def test_google_vision(load, content):
    (page,), _ = load("1.json", content)
    assert (page.text, page.source) == ("ཀ་ཁ\nཀ་\n", "ocr")
    assert confidences(page) == [("ཀ་", 0.5), ("ཁ", 0.25), ("ཀ་", 1)]


def test_a_batch_keeps_the_numbers_of_its_blank_and_failed_pages(load):
    batch = [{}, {"error": {"message": "Bad image"}}, {"textAnnotations": [{"description": "ག"}]}]
    pages, (error,) = load("batch.json", json.dumps({"responses": batch}))
    assert [(page.position, page.text) for page in pages] == [(1, ""), (3, "ག")]
    assert error.startswith(", page 2: Google Vision answered with an error (Bad image)")


def test_the_desktop_apps_jsonl_is_one_indented_object(load):
    (page,), _ = load("1.jsonl", json.dumps({"image": "I1001", "lines": [], "text": ["ཀ", "ཁ"]}, indent=1))
    assert (page.text, page.label, page.source) == ("ཀ\nཁ", "I1001", "ocr")


def test_a_json_list_of_pages(load):
    pages, _ = load("pages.json", json.dumps([{"id": n, "text": "ཀ"} for n in range(2)]), "ocr")
    assert [page.id for page in pages] == ["0", "1"]


def test_hocr_that_is_not_xml(load):
    content = """<html><meta name=ocr-system content="tesseract 5"><div class=ocr_page title='image "/a/b;1.tif"'>
      <p class=ocr_par><span class=ocr_line>
        <span class=ocrx_word title="x_wconf 50"><b>ཀ</b>་</span> <span class=ocrx_word title="x_wconf -1">&amp;</span>
      </span><span class=ocr_line><span class=ocrx_word title="x_wconf 0">
        <span class=ocrx_cinfo>ག</span>
        <span class=ocrx_cinfo>ི</span>
      </span></span></div>"""
    (page,), _ = load("1.html", content)
    assert (page.text, page.label, page.engine) == ("ཀ་ &\nགི", "b;1.tif", "tesseract 5")
    assert confidences(page) == [("ཀ་", 0.5), ("གི", 0)]


def test_page_xml_in_reading_order(load):
    def reading(text, **attributes):
        return (
            f"<TextEquiv {' '.join(f'{k}={v!r}' for k, v in attributes.items())}><Unicode>{text}</Unicode></TextEquiv>"
        )

    content = f"""<PcGts xmlns="urn:page"><Page imageFilename="1.png"><ReadingOrder><OrderedGroup>
      <RegionRefIndexed index="1" regionRef="a"/><RegionRefIndexed index="0" regionRef="b"/>
      </OrderedGroup></ReadingOrder>
      <TextRegion id="a">{reading("ང")}</TextRegion>
      <TextRegion id="b"><TextLine>{reading("x", index="2")}{reading(" ཀ་", index="1", conf="0.5")}</TextLine>
        <TextLine><Word>{reading("ཁ", conf="0.25")}</Word><Word>{reading("ག")}</Word></TextLine>{reading("again")}
      </TextRegion></Page></PcGts>"""
    (page,), _ = load("1.xml", content)
    assert (page.text, page.label) == (" ཀ་\nཁ ག\nང", "1.png")
    assert confidences(page) == [(" ཀ་", 0.5), ("ཁ", 0.25)]


BAD = {
    "site.html": ("<html><p>ཀ</p></html>", "not hOCR"),
    "cut.hocr": ("<div class=ocr_page><span>ཀ", "ends in the middle of a page"),
    "deep.hocr": ("<div>" * 300, "nested over the limit"),
    "long.hocr": (f"<div class=ocr_page>{'<b>ཀ་ཁ་ག་ང་ཅ་</b>' * 20_001}</div>", "limit is 200,000"),
    "alto.xml": ("<alto/>", "not TEI, PAGE-XML or hOCR"),
    "other.json": ('{"name": 1}', "not JSON from Google Vision"),
    "deep.json": ("[" * 100_000, "nested too deeply"),
    "wrong.json": ('{"fullTextAnnotation": {"text": 1}}', "fullTextAnnotation.text"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_refused_with_its_cause(load, name):
    content, cause = BAD[name]
    pages, (error,) = load(name, content)
    assert not pages
    assert cause in error


def test_a_table_in_page_xml_is_read_in_its_turn(load):
    def region(tag, text, id):
        return f'<{tag} id="{id}"><TextLine><TextEquiv><Unicode>{text}</Unicode></TextEquiv></TextLine></{tag}>'

    order = '<ReadingOrder><RegionRefIndexed index="0" regionRef="t"/><RegionRefIndexed index="1" regionRef="r"/>'
    table = f'<TableRegion id="t">{region("TableCell", "ཀ", "c")}{region("TextRegion", "ཁ", "d")}</TableRegion>'
    (page,), _ = load(
        "1.xml", f"<PcGts><Page>{order}</ReadingOrder>{region('TextRegion', 'ག', 'r')}{table}</Page></PcGts>"
    )
    assert page.text == "ཀ\nཁ\nག"


def test_an_error_of_google_vision_s_with_no_message_is_no_blank_page(load):
    pages, errors = load("1.json", '{"responses": [{"error": {"code": 3}}]}')
    assert (pages, "error (3)" in errors[0]) == ([], True)


def boxes(page):
    return [(page.text[box.start : box.end], box.left, box.top, box.right, box.bottom) for box in page.boxes]


def test_each_engines_lines_have_their_boxes_as_shares_of_the_image(load, make):
    expected = [("ཀ་ཁ", 0, 0, 1, 0.01), ("ག", 0, 0.01, 1, 0.02)]
    assert boxes(load("1.xml", make.page_xml("ཀ་ཁ\nག"))[0][0]) == expected
    lines = "<span class=ocr_line title='bbox 0 0 200 1'>ཀ་ཁ</span><span class=ocr_line title='bbox 0 1 900 2'>ག</span>"
    assert boxes(load("1.hocr", f"<div class=ocr_page title='bbox 0 0 200 100'>{lines}</div>")[0][0]) == expected
    vision = response("ཀ་ཁ\nག", ("ཀ་", 1), ("ཁ", 1), ("ག", 1))
    (page,) = vision["fullTextAnnotation"]["pages"]
    page |= {"width": 200, "height": 100}
    first, second, third = page["blocks"][0]["paragraphs"][0]["words"]
    first["boundingBox"] = {"vertices": [{}, {"x": 50, "y": 1}]}
    second["boundingBox"] = {"vertices": [{"x": 60}, {"x": 200, "y": 1}]}
    third["boundingBox"] = {"normalizedVertices": [{"y": 0.01}, {"x": 1, "y": 0.02}]}
    assert boxes(load("1.json", json.dumps(vision))[0][0]) == expected


def test_google_visions_answer_for_a_pdf(load):
    pages = [VISION | {"context": {"pageNumber": number}} for number in (3, 4)]
    answers = [{"inputConfig": {}, "responses": pages, "totalPages": 9}, {"inputConfig": {}, "error": {"code": 7}}]
    pages, (error,) = load("1.json", json.dumps({"responses": answers}))
    assert ([page.label for page in pages], "error (7)" in error) == (["3", "4"], True)


def test_regions_that_page_xml_calls_furniture_or_notes_are_spans(load):
    kinds = {"ཀ": 'type="header"', "ཁ": "", "ག": 'custom="structure {type:footnote;}"'}
    regions = (f"<TextRegion {k}><TextEquiv><Unicode>{t}</Unicode></TextEquiv></TextRegion>" for t, k in kinds.items())
    (page,), _ = load("1.xml", f"<PcGts><Page>{''.join(regions)}</Page></PcGts>")
    assert [(page.text[span.start : span.end], span.role) for span in page.spans] == [("ཀ", "furniture"), ("ག", "note")]


def test_bdrcs_footnotes_follow_the_page_as_a_note(load):
    table = pyarrow.table({"img_file_name": ["1.tif"], "page_text": ["ཀ"], "footnote_text": ["ཁ\n\nག"]})
    pyarrow.parquet.write_table(table, content := io.BytesIO())
    (page,), _ = load("v.parquet", content.getvalue())
    assert (page.text, [(span.start, span.end, span.role) for span in page.spans]) == ("ཀ\nཁ\n\nག", [(2, 6, "note")])


def test_google_books_zip_gives_each_page_once_and_names_what_it_does_not_read(load, make):
    members = {"00000010.html": make.hocr(["ག"]), "00000010.txt": "x", "00000010.jp2": "", "00000002.txt": "ཁ"}
    members |= {"00000001.html": make.hocr(["ཀ"]), "checksum.md5": "", "UOM_1.xml": "<METS:mets >", "__MACOSX/._1": ""}
    pages, errors = load("book.zip", make.zipped(members))
    assert ([(page.text, page.source) for page in pages], errors) == ([("ཀ", "ocr"), ("ཁ", "ocr"), ("ག", "ocr")], [])
    pages, (error,) = load("book.zip", make.zipped(members | {"other.pdf": ""}))
    assert (len(pages), "other.pdf" in error) == (3, True)
    assert "Unpack it" in load("book.zip", make.zipped({"one.txt": "ཀ", "two.txt": "ཁ"}))[1][0]
