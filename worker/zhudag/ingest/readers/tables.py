"""CSV and Parquet: the rows of any table, and the pages of one that has `id` and `text` or is BDRC's OCR."""

import csv
import io
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any

from pydantic import ValidationError

from zhudag.ingest.document import NO_PAGES, Document, InputError, InputPage, RawPage, decoded
from zhudag.ingest.readers.ocr import bdrc_parquet
from zhudag.ingest.readers.text import BYTE_ORDER_MARK, DEFAULT_SOURCE
from zhudag_events import Page, describe_invalid, page_fields

MAX_CELL_CHARACTERS = 32_000_000

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 20  # lines, as spreadsheets put titles above it
_ROWS_AT_ONCE = 64


@dataclass(frozen=True)
class TableSchema:
    """What a table is expected to hold. Column names are compared as `column_name` gives them."""

    columns: Collection[str]  # all that are of use
    fits: Callable[[Collection[str]], object]  # whether those of a file are enough
    remedy: str  # if they are not
    verbatim: Collection[str] = ()  # CSV cells that keep the spaces around them, unless the header is padded too


def column_name(written: str) -> str:
    return written.strip().lower()


def csv_rows(
    name: str, lines: Iterator[str], schema: TableSchema
) -> Iterator[tuple[int, dict[str, str | None]] | InputError]:
    """Each row with its first line's number, and None for cells that it lacks. A quote left open ends the rows."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    above, delimiter, header, padded = _find_header(name, lines, schema)
    verbatim = () if padded else schema.verbatim
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=not verbatim, strict=True)
    remedy = f"Put a text with {delimiter!r} or a line break in quotes, and double any quote inside it"
    number = above + 1
    try:
        for row in reader:
            names = list(map(column_name, row))
            if any(names[len(header) :]):
                yield InputError(name, f"it has more cells than the header. {remedy}", number)
            elif any(names) and names != header:  # joined exports repeat their header
                cells = zip(header, row, strict=False)
                given = {column: cell if column in verbatim else cell.strip() for column, cell in cells}
                yield number, dict.fromkeys(header) | given
            number = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(name, f"{error}. {remedy}", number) from None


def _find_header(name: str, lines: Iterator[str], schema: TableSchema) -> tuple[int, str, list[str], bool]:
    """Read up to the header. Give its line number, its delimiter, its columns, and whether spaces pad them."""
    for number, line in enumerate(islice(lines, _HEADER_WITHIN), 1):
        for delimiter in _DELIMITERS:
            header = list(map(column_name, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])))
            if schema.fits(header):
                if repeated := sorted(column for column in schema.columns if header.count(column) > 1):
                    raise InputError(name, f"two columns are named `{repeated[0]}`. Rename one", number)
                return number, delimiter, header, any(cell != cell.strip(" ") for cell in line[:-1].split(delimiter))
    raise InputError(name, f"it has no header in its first {_HEADER_WITHIN} lines. {schema.remedy}")


def parquet_rows(name: str, content: IO[bytes], schema: TableSchema) -> Iterator[tuple[dict[str, Any], int]]:
    """Each row, and how many there are. Only the columns of use are read, so no page images."""
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(content, buffer_size=1 << 16, pre_buffer=False)
        columns = [column for column in file.schema_arrow.names if column_name(column) in schema.columns]
        if not schema.fits(names := list(map(column_name, columns))):
            raise InputError(name, f"it has the columns {', '.join(file.schema_arrow.names)}. {schema.remedy}")
        count = file.metadata.num_rows
        for batch in file.iter_batches(_ROWS_AT_ONCE, columns=columns, use_threads=False):
            yield from ((row, count) for row in batch.rename_columns(names).to_pylist())
            pyarrow.default_memory_pool().release_unused()
    except (OSError, UnicodeError, pyarrow.ArrowException) as error:
        raise InputError(name, f"it cannot be read as Parquet ({error}). Export it again") from None


_FIELDS = frozenset(Page.model_fields)


def _has_pages(columns: Collection[str]) -> bool:
    return "id" in columns and "text" in columns


_NAME_THEM = "Name the column of the pages' ids `id`, and that of their texts `text`"
_NESTED = {"confidences", "warnings", "spans", "boxes", "volume_version"}  # which no cell can hold
_CSV = TableSchema(_FIELDS - _NESTED, _has_pages, _NAME_THEM, verbatim=("text", "before", "after"))
_PARQUET = TableSchema(
    _FIELDS | bdrc_parquet.COLUMNS, lambda names: _has_pages(names) or bdrc_parquet.fits(names), _NAME_THEM
)


def read_csv(document: Document) -> Iterator[InputPage | InputError]:
    for _ in decoded(document.name, document.content):  # a file that cannot be read to its end gives no page at all
        pass
    row = None
    for row in csv_rows(document.name, _lines(document), _CSV):
        if isinstance(row, InputError):
            yield row
        else:
            line, cells = row
            given = {name: cell for name, cell in cells.items() if name in _CSV.columns and (cell or name == "text")}
            yield _row_page(document, given, line, len(",".join(filter(None, cells.values())).encode()), "line")
    if not row:
        raise InputError(document.name, NO_PAGES)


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


def read_parquet(document: Document) -> Iterator[RawPage | InputPage | InputError]:
    counted = parquet_rows(document.name, document.content, _PARQUET)
    first, count = next(counted, ({}, 0))
    if not count:
        raise InputError(document.name, NO_PAGES)
    rows, size = chain([first], (row for row, _ in counted)), document.size // count
    if _has_pages(first):
        for number, row in enumerate(rows, 1):
            yield _row_page(document, row | {"text": row["text"] or ""}, number, size, "row")
    else:
        yield from bdrc_parquet.read_volume(document.name, rows, size)


def _row_page(document: Document, row: dict[str, Any], number: int, size: int, unit: str) -> InputPage | InputError:
    return record_page(document, {"source": DEFAULT_SOURCE, **row}, number, size, unit)


def record_page(document: Document, record: object, line: int, size: int, unit: str = "line") -> InputPage | InputError:
    if not isinstance(record, dict):
        cause = "this is not an object with id, source and text. Write one such object for each page"
        return InputError(document.name, cause, line, unit)
    fields = {"revision": document.revision, **page_fields(record)}
    try:
        page = Page.model_validate(fields | {"source": document.source} if document.source else fields)
        return InputPage(page, document.name, size=size, line=line, is_record=True)
    except ValidationError as error:
        about_source = any(fault["loc"] == ("source",) for fault in error.errors())
        remedy = ". --source sets the source of every page" if about_source else ""
        return InputError(document.name, describe_invalid(error) + remedy, line, unit)
