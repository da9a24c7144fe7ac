"""Which writer takes which format."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Literal

from zhudag.errors import ZhudagError
from zhudag.ingest import InputPage
from zhudag.ingest.files import DECOMPRESSORS
from zhudag.ingest.readers.dispatch import SUFFIXES as KNOWN_SUFFIXES
from zhudag.writers.corrected import CorrectedPage
from zhudag.writers.edits import write_edits
from zhudag.writers.original import original_format, write_original
from zhudag.writers.tei import write_tei
from zhudag.writers.text import json_line, write_text

Format = Literal["text", "jsonl", "parquet", "tei", "edits", "original"]

SUFFIXES: dict[Format, tuple[str, ...]] = {  # the usual one first
    "text": (".txt", ".text", ".md", ".markdown"),
    "jsonl": (".jsonl", ".ndjson"),
    "parquet": (".parquet",),
    "tei": (".xml", ".tei"),
    "edits": (".txt",),
}


def format_of(path: Path) -> Format | None:
    return next((form for form, suffixes in SUFFIXES.items() if path.suffix.lower() in suffixes), None)


def format_for(form: Format, first: InputPage) -> Format:
    """TEI is never made afresh from TEI, which would lose its markup."""
    return "original" if form == "tei" and first.is_tei else form


def check_suffix(path: Path, original: InputPage | None = None) -> None:
    """Refuse a name that would pass a file off as another format. `original` is given for a copy of its file."""
    suffix, own = path.suffix.lower(), original and original_format(original)
    if suffix not in KNOWN_SUFFIXES.union(DECOMPRESSORS) or (suffix in own.suffixes if own else format_of(path)):
        return
    if own:
        raise ZhudagError(f"The copy would be {own.name}, and not a {suffix} file. Name a {own.suffixes[0]} file.")
    raise ZhudagError(f"Cannot write {suffix} files from this input. Name a .txt, .jsonl or .xml file, or a folder.")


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
    elif form == "original":
        write_original(out, pages)
    else:
        write_tei(out, title, _without_markup(pages))


def _without_markup(pages: Iterator[CorrectedPage]) -> Iterator[CorrectedPage]:
    for page in pages:
        if page.origin and page.origin.is_tei:
            raise ZhudagError("A TEI file cannot be joined to others. Write to a folder: -o FOLDER/ --format tei.")
        yield page
