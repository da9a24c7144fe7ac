"""Events as bytes, in Avro's single-object encoding: a marker, the schema's fingerprint, then the record.
They may also be framed for a schema registry, and a page may be plain JSON. The first byte tells the three apart.

A released schema file never changes. A new version is a new file beside it, and old records are resolved against it.
"""

import io
import json
import re
import struct
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from itertools import count, takewhile
from typing import Any, TypeVar

import fastavro
from fastavro.schema import fingerprint, to_parsing_canonical_form
from fastavro.types import Schema
from pydantic import ValidationError

from zhudag_events.dead_letter import DeadLetter
from zhudag_events.edit import EditEvent
from zhudag_events.page import Page, PageTooLargeError, page_fields

Event = Page | EditEvent | DeadLetter
E = TypeVar("E", Page, EditEvent, DeadLetter)

_STEMS: dict[type[Event], str] = {Page: "page", EditEvent: "edit_event", DeadLetter: "dead_letter"}
_FOLDER = files("zhudag_events") / "avro"
_MARKER = b"\xc3\x01"
_HEADER_BYTES = len(_MARKER) + 8
_FRAME = struct.Struct(">BI")  # Confluent's: a zero, then the schema's id in the registry
LIKELY_SCHEMA_IDS = range(1, 2**24)  # other bytes after a zero are junk, not a schema that is yet to be known
_JSON_OBJECT = re.compile(rb"(\xef\xbb\xbf)?\s*\{")


class DecodeError(ValueError):
    """The bytes are not a valid event of the kind asked for."""


class UnknownSchemaError(DecodeError):
    """The record was written with a schema that this version does not have."""


class TooLargeError(DecodeError):
    """The record is a page, but longer than `MAX_PAGE_CHARACTERS`."""


def schema(kind: type[Event]) -> dict[str, Any]:
    """The Avro schema that `encode` writes this kind of event with."""
    return _read_versions(kind)[-1]


def encode(event: Event, schema_id: int | None = None) -> bytes:
    """The event as a Kafka record's value; in Confluent's framing, given the id that a registry has for `schema`."""
    header, current = next(reversed(_versions(type(event)).items()))
    buffer = io.BytesIO()
    buffer.write(header if schema_id is None else _FRAME.pack(0, schema_id))
    fastavro.schemaless_writer(buffer, current, event.model_dump())
    return buffer.getvalue()


def decode(data: bytes, kind: type[E], registry: Callable[[int], Schema] | None = None) -> E:
    """Read an event written by this or any earlier version, or a page in JSON.

    Confluent's framing needs `registry`, which gives the schema of an id. Whatever the bytes, this raises only
    `DecodeError` and what `registry` raises.
    """
    if kind is Page and _JSON_OBJECT.match(data):
        fields = _read_json(data)
    elif registry and data.startswith(b"\0") and len(data) > _FRAME.size:
        # The writer's schema may be a stranger's, so the model, not Avro's resolution, judges the fields.
        fields = _read_avro(data[_FRAME.size :], kind, registry(_FRAME.unpack_from(data)[1]))
    else:
        writer, current = _writer_schema(data[:_HEADER_BYTES], kind), next(reversed(_versions(kind).values()))
        fields = _read_avro(data[_HEADER_BYTES:], kind, writer, None if writer is current else current)
    try:
        return kind.model_validate(page_fields(fields) if kind is Page and isinstance(fields, dict) else fields)
    except ValidationError as error:
        too_large = any(isinstance(fault.get("ctx", {}).get("error"), PageTooLargeError) for fault in error.errors())
        failure = TooLargeError if too_large else DecodeError
        raise failure(f"Invalid {kind.__name__}: {describe_invalid(error)}.") from None


def describe_invalid(error: ValidationError) -> str:
    """A validation error's first faults on one line, without the values, which may be whole pages."""
    faults = [
        (".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")) for fault in error.errors()[:3]
    ]
    return "; ".join(f"{field}: {message}" if field else message for field, message in faults)


def _read_json(data: bytes) -> object:
    try:
        return json.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise DecodeError(f"The record is not valid JSON in UTF-8 ({error}). Send one whole object a record.") from None


def _read_avro(data: bytes, kind: type[Event], writer: Schema, reader: Schema | None = None) -> object:
    body = io.BytesIO(data)
    try:
        fields = fastavro.schemaless_reader(body, writer, reader)
    except Exception as error:  # fastavro has no error type of its own for damaged bytes
        raise DecodeError(f"The {kind.__name__} record is cut short or damaged ({type(error).__name__}).") from error
    if body.read(1):
        raise DecodeError(f"The {kind.__name__} record has bytes after its end. Send one event a record.")
    return fields


def _writer_schema(header: bytes, kind: type[Event]) -> Schema:
    if header in _versions(kind):
        return _versions(kind)[header]
    if len(header) > _FRAME.size and int.from_bytes(header[: _FRAME.size]) in LIKELY_SCHEMA_IDS:
        raise UnknownSchemaError("The record seems to be framed for a schema registry. Set the registry's URL.")
    if len(header) < _HEADER_BYTES or not header.startswith(_MARKER):
        raise DecodeError(
            "The record does not start with Avro's single-object header (C3 01 and a schema fingerprint)."
            " Write records with zhudag_events.encode, or pages with `zhudag ingest` or as JSON objects in UTF-8."
        )
    for other in _STEMS:
        if header in _versions(other):
            raise DecodeError(f"Expected {kind.__name__}, but the record is {other.__name__}. Check its topic.")
    raise UnknownSchemaError(
        f"The record's schema (fingerprint {header[len(_MARKER) :].hex()}) is not a known version of {kind.__name__}."
        " If a newer zhudag wrote it, upgrade this one."
    )


@cache
def _versions(kind: type[Event]) -> dict[bytes, Schema]:
    """Parsed schemas by record header, oldest first."""
    return {_header(version): fastavro.parse_schema(version) for version in _read_versions(kind)}


def _header(version: Schema) -> bytes:
    return _MARKER + bytes.fromhex(fingerprint(to_parsing_canonical_form(version), "CRC-64-AVRO"))


def _read_versions(kind: type[Event]) -> list[dict[str, Any]]:
    paths = (_FOLDER / f"{_STEMS[kind]}.v{number}.avsc" for number in count(1))
    return [json.loads(path.read_bytes()) for path in takewhile(lambda path: path.is_file(), paths)]
