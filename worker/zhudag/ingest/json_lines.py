"""JSON Lines: one page on each line, with at least `id`, `source` and `text`."""

import json
from collections.abc import Iterator

from zhudag.ingest.document import NOT_UTF8, Document, Entry, InputError
from zhudag.ingest.records import record_entry

MAX_LINE_BYTES = 32 * 1024 * 1024  # the largest page, fully escaped, with a confidence for each character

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
            if record:
                yield record_entry(document, json.loads(record), number, len(line))
        except (ValueError, RecursionError) as error:
            if number == 1 and isinstance(error, UnicodeDecodeError):  # in UTF-16, the lines that follow are no lines
                raise InputError(document.name, NOT_UTF8) from None
            yield InputError(document.name, _cause(error), number)
    if blank:
        raise InputError(document.name, "there are no pages in it. Check the export that wrote it")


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
