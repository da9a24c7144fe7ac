"""Events as bytes, in Avro's single-object encoding: a marker, the schema's fingerprint, then the record.

A released schema file never changes. A new version is a new file beside it, and old records are resolved against it.
"""

import io
import json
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
from zhudag_events.page import Page, PageTooLargeError

Event = Page | EditEvent | DeadLetter
E = TypeVar("E", Page, EditEvent, DeadLetter)

_STEMS: dict[type[Event], str] = {Page: "page", EditEvent: "edit_event", DeadLetter: "dead_letter"}
_FOLDER = files("zhudag_events") / "avro"
_MARKER = b"\xc3\x01"
_HEADER_BYTES = len(_MARKER) + 8


class DecodeError(ValueError):
    """The bytes are not a valid event of the kind asked for."""


class UnknownSchemaError(DecodeError):
    """The record was written with a schema that this version does not have."""


class TooLargeError(DecodeError):
    """The record is a page, but longer than `MAX_PAGE_CHARACTERS`."""


def schema(kind: type[Event]) -> dict[str, Any]:
    """The Avro schema that `encode` writes this kind of event with."""
    return _read_versions(kind)[-1]


def encode(event: Event) -> bytes:
    """The event as a Kafka record's value."""
    header, current = next(reversed(_versions(type(event)).items()))
    buffer = io.BytesIO()
    buffer.write(header)
    fastavro.schemaless_writer(buffer, current, event.model_dump())
    return buffer.getvalue()


def decode(data: bytes, kind: type[E]) -> E:
    """Read an event written by this or any earlier version. Whatever the bytes, raises only `DecodeError`."""
    writer = _writer_schema(data[:_HEADER_BYTES], kind)
    current = next(reversed(_versions(kind).values()))
    body = io.BytesIO(data[_HEADER_BYTES:])
    try:
        fields = fastavro.schemaless_reader(body, writer, None if writer is current else current)
    except Exception as error:  # fastavro has no error type of its own for damaged bytes
        raise DecodeError(f"The {kind.__name__} record is cut short or damaged ({type(error).__name__}).") from error
    if body.read(1):
        raise DecodeError(f"The {kind.__name__} record has bytes after its end. Send one event a record.")
    try:
        return kind.model_validate(fields)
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


def _writer_schema(header: bytes, kind: type[Event]) -> Schema:
    if header in _versions(kind):
        return _versions(kind)[header]
    if len(header) < _HEADER_BYTES or not header.startswith(_MARKER):
        raise DecodeError(
            "The record does not start with Avro's single-object header (C3 01 and a schema fingerprint)."
            " Write records with zhudag_events.encode, or pages with `zhudag ingest`."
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
