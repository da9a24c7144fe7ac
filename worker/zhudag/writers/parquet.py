"""Write a row for each page: its original text, its edits, and its corrected text."""

from collections.abc import Iterable
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet

from zhudag_events import ApplyTier, EditEvent, Page, apply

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
        "error_rate": pa.float64(),
        "model": pa.string(),
        "profile": pa.string(),
        "revision": pa.int64(),
        "text_sha256": pa.string(),
        "event_id": pa.string(),
    }
)


def write_parquet(out: IO[bytes], results: Iterable[tuple[Page, EditEvent]], tier: ApplyTier) -> None:
    with pyarrow.parquet.ParquetWriter(out, SCHEMA, compression="zstd") as writer:
        rows: list[dict[str, Any]] = []
        held = 0
        for page, event in results:
            texts = {"original": page.text, "corrected": apply(page.text, event, tier), "applied": tier}
            about = page.model_dump(include=set(SCHEMA.names))
            rows.append(about | event.model_dump() | texts | {"profile": event.profile.name})
            if (held := held + len(page.text) + _LEAST_COST + _EDIT_COST * len(event.edits)) >= _GROUP_CHARACTERS:
                writer.write_table(pa.Table.from_pylist(rows, SCHEMA))
                rows, held = [], 0
        if rows:
            writer.write_table(pa.Table.from_pylist(rows, SCHEMA))
