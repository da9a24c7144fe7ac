"""Which reader takes which file. A new format is a `Reader` and a line in `READERS`."""

import re
from pathlib import Path
from typing import IO

from zhudag.ingest.document import InputError, Reader
from zhudag.ingest.json_lines import read_json_lines
from zhudag.ingest.plain_text import read_plain_text

READERS: dict[str, Reader] = {
    ".txt": read_plain_text,
    ".text": read_plain_text,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
}

_EXPORT = "Export its text as .txt or .jsonl"
_REMEDIES = {
    ".json": "If it has one page object on each line, name it .jsonl",
    ".pdf": "Extract its text with pdftotext, and pass that with --source pdf",
    **dict.fromkeys([".gz", ".xz", ".bz2", ".zst", ".zip", ".tar"], "Unpack it first"),
    **dict.fromkeys([".epub", ".parquet", ".xml", ".html", ".hocr", ".csv", ".xlsx", ".doc", ".docx", ".rtf"], _EXPORT),
}
UNSUPPORTED = frozenset(_REMEDIES)

_OPENS_AN_OBJECT = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"')


def reader_for(path: Path, document_name: str, content: IO[bytes]) -> Reader:
    """Choose by the suffix. With none, as in a pipe, what opens with `{"` is JSON Lines and the rest is text."""
    suffix = path.suffix.lower()
    if not suffix:
        opening = content.read(4096)
        content.seek(0)
        return read_json_lines if _OPENS_AN_OBJECT.match(opening) else read_plain_text
    if suffix not in READERS:
        remedy = _REMEDIES.get(suffix, "If it is plain text, name it .txt or pipe it in")
        raise InputError(document_name, f"{suffix} files are not supported, only .txt and .jsonl. {remedy}")
    return READERS[suffix]
