import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zhudag_events import DecodeError, Page, TooLargeError, decode

PAGE = Page(id="7", source="ocr", text="བྱད་ཆུབ\r\n", revision=3)
FIELDS = {"id": "7", "source": "ocr", "text": PAGE.text, "revision": 3}


@pytest.mark.parametrize(
    "record",
    [
        json.dumps(FIELDS),
        "\ufeff " + json.dumps(FIELDS, ensure_ascii=False, indent=2) + "\r\n",
        json.dumps({"ID": 7, "Source": "OCR", "Text": PAGE.text, "Revision": "3", "before": None, "operator": "x"}),
        PAGE.model_dump_json(),
    ],
    ids=["escaped", "saved on Windows", "from a table", "whole"],
)
def test_a_page_may_be_json(record):
    assert decode(record.encode(), Page) == PAGE


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (b'{"id": "7", "text": ""}', "source: Field required"),
        (b'{"id": "7", "source": "ocr", "text": "\\ud800"}', "surrogate"),
        (b'{"id": "7", "source": "ocr", "text": "\xff"}', "UTF-8"),
        (json.dumps(FIELDS).encode("utf-16"), "JSON objects in UTF-8"),
        (json.dumps(FIELDS).encode() * 2, "one whole object a record"),
        (b'{"a":' * 100_000, "not valid JSON"),
    ],
    ids=["missing", "surrogate", "latin", "utf-16", "two", "deep"],
)
def test_bad_json_names_its_fault(record, message):
    with pytest.raises(DecodeError, match=message):
        decode(record, Page)


def test_a_page_over_the_limit_is_told_apart():
    with pytest.raises(TooLargeError):
        decode(json.dumps(FIELDS | {"text": "a" * 200_001}).encode(), Page)


_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.sampled_from(list(Page.model_fields)), _values)
def test_any_value_gives_a_valid_page_or_a_decode_error(field, value):
    try:
        page = decode(json.dumps(FIELDS | {field: value}).encode(), Page)
    except DecodeError:
        return
    assert Page.model_validate_json(page.model_dump_json()) == page
