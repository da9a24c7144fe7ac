"""Which reader takes which file. A new format is a `Reader` and a line in `_READERS`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from zhudag.ingest.document import CHUNK_BYTES, NOT_UTF8, Document, InputError, InputPage, RawPage, Reader
from zhudag.ingest.readers.epub import read_epub
from zhudag.ingest.readers.json_pages import read_json, read_json_lines
from zhudag.ingest.readers.ocr.exports import read_export
from zhudag.ingest.readers.ocr.hocr import read_hocr
from zhudag.ingest.readers.ocr.page_xml import read_page_xml
from zhudag.ingest.readers.pdf import read_pdf
from zhudag.ingest.readers.tables import read_csv, read_parquet
from zhudag.ingest.readers.tei import read_tei
from zhudag.ingest.readers.text import read_markdown, read_plain_text
from zhudag.ingest.readers.word import read_word

_READERS: dict[str, Reader] = {
    **dict.fromkeys([".txt", ".text"], read_plain_text),
    **dict.fromkeys([".md", ".markdown"], read_markdown),
    **dict.fromkeys([".jsonl", ".ndjson"], read_json_lines),
    **dict.fromkeys([".csv", ".tsv"], read_csv),
    **dict.fromkeys([".hocr", ".html", ".htm", ".xhtml"], read_hocr),
    ".json": read_json,
    ".parquet": read_parquet,
    ".pdf": read_pdf,
    ".epub": read_epub,
    ".tei": read_tei,
    ".docx": read_word,
    ".zip": lambda document: read_export(document, read_document),
}
_BY_ROOT: dict[bytes, Reader] = {b"TEI": read_tei, b"TEI.2": read_tei, b"PcGts": read_page_xml, b"html": read_hocr}
_REMEDIES = {
    **dict.fromkeys([".bz2", ".zst", ".tar", ".tgz", ".7z", ".rar"], "Unpack it first"),
    **dict.fromkeys([".xlsx", ".xls", ".ods"], "Save it as CSV in UTF-8"),
    **dict.fromkeys([".doc", ".docm", ".odt", ".rtf"], "Save it as .docx"),
}
SUFFIXES = frozenset({*_READERS, *_REMEDIES, ".xml"})

_OPENS_AN_OBJECT = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"')
_IS_INDENTED = re.compile(rb"(?:\xef\xbb\xbf)?\s*[{\[][ \t]*[\r\n]")  # as the desktop app's .jsonl is
_ROOT = re.compile(rb"<(?:[\w.-]{1,50}:)?(TEI|TEI\.2|PcGts|html)[\s>/]")


def read_document(document: Document) -> Iterator[RawPage | InputPage | InputError]:
    opening = document.content.read(CHUNK_BYTES)
    document.content.seek(0)
    reader = _choose(document, opening)
    for item in (read_json if reader is read_json_lines and _IS_INDENTED.match(opening) else reader)(document):
        if document.encoding != "utf-8" and not isinstance(item, InputError):
            item = replace(item, encoding=document.encoding)
        yield item


def _choose(document: Document, opening: bytes) -> Reader:
    """By the suffix. With none, as in a pipe, what opens with `{"` is JSON and the rest is text."""
    if not opening and _READERS.get(document.suffix) not in (read_plain_text, read_markdown) and document.suffix:
        raise InputError(document.name, "it is empty. Check the export that wrote it")
    if document.suffix in _READERS:
        return _READERS[document.suffix]
    if not document.suffix:
        return read_json_lines if _OPENS_AN_OBJECT.match(opening) else read_plain_text
    if document.suffix != ".xml":
        remedy = _REMEDIES.get(document.suffix, "If it is plain text, name it .txt or pipe it in")
        raise InputError(document.name, f"{document.suffix} files are not supported. {remedy}")
    if root := _ROOT.search(opening):
        return _BY_ROOT[root[1]]
    other = "this XML is not TEI, PAGE-XML or hOCR. Export it as one of those, or as text"
    raise InputError(document.name, NOT_UTF8 if b"\0" in opening else other)
