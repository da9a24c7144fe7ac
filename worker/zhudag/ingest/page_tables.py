"""CSV and Parquet with a page in each row: `id`, `text` and any other fields of a page, or a volume of BDRC's OCR."""

import io
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any

from zhudag.ingest import bdrc_parquet
from zhudag.ingest.document import Document, Entry, InputError, Sheet, decoded
from zhudag.ingest.plain_text import BYTE_ORDER_MARK, DEFAULT_SOURCE
from zhudag.ingest.records import record_entry
from zhudag.ingest.tables import MAX_CELL_CHARACTERS, Shape, csv_rows, parquet_rows
from zhudag_events import Page

_FIELDS = frozenset(Page.model_fields)


def _has_pages(columns: Collection[str]) -> bool:
    return "id" in columns and "text" in columns


_NAME_THEM = "Name the column of the pages' ids `id`, and that of their texts `text`"
_NO_PAGES = "there are no pages in it. Check the export that wrote it"
_CSV = Shape(_FIELDS - {"confidences", "warnings"}, _has_pages, _NAME_THEM, verbatim=("text", "before", "after"))
_PARQUET = Shape(
    _FIELDS | bdrc_parquet.COLUMNS, lambda names: _has_pages(names) or bdrc_parquet.fits(names), _NAME_THEM
)


def read_csv(document: Document) -> Iterator[Entry | InputError]:
    for _ in decoded(document.name, document.content):  # a file that cannot be read to its end gives no page at all
        pass
    row = None
    for row in csv_rows(document.name, _lines(document), _CSV):
        if isinstance(row, InputError):
            yield row
        else:
            line, cells = row
            given = {name: cell for name, cell in cells.items() if name in _CSV.columns and (cell or name == "text")}
            yield _entry(document, given, line, len(",".join(filter(None, cells.values())).encode()), "line")
    if not row:
        raise InputError(document.name, _NO_PAGES)


def _lines(document: Document) -> Iterator[str]:
    """Each ends in a bare line feed, however it was saved."""
    with open(document.content.fileno(), "rb", closefd=False) as content:
        content.seek(0)
        text = io.TextIOWrapper(content, "utf-8")
        for number, line in enumerate(iter(lambda: text.readline(MAX_CELL_CHARACTERS + 1), ""), 1):
            if len(line) > MAX_CELL_CHARACTERS:
                cause = f"the line is over the limit of {MAX_CELL_CHARACTERS:,} characters. Write one page in each row"
                raise InputError(document.name, cause, number)
            yield line.removeprefix(BYTE_ORDER_MARK)  # files joined with cat each bring their own


def read_parquet(document: Document) -> Iterator[Sheet | Entry | InputError]:
    counted = parquet_rows(document.name, document.content, _PARQUET)
    first, count = next(counted, ({}, 0))
    if not count:
        raise InputError(document.name, _NO_PAGES)
    rows, size = chain([first], (row for row, _ in counted)), document.size // count
    if _has_pages(first):
        for number, row in enumerate(rows, 1):
            yield _entry(document, row | {"text": row["text"] or ""}, number, size, "row")
    else:
        yield from bdrc_parquet.read_volume(document.name, rows, size)


def _entry(document: Document, row: dict[str, Any], number: int, size: int, unit: str) -> Entry | InputError:
    return record_entry(document, {"source": DEFAULT_SOURCE, **row}, number, size, unit)
