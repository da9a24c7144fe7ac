"""Write a row for each page: its original text, its edits, and its corrected text."""

from collections.abc import Iterable
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet

from zhudag.sequences import chunks
from zhudag.writers.corrected import CorrectedPage

_GROUP_CHARACTERS = 1 << 20  # held in memory, and then written as one row group
_LEAST_COST = 500  # of a page, in characters
_EDIT_COST = 50

_EDIT = pa.struct(
    {
        "start": pa.int32(),
        "end": pa.int32(),
        "original": pa.string(),
        "replacement": pa.string(),
        "kind": pa.string(),
        "stage": pa.string(),
        "confidence": pa.float64(),
        "tier": pa.string(),
        "alternatives": pa.list_(pa.struct({"replacement": pa.string(), "confidence": pa.float64()})),
        "evidence": pa.list_(pa.struct({"witness": pa.string(), "page": pa.string(), "reading": pa.string()})),
    }
)
SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "volume": pa.string(),
        "position": pa.int64(),
        "label": pa.string(),
        "source": pa.string(),
        "warnings": pa.list_(pa.string()),
        "original": pa.string(),
        "edits": pa.list_(_EDIT),
        "corrected": pa.string(),
        "applied": pa.string(),
        "status": pa.string(),
        "reason": pa.string(),
        "held_back": pa.string(),
        "error_rate": pa.float64(),
        "model": pa.string(),
        "profile": pa.string(),
        "revision": pa.int64(),
        "text_sha256": pa.string(),
        "event_id": pa.string(),
    }
)


def write_parquet(out: IO[bytes], pages: Iterable[CorrectedPage], applied: str) -> None:
    with pyarrow.parquet.ParquetWriter(out, SCHEMA, compression="zstd") as writer:
        for rows in chunks((_row(page) | {"applied": applied} for page in pages), _GROUP_CHARACTERS, _cost):
            writer.write_table(pa.Table.from_pylist(rows, SCHEMA))


def _row(corrected: CorrectedPage) -> dict[str, Any]:
    page, event = corrected.page, corrected.event
    found = event.model_dump() | {"profile": event.profile.name} if event else {"edits": ()}
    return page.model_dump(include=set(SCHEMA.names)) | found | {"original": page.text, "corrected": corrected.text}


def _cost(row: dict[str, Any]) -> int:
    return len(row["original"]) + _LEAST_COST + _EDIT_COST * len(row["edits"])
