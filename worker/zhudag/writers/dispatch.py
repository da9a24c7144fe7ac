"""Which writer takes which format."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO, Literal

from zhudag.errors import ZhudagError
from zhudag.ingest.files import DECOMPRESSORS
from zhudag.ingest.readers.dispatch import SUFFIXES as KNOWN_SUFFIXES
from zhudag.writers.corrected import CorrectedPage
from zhudag.writers.edits import write_edits
from zhudag.writers.markup import write_markup
from zhudag.writers.tei import write_tei
from zhudag.writers.text import json_line, write_text

Format = Literal["text", "jsonl", "parquet", "tei", "edits"]

SUFFIXES: dict[Format, tuple[str, ...]] = {  # the usual one first
    "text": (".txt", ".text"),
    "jsonl": (".jsonl", ".ndjson"),
    "parquet": (".parquet",),
    "tei": (".xml", ".tei"),
    "edits": (".txt",),
}


def format_of(path: Path) -> Format | None:
    return next((form for form, suffixes in SUFFIXES.items() if path.suffix.lower() in suffixes), None)


def check_suffix(path: Path) -> None:
    """Refuse a name that would pass a file off as another format."""
    if path.suffix.lower() in KNOWN_SUFFIXES.union(DECOMPRESSORS) and not format_of(path):
        raise ZhudagError(f"Cannot write {path.suffix} files. Name a .txt, .jsonl or .xml file, or a folder.")


def write_pages(out: BinaryIO, form: Format, title: str, pages: Iterator[CorrectedPage], applied: str) -> None:
    """`applied` names the choice of edits, for the formats that record it."""
    if form == "text":
        write_text(out, pages)
    elif form == "edits":
        write_edits(out, pages)
    elif form == "jsonl":
        for page in pages:
            out.write(json_line((page.event.model_dump(mode="json") if page.event else {}) | {"text": page.text}))
    elif form == "parquet":
        from zhudag.writers.parquet import write_parquet  # slow to import

        if out.isatty():
            raise ZhudagError("Parquet is not for a terminal. Name a file or a folder with -o.")
        write_parquet(out, pages, applied)
    elif (first := next(pages)).origin and first.origin.is_tei:
        write_markup(out, chain([first], pages))
    else:
        write_tei(out, title, _without_markup(chain([first], pages)))


def _without_markup(pages: Iterator[CorrectedPage]) -> Iterator[CorrectedPage]:
    for page in pages:
        if page.origin and page.origin.is_tei:
            raise ZhudagError("A TEI file cannot be joined to others. Write to a folder: -o FOLDER/ --format tei.")
        yield page
