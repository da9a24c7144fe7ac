"""JSON Lines with a page on each line, and files that are one JSON value: an OCR engine's answer or a list of pages."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from zhudag.ingest.document import NO_PAGES, NOT_UTF8, Document, InputError, InputPage, RawPage, decoded
from zhudag.ingest.readers.ocr.google_vision import is_vision, vision_page
from zhudag.ingest.readers.tables import column_name, record_page
from zhudag.ingest.readers.text import BYTE_ORDER_MARK
from zhudag_events import describe_invalid

MAX_LINE_BYTES = 32 * 1024 * 1024  # the largest page, fully escaped, with a confidence for each character
MAX_BYTES = 128 << 20  # a batch from Google Vision has at most 100 pages, of about 0.4 MiB

_ONE_A_LINE = "Write one JSON object on each line"


def read_json_lines(document: Document) -> Iterator[InputPage | InputError]:
    """Yield a page or an error for each line that is not blank."""
    lines = iter(lambda: document.content.readline(MAX_LINE_BYTES + 1), b"")
    blank = True
    for number, line in enumerate(lines, 1):
        blank = blank and not line.strip()
        try:
            if len(line) > MAX_LINE_BYTES:
                while not line.endswith(b"\n") and (line := next(lines, b"")):
                    pass
                raise ValueError(f"the line is over the limit of {MAX_LINE_BYTES >> 20} MiB. {_ONE_A_LINE}")
            record = line.decode("utf-8-sig").strip()
            if record:
                yield record_page(document, json.loads(record), number, len(line))
        except (ValueError, RecursionError) as error:
            if number == 1 and isinstance(error, UnicodeDecodeError):  # in UTF-16, the lines that follow are no lines
                raise InputError(document.name, NOT_UTF8) from None
            yield InputError(document.name, _cause(error), number)
    if blank:
        raise InputError(document.name, NO_PAGES)


def _cause(error: Exception) -> str:
    match error:
        case UnicodeDecodeError():
            return NOT_UTF8
        case json.JSONDecodeError() if "}\r{" in error.doc:
            return "its lines end in a bare carriage return. Save it with Unix or Windows line ends"
        case json.JSONDecodeError():
            return f"this is not valid JSON ({error.msg.removesuffix(' at')}, at column {error.colno}). {_ONE_A_LINE}"
        case RecursionError():
            return "the JSON is nested too deeply. Leave out the nested values"
    return str(error)


def read_json(document: Document) -> Iterator[RawPage | InputPage | InputError]:
    value = _load(document)
    if isinstance(value, dict):
        value = next((value[key] for key in ("responses", "pages") if isinstance(value.get(key), list)), [value])
    if isinstance(value, list):  # Google Vision's `files:annotate` answers with a batch for each file
        value = [page for item in value for page in _responses(item)]
    if not isinstance(value, list) or not value:
        raise InputError(document.name, NO_PAGES)
    for number, item in enumerate(value, 1):
        try:
            yield _page(document, item, number, document.size // len(value))
        except ValueError as error:
            cause = describe_invalid(error) if isinstance(error, ValidationError) else str(error)
            yield InputError(document.name, cause, number, "page")


def _responses(item: Any) -> list[Any]:
    match item:
        case {"responses": [_, *_] as responses}:
            return list(responses)
    return [item]


def _load(document: Document) -> object:
    document.limit(MAX_BYTES, "JSON")
    try:
        return json.loads("".join(decoded(document.name, document.content)).removeprefix(BYTE_ORDER_MARK))
    except RecursionError as error:
        raise InputError(document.name, _cause(error)) from None
    except json.JSONDecodeError as error:
        remedy = "Mend it, or export it again"
        if error.msg == "Extra data":
            remedy = "For several pages, write one object on each line, as jq -c does, and name the file .jsonl"
        cause = f"this is not valid JSON ({error.msg.removesuffix(' at')}, at column {error.colno}). {remedy}"
        raise InputError(document.name, cause, error.lineno) from None
    except ValueError as error:  # a number of thousands of digits
        raise InputError(document.name, f"this is not valid JSON ({error})") from None


def _page(document: Document, item: Any, number: int, size: int) -> RawPage | InputPage | InputError:
    match item:
        case {"image": str(image), "text": list(lines)} if all(isinstance(line, str) for line in lines):
            fields = {"label": image, "engine": "tibetan-ocr-app"}
            return RawPage("\n".join(lines), "ocr", fields, may_be_page_file=True, size=size)
        case dict() if is_vision(item):
            return vision_page(item, size)
        case dict() if "text" not in map(column_name, item):
            raise ValueError("this is not JSON from Google Vision or BDRC's OCR app, nor a page with id and text")
    return record_page(document, item, number, size, "page")
