"""JSON Lines: one page on each line, with at least `id`, `source` and `text`."""

import json
from collections.abc import Iterator

from pydantic import ValidationError

from zhudag.ingest.document import NOT_UTF8, Document, Entry, InputError
from zhudag_events import Page, describe_invalid

MAX_LINE_BYTES = 32 * 1024 * 1024  # the largest page, fully escaped, with a confidence for each character

_FIELDS = frozenset(Page.model_fields)
_ONE_A_LINE = "Write one JSON object on each line"


def read_json_lines(document: Document) -> Iterator[Entry | InputError]:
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
            if number == 1 and record in ("{", "["):
                raise InputError(document.name, f"this is indented JSON, not JSON Lines. {_ONE_A_LINE}, as jq -c does")
            if record:
                yield Entry(_page(json.loads(record), document), document.name, number, len(line), is_record=True)
        except (ValueError, RecursionError) as error:
            if number == 1 and isinstance(error, UnicodeDecodeError):  # in UTF-16, the lines that follow are no lines
                raise InputError(document.name, NOT_UTF8) from None
            yield InputError(document.name, _cause(error), number)
    if blank:
        raise InputError(document.name, "there are no pages in it. Check the export that wrote it")


def _page(record: object, document: Document) -> Page:
    if not isinstance(record, dict):
        raise ValueError(f"this is not an object with id, source and text. {_ONE_A_LINE}")
    # Keys count in any letter case, with the exact one winning. Tables export an absent value as null.
    fields = {name: value for key, value in record.items() if (name := key.strip().lower()) in _FIELDS} | record
    fields = {key: value for key, value in fields.items() if key in _FIELDS and value is not None}
    for key in ("id", "volume", "label"):
        if type(fields.get(key)) is int:
            fields[key] = str(fields[key])
    if isinstance(source := document.source or fields.get("source"), str):
        fields["source"] = source.strip().lower()
    return Page.model_validate({"revision": document.revision, **fields})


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
        case ValidationError():
            about_source = any(fault["loc"] == ("source",) for fault in error.errors())
            return describe_invalid(error) + (". --source sets the source of every page" if about_source else "")
    return str(error)
