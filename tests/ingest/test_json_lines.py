import json

import pytest

from zhudag.ingest import read_pages
from zhudag.ingest.readers import json_pages
from zhudag_events import MAX_PAGE_CHARACTERS, Page


def line(**fields):
    return json.dumps({"id": "a", "source": "ocr", "text": "ཀ་ཁ།"} | fields, ensure_ascii=False).encode() + b"\n"


@pytest.fixture
def read(tmp_path):
    def read(content, source=None):
        path, errors = tmp_path / "pages.jsonl", []
        path.write_bytes(content)
        pages = list(read_pages([path], source, report=errors.append))
        return pages, [str(error).removeprefix(str(path)) for error in errors]

    return read


def test_every_field_of_a_page_passes_through_and_other_keys_are_ignored(read):
    fields = {
        "id": "I0918/0494",
        "source": "pdf",
        "text": " ཀ\r\n\fཁ\u2028",
        "revision": 0,
        "volume": "I0918",
        "position": 494,
        "label": "93xa",
        "engine": "paddleocr",
        "script": "uchen",
        "confidences": [{"start": 0, "end": 2, "confidence": 0.5}],
        "warnings": ["loop"],
        "before": "ག",
        "after": "ང",
    }
    assert read(line(**fields, etag="x")) == ([Page(**fields)], [])


def test_the_revision_defaults_to_the_modification_time(read, tmp_path):
    (page,), _ = read(line())
    assert page.revision == (tmp_path / "pages.jsonl").stat().st_mtime_ns // 10**6


def test_source_supplies_and_overrides(read):
    pages, errors = read(line(source=None) + line(id="b") + line(id="c", source="scan"), "typed")
    assert ([page.source for page in pages], errors) == (["typed"] * 3, [])


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + line(id="7"),
        line(id="7").replace(b"\n", b"\r\n"),
        b"\n  \n" + line(id="7") + b"\n\n",
        line(id="7").rstrip(),
        line(id=7.0, volume=1, source=" OCR", label=None, before=None),
        line(id="7").replace(b'"id"', b'"ID"').replace(b'"text"', b'"Text"'),
        line(id="7", TEXT="another"),
    ],
    ids=["bom", "crlf", "blank-lines", "no-final-newline", "table-export", "key-case", "exact-key-wins"],
)
def test_files_as_people_save_them(read, content):
    (page,), errors = read(content)
    assert (page.id, page.source, page.text, errors) == ("7", "ocr", "ཀ་ཁ།", [])


BAD_LINES = {
    "not valid JSON": b'{"id": "x", "te\n',
    "not an object": b"[1, 2]\n",
    "not UTF-8": b'{"id": "\xff"}\n',
    "nested too deeply": b"[" * 200_000 + b"\n",
    "text: Field required": line(text=None),
    "--source": line(source="scan"),
    "lone surrogate": b'{"id": "x", "source": "ocr", "text": "\\ud800"}\n',
    "limit is 200,000": line(text="ཀ" * (MAX_PAGE_CHARACTERS + 1)),
    "carriage return": (line() + line()).replace(b"\n", b"\r") + b"\n",
    "over the limit": line(text="a" * (3 << 20)),
}


@pytest.mark.parametrize("cause", BAD_LINES)
def test_a_bad_line_is_named_and_its_neighbours_are_kept(read, monkeypatch, cause):
    monkeypatch.setattr(json_pages, "MAX_LINE_BYTES", 1 << 20)
    pages, (error,) = read(line(id="first") + BAD_LINES[cause] + line(id="last"))
    assert [page.id for page in pages] == ["first", "last"]
    assert error.startswith(", line 2: ")
    assert cause in error


def test_the_same_fault_on_many_lines_is_one_message(read):
    pages, errors = read(line(source=None) * 300 + line() + line(source=None))
    assert len(pages) == 1
    assert [error.split(":")[0] for error in errors] == [", lines 1-300", ", line 302"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps({"id": "1", "text": "ཀ"}, indent=2).encode() * 2, "one object on each line"),
        ((line() * 3).decode().encode("utf-32"), "not UTF-8"),
        (b"\n", "no pages"),
    ],
    ids=["indented", "utf-32", "empty"],
)
def test_a_file_that_is_not_json_lines_is_one_message(read, content, cause):
    pages, (error,) = read(content)
    assert not pages
    assert cause in error
