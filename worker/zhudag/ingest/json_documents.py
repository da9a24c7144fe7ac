"""A file that is one JSON value: Google Vision's answer, a page from BDRC's desktop app, or a list of pages."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from zhudag.ingest.document import Document, Entry, InputError, Sheet, decoded
from zhudag.ingest.google_vision import is_vision, vision_sheet
from zhudag.ingest.plain_text import BYTE_ORDER_MARK
from zhudag.ingest.records import record_entry
from zhudag.ingest.tables import column_name
from zhudag_events import describe_invalid

MAX_BYTES = 128 << 20  # a batch from Google Vision has at most 100 pages, of about 0.4 MiB


def read_json(document: Document) -> Iterator[Sheet | Entry | InputError]:
    value = _load(document)
    if isinstance(value, dict):
        value = next((value[key] for key in ("responses", "pages") if isinstance(value.get(key), list)), [value])
    if not isinstance(value, list) or not value:
        raise InputError(document.name, "there are no pages in it. Check the export that wrote it")
    for number, item in enumerate(value, 1):
        try:
            yield _page(document, item, number, document.size // len(value))
        except ValueError as error:
            cause = describe_invalid(error) if isinstance(error, ValidationError) else str(error)
            yield InputError(document.name, cause, number, "page")


def _load(document: Document) -> object:
    document.limit(MAX_BYTES, "JSON")
    try:
        return json.loads("".join(decoded(document.name, document.content)).removeprefix(BYTE_ORDER_MARK))
    except RecursionError:
        raise InputError(document.name, "the JSON is nested too deeply. Leave out the nested values") from None
    except json.JSONDecodeError as error:
        remedy = "Mend it, or export it again"
        if error.msg == "Extra data":
            remedy = "For several pages, write one object on each line, as jq -c does, and name the file .jsonl"
        cause = f"this is not valid JSON ({error.msg.removesuffix(' at')}, at column {error.colno}). {remedy}"
        raise InputError(document.name, cause, error.lineno) from None
    except ValueError as error:  # a number of thousands of digits
        raise InputError(document.name, f"this is not valid JSON ({error})") from None


def _page(document: Document, item: Any, number: int, size: int) -> Sheet | Entry | InputError:
    match item:
        case {"image": str(image), "text": list(lines)} if all(isinstance(line, str) for line in lines):
            fields = {"label": image, "engine": "tibetan-ocr-app"}
            return Sheet("\n".join(lines), "ocr", fields, may_be_loose=True, size=size)
        case dict() if is_vision(item):
            return vision_sheet(item, size)
        case dict() if "text" not in map(column_name, item):
            raise ValueError("this is not JSON from Google Vision or BDRC's OCR app, nor a page with id and text")
    return record_entry(document, item, number, size, "page")
