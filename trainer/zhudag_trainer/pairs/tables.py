"""The rows of a JSON Lines, CSV or Parquet file."""

from collections.abc import Container, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import RootModel

from zhudag.errors import ZhudagError
from zhudag.ingest import InputError
from zhudag.ingest.readers.tables import TableSchema, csv_rows, parquet_rows
from zhudag_trainer.records import numbered_records, plain_suffix, read_lines

Row = tuple[str, dict[str, Any]]  # its place, and its fields

NAME_THE_SIDES = "Name the two sides `source` and `target`, or `noisy` and `clean`"

_SIDES = (("noisy", "clean"), ("source", "target"))
_COLUMNS = frozenset(chain(*_SIDES, ("id", "doc", "engine", "script")))


def side_columns(columns: Container[str]) -> tuple[str, str] | None:
    return next((sides for sides in _SIDES if all(side in columns for side in sides)), None)


_PAIRS = TableSchema(_COLUMNS, side_columns, NAME_THE_SIDES)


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
    for row in csv_rows(str(path), read_lines(path), _PAIRS):
        if isinstance(row, InputError):
            raise row
        yield f"line {row[0]}", row[1]


def _read_parquet(path: Path) -> Iterator[Row]:
    with path.open("rb") as content:
        for number, (row, _) in enumerate(parquet_rows(str(path), content, _PAIRS), 1):
            yield f"row {number}", row
