"""The rows of a JSON Lines, CSV or Parquet file."""

import csv
from collections.abc import Container, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pydantic import RootModel

from zhudag.errors import ZhudagError
from zhudag_trainer.records import MAX_LINE_CHARACTERS, numbered_records, plain_suffix, read_lines

Row = tuple[str, dict[str, Any]]  # its place, and its fields

NAME_THE_SIDES = "Name the two sides `source` and `target`, or `noisy` and `clean`"

_SIDES = (("noisy", "clean"), ("source", "target"))
_COLUMNS = frozenset(chain(*_SIDES, ("id", "doc", "engine", "script")))
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 20  # lines, as spreadsheets put titles above it


def column_name(written: str) -> str:
    return written.strip().lower()


def side_columns(columns: Container[str]) -> tuple[str, str] | None:
    return next((sides for sides in _SIDES if all(side in columns for side in sides)), None)


def read_table(path: Path) -> Iterator[Row]:
    match plain_suffix(path):
        case ".jsonl" | ".ndjson" | ".json":
            records = numbered_records(path, RootModel[dict[str, Any]], "the two sides of a pair")
            return ((f"line {number}", record.root) for number, record in records)
        case ".csv" | ".tsv":
            return _read_csv(path)
        case ".parquet":
            return _read_parquet(path)
    raise ZhudagError(f"{path} is not named as a file of pairs. Save it as .jsonl, .csv, .tsv or .parquet.")


def _read_csv(path: Path) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    lines = read_lines(path)
    above, delimiter, header = _find_header(path, lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = above + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells[len(header) :]):
                raise csv.Error("it has more cells than the header")
            if any(cells) and list(map(column_name, cells)) != header:  # joined exports repeat their header
                yield f"line {number}", dict(zip(header, cells + [""] * len(header), strict=False))
            number = above + reader.line_num + 1
    except csv.Error as error:
        raise ZhudagError(
            f"{path}, line {number}: {error}. Put a text with {delimiter!r} or a line break in quotes,"
            " and double any quote inside it."
        ) from None


def _find_header(path: Path, lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """Read up to the header, and give its line number, its delimiter and its columns."""
    for number, line in enumerate(islice(lines, _HEADER_WITHIN), 1):
        for delimiter in _DELIMITERS:
            header = list(map(column_name, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))))
            if side_columns(header):
                if repeated := sorted(name for name in _COLUMNS if header.count(name) > 1):
                    raise ZhudagError(f"{path}, line {number}: two columns are named `{repeated[0]}`. Rename one.")
                return number, delimiter, header
    raise ZhudagError(f"{path} has no header in its first {_HEADER_WITHIN} lines. {NAME_THE_SIDES}.")


def _read_parquet(path: Path) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        with path.open("rb") as content:
            file = pyarrow.parquet.ParquetFile(content)
            columns = [name for name in file.schema_arrow.names if column_name(name) in _COLUMNS]  # no page images
            if not side_columns(set(map(column_name, columns))):
                raise ZhudagError(f"{path} has the columns {', '.join(file.schema_arrow.names)}. {NAME_THE_SIDES}.")
            rows = chain.from_iterable(batch.to_pylist() for batch in file.iter_batches(256, columns=columns))
            yield from ((f"row {number}", row) for number, row in enumerate(rows, 1))
    except (OSError, UnicodeError, pyarrow.ArrowException) as error:
        raise ZhudagError(f"{path} cannot be read as Parquet ({error}). Export it again.") from None
