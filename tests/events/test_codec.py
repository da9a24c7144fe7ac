import io
import json
import shutil
from pathlib import Path

import fastavro
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zhudag_events import (
    DeadLetter,
    DecodeError,
    EditEvent,
    Page,
    TooLargeError,
    UnknownSchemaError,
    codec,
    decode,
    encode,
    schema,
)

RELEASED = Path(__file__).parent / "released"  # one record for each schema version; these files never change
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)

PAGE = Page(
    id="I0918/5",
    source="ocr",
    text="བྱད་ཆུབ",
    revision=7,
    volume="I0918",
    position=5,
    label="3a",
    engine="tesseract",
    script="uchen",
    confidences=[{"start": 0, "end": 3, "confidence": 0.1}],
    warnings=["loop"],
    before="ཀ",
    after="ཁ",
)
EVENT = EditEvent(
    id="I0918/5",
    revision=7,
    text_sha256="hash",
    event_id="event",
    model="1.0",
    profile={"name": "ocr", "figures": {"test_set": "set", "pages": 3, "syllables": 9, "metrics": {"cut": 0.4}}},
    error_rate=0.3,
    status="edited",
    edits=[
        {
            "start": 2,
            "end": 3,
            "original": "ད",
            "replacement": "ང",
            "kind": "spelling",
            "stage": "model",
            "confidence": 0.97,
            "tier": "confident",
        }
    ],
)
LETTER = DeadLetter(
    topic="pages.ocr",
    partition=1,
    offset=2,
    key=None,
    sha256="hash",
    size=2,
    cause="malformed",
    detail="why",
    record=b"\xff\x00",
)
each_event = pytest.mark.parametrize("event", [PAGE, EVENT, LETTER], ids=lambda event: type(event).__name__)


@each_event
def test_an_event_comes_back_exactly(event):
    assert decode(encode(event), type(event)) == event
    assert type(event).model_validate_json(event.model_dump_json()) == event


@each_event
def test_records_of_released_versions_still_open(event):
    records = [bytes.fromhex(path.read_text()) for path in RELEASED.glob(f"{type(event).__name__}.v*.hex")]
    assert {decode(record, type(event)).model_dump_json() for record in records} == {event.model_dump_json()}


@seeded
@given(st.text(min_size=1), st.text(), st.integers(-(2**63), 2**63 - 1))
def test_any_page_comes_back_exactly(name, text, revision):
    page = Page(id=name, source="epub", text=text, revision=revision)
    assert decode(encode(page), Page) == page


def test_the_header_follows_the_avro_specification():
    assert codec._header("int") == b"\xc3\x01" + (8247732601305521295).to_bytes(8, "little")


def test_a_later_version_reads_old_records_and_an_earlier_one_asks_for_an_upgrade(tmp_path, monkeypatch):
    old, later = encode(PAGE), schema(Page)
    later["fields"].insert(1, {"name": "language", "type": "string", "default": "bo"})
    shutil.copytree(codec._FOLDER, tmp_path, dirs_exist_ok=True)
    (tmp_path / f"page.v{len(list(tmp_path.glob('page.*'))) + 1}.avsc").write_text(json.dumps(later))
    with monkeypatch.context() as patch:
        patch.setattr(codec, "_FOLDER", tmp_path)
        patch.setattr(codec, "_versions", codec._versions.__wrapped__)
        assert decode(old, Page) == PAGE
        new = encode(PAGE)
    with pytest.raises(UnknownSchemaError, match=f"{new[2:10].hex()}.*upgrade"):
        decode(new, Page)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (b"", "single-object header"),
        (b'{"id": "p", "source": "ocr", "text": ', "not valid JSON"),
        (bytes(20), "single-object header"),
        (encode(PAGE, schema_id=7), "framed for a schema registry"),
        (encode(PAGE)[:-3], "cut short"),
        (encode(PAGE) * 2, "after its end"),
        (encode(EVENT), "Expected Page, but the record is EditEvent"),
        (encode(PAGE.model_copy(update={"id": ""})), "id: the id is empty"),
    ],
    ids=["empty", "json", "zeros", "framed", "short", "long", "other", "invalid"],
)
def test_a_bad_record_names_its_fault(record, message):
    with pytest.raises(DecodeError, match=message):
        decode(record, Page)


def test_a_page_over_the_limit_from_another_producer_is_told_apart():
    body = io.BytesIO()
    fastavro.schemaless_writer(body, schema(Page), {"id": "p", "source": "ocr", "text": "ཀ" * 200_001})
    with pytest.raises(TooLargeError, match="200,001 characters") as caught:
        decode(encode(PAGE)[:10] + body.getvalue(), Page)
    assert len(str(caught.value)) < 200


@seeded
@given(st.sampled_from([PAGE, EVENT]), st.integers(0, 120), st.binary(min_size=1, max_size=10))
def test_damage_gives_a_valid_event_or_a_decode_error(event, place, junk):
    record = encode(event)
    try:
        damaged = decode(record[:place] + junk + record[place + len(junk) :], type(event))
    except DecodeError:
        return
    assert decode(encode(damaged), type(event)).id == damaged.id
