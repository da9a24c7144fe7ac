"""The rows of CSV and Parquet files, whether they hold pages or the trainer's pairs."""

import csv
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

from zhudag.ingest.document import InputError

MAX_CELL_CHARACTERS = 32_000_000

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 20  # lines, as spreadsheets put titles above it
_ROWS_AT_ONCE = 64


@dataclass(frozen=True)
class Shape:
    """What a table is expected to hold. Column names are compared as `column_name` gives them."""

    columns: Collection[str]  # all that are of use
    fits: Callable[[Collection[str]], object]  # whether those of a file are enough
    remedy: str  # if they are not
    verbatim: Collection[str] = ()  # CSV cells that keep the spaces around them, unless the header is padded too


def column_name(written: str) -> str:
    return written.strip().lower()


def csv_rows(name: str, lines: Iterator[str], shape: Shape) -> Iterator[tuple[int, dict[str, str | None]] | InputError]:
    """Each row with its first line's number, and None for cells that it lacks. A quote left open ends the rows."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    above, delimiter, header, padded = _find_header(name, lines, shape)
    verbatim = () if padded else shape.verbatim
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


def _find_header(name: str, lines: Iterator[str], shape: Shape) -> tuple[int, str, list[str], bool]:
    """Read up to the header. Give its line number, its delimiter, its columns, and whether spaces pad them."""
    for number, line in enumerate(islice(lines, _HEADER_WITHIN), 1):
        for delimiter in _DELIMITERS:
            header = list(map(column_name, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])))
            if shape.fits(header):
                if repeated := sorted(column for column in shape.columns if header.count(column) > 1):
                    raise InputError(name, f"two columns are named `{repeated[0]}`. Rename one", number)
                return number, delimiter, header, any(cell != cell.strip(" ") for cell in line[:-1].split(delimiter))
    raise InputError(name, f"it has no header in its first {_HEADER_WITHIN} lines. {shape.remedy}")


def parquet_rows(name: str, content: IO[bytes], shape: Shape) -> Iterator[tuple[dict[str, Any], int]]:
    """Each row, and how many there are. Only the columns of use are read, so no page images."""
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(content, buffer_size=1 << 16, pre_buffer=False)
        columns = [column for column in file.schema_arrow.names if column_name(column) in shape.columns]
        if not shape.fits(names := list(map(column_name, columns))):
            raise InputError(name, f"it has the columns {', '.join(file.schema_arrow.names)}. {shape.remedy}")
        count = file.metadata.num_rows
        for batch in file.iter_batches(_ROWS_AT_ONCE, columns=columns, use_threads=False):
            yield from ((row, count) for row in batch.rename_columns(names).to_pylist())
            pyarrow.default_memory_pool().release_unused()
    except (OSError, UnicodeError, pyarrow.ArrowException) as error:
        raise InputError(name, f"it cannot be read as Parquet ({error}). Export it again") from None
