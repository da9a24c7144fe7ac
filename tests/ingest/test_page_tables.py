import io
import re

import numpy
import pyarrow
import pyarrow.parquet
import pytest

CSV = 'id,text,source\n1, ཀ་ཁ། ,ocr\n2,"ག,\n""ང""",\n'
SAVED = {
    "plain.csv": CSV,
    "windows.csv": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "titled.csv": "Volume 3\n\n" + CSV.replace("id,text", "ID,Text") + ",,\n\n",
    "semicolons.csv": 'sep=;\nid;text;source\n1; ཀ་ཁ། ;OCR\n2;"ག,\n""ང"""\n',
    "tabs.tsv": 'note\ttext\tid\tsource\nx\t ཀ་ཁ། \t 1\tocr\n\t"ག,\n""ང"""\t2\t\n',
}


def parquet(**columns):
    pyarrow.parquet.write_table(pyarrow.table(columns), out := io.BytesIO())
    return out.getvalue()


@pytest.mark.parametrize("name", SAVED)
def test_a_csv_as_people_save_it_gives_the_same_pages_with_their_texts_exact(load, name):
    pages, errors = load(name, SAVED[name])
    assert [(page.id, page.text, page.source) for page in pages] == [("1", " ཀ་ཁ། ", "ocr"), ("2", 'ག,\n"ང"', "typed")]
    assert not errors


def test_a_padded_csv_loses_its_padding(load):
    pages, _ = load("pages.csv", 'id, text\n1, ཀ། \n2, "ཁ,"\n')
    assert [page.text for page in pages] == ["ཀ།", "ཁ,"]


def test_a_bad_row_costs_that_row(load):
    pages, errors = load("pages.csv", "id,text\n1,ཀ\n2,ཁ,ག\n,ང\n4,\n5\n")
    assert [(page.id, page.text) for page in pages] == [("1", "ཀ"), ("4", "")]
    assert errors[0].startswith(", line 3: it has more cells")
    assert errors[1].startswith(", line 4: id: Field required")
    assert errors[2].startswith(", line 6: text: Field required")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("pairs.csv", "source,target\nཀ,ཁ\n", "no header.*`id`"),
        ("empty.csv", "id,text\n", "no pages"),
        ("utf32.csv", CSV.encode("utf-32"), "not UTF-8"),
        ("other.parquet", parquet(img_file_name=["1.tif"], contours=[1]), "has the columns img_file_name, contours"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
def test_a_table_without_pages_says_why(load, name, content, cause):
    pages, (error,) = load(name, content)
    assert not pages
    assert re.search(cause, error)


def test_parquet_with_ids(load):
    pages, _ = load("pages.parquet", parquet(ID=[1, 2], Text=["ཀ", None], label=["1a", None], image=[b"\xff"] * 2))
    assert [(page.id, page.text, page.label) for page in pages] == [("1", "ཀ", "1a"), ("2", "", None)]


@pytest.mark.parametrize("column", ["line_texts", "texts"])
def test_ocrv1_in_the_order_of_the_images_with_a_failed_one_empty(load, column):
    lines = {column: [["ག", "ང"], None, ["ཀ"]], "ok": [True, False, True], "error_message": ["", "no lines", ""]}
    pages, errors = load("W1-I1-ab.parquet", parquet(img_file_name=["10.tif", "2.tif", "1.tif"], **lines))
    assert [(page.position, page.label, page.text, page.warnings) for page in pages] == [
        (1, "1.tif", "ཀ", ()),
        (2, "2.tif", "", ("failed: no lines",)),
        (3, "10.tif", "ག\nང", ()),
    ]
    assert re.fullmatch(r"W1-I1-ab-\w{12}/1\.tif", pages[0].id)
    assert (pages[0].engine, errors) == ("ocrv1", [])


def test_a_vision_language_engines_warnings(load):
    flags = {"ok": [True, False], "likely_loop": [True, False], "truncated": [True, False], "skipped": [False, True]}
    content = parquet(img_file_name=["1.tif", "2.tif"], page_text=["ཀ", ""], model_id=["paddle"] * 2, **flags)
    pages, _ = load("v.parquet", content)
    assert [(page.engine, page.warnings) for page in pages] == [
        ("paddle", ("loop", "truncated")),
        ("paddle", ("skipped",)),
    ]


def test_google_visions_order_and_confidence(load):
    confidence = pyarrow.array(numpy.array([0.75, "nan"], "float16"))
    content = parquet(img_file_name=["a.tif", "b.tif"], img_idx=[5, 0], text=["ཀ་ཁ", "ག"], confidence=confidence)
    (first, second), _ = load("v.parquet", content)
    assert (first.position, first.confidences, first.after) == (1, (), "")
    assert (second.position, dict(second.confidences[0])) == (6, {"start": 0, "end": 3, "confidence": 0.75})
