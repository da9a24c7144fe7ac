import json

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
