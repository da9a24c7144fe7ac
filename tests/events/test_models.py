import subprocess
import sys

import pytest
from pydantic import ValidationError

from zhudag_events import LINE_BREAKS, MAX_PAGE_CHARACTERS, Edit, EditEvent, Page, profile_of

EDIT = {"start": 0, "end": 1, "original": "ཀ", "replacement": "ག"}
EDIT |= {"kind": "spelling", "stage": "model", "confidence": 1, "tier": "confident"}
EVENT = {"id": "p", "revision": 0, "text_sha256": "", "event_id": "", "model": ""}
EVENT |= {"profile": {"name": "ocr"}, "status": "edited"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": ""}, "id is empty"),
        ({"source": "scan"}, "'ocr', 'pdf', 'epub' or 'typed'"),
        ({"text": "ཀ" * (MAX_PAGE_CHARACTERS + 1)}, "limit is 200,000"),
        ({"text": "ཀ\ud800"}, "character 1 is a lone surrogate"),
        ({"volume": "\udfff"}, "lone surrogate"),
        ({"revision": 2**63}, "less than"),
        ({"confidences": [{"start": 0, "end": 2, "confidence": 0.5}]}, "not within"),
    ],
)
def test_a_bad_page_is_refused(change, message):
    with pytest.raises(ValidationError, match=message):
        Page(**{"id": "p", "source": "ocr", "text": "ཀ"} | change)


def test_the_page_limit_counts_code_points():
    assert len(Page(id="p", source="ocr", text="𝔞" * MAX_PAGE_CHARACTERS).text) == MAX_PAGE_CHARACTERS


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"end": 2}, "does not span"),
        ({"replacement": None}, "flagged"),
        ({"tier": "flagged"}, "flagged"),
        ({"replacement": "ག\n"}, "line break"),
        ({"original": "\r"}, "line break"),
        ({"original": "\n", "replacement": "\u2028"}, "line break"),
        ({"confidence": float("nan")}, "confidence"),
    ],
)
def test_a_bad_edit_is_refused(change, message):
    with pytest.raises(ValidationError, match=message):
        Edit(**EDIT | change)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"edits": [EDIT, EDIT]}, "overlap"),
        ({"edits": [EDIT | {"start": 5, "end": 6}, EDIT]}, "unsorted"),
        ({"status": "skipped"}, "reason"),
        ({"reason": "empty"}, "reason"),
    ],
)
def test_a_bad_event_is_refused(change, message):
    with pytest.raises(ValidationError, match=message):
        EditEvent(**EVENT | change)


def test_line_breaks_are_those_of_splitlines():
    assert set(LINE_BREAKS) == {chr(code) for code in range(0x3000) if len(f"a{chr(code)}b".splitlines()) == 2}


def test_only_ocr_has_the_ocr_profile():
    assert [profile_of(source) for source in ("ocr", "pdf", "epub", "typed")] == ["ocr", "typed", "typed", "typed"]


def test_importing_the_events_loads_neither_torch_nor_kafka():
    code = "import sys, zhudag_events; print({'torch', 'confluent_kafka', 'zhudag'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
