"""A volume as BDRC's OCR jobs write it: one row for each image, in the order that the images were finished."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from zhudag.ingest.document import InputError, RawPage
from zhudag.sequences import natural_order
from zhudag_events import describe_invalid

_TEXTS = ("page_text", "line_texts", "texts", "text")


class _Row(BaseModel):
    img_file_name: str = Field(min_length=1)
    img_idx: int | None = None
    text: str | list[str | None] = Field("", validation_alias=AliasChoices(*_TEXTS))
    footnote_text: str = ""
    confidence: float = 0  # the page's median; 0 where the engine gave none
    model_id: str | None = None
    ok: bool = True
    error_message: str = ""
    skipped: bool = False
    skip_reason: str = ""
    truncated: bool = False
    likely_loop: bool = False


COLUMNS = frozenset({*_Row.model_fields, *_TEXTS})


def fits(columns: Collection[str]) -> bool:
    return "img_file_name" in columns and any(text in columns for text in _TEXTS)


def read_volume(name: str, rows: Iterable[dict[str, Any]], row_size: int) -> Iterator[RawPage | InputError]:
    """Yield the pages in the order of their images. An image that the engine failed on is an empty page."""
    with closing(sqlite3.connect("", check_same_thread=False)) as spool:  # sorts in a temporary file
        spool.execute("CREATE TABLE pages (number INTEGER, image BLOB, row TEXT)")
        faults = []
        for number, fields in enumerate(rows, 1):
            engine = "google_vision_v1" if "confidence" in fields else None if "page_text" in fields else "ocrv1"
            given = {name: value for name, value in fields.items() if value is not None and value == value}  # nor NaN
            try:
                row = _Row.model_validate({"model_id": engine, **given})
            except ValidationError as error:
                faults.append(InputError(name, describe_invalid(error), number, "row"))
            else:
                order = row.img_idx, natural_order(row.img_file_name)
                spool.execute("INSERT INTO pages VALUES (?, ?, ?)", (*order, row.model_dump_json()))
        for (spooled,) in spool.execute("SELECT row FROM pages ORDER BY number, image"):
            yield _page(_Row.model_validate_json(spooled), row_size)
        yield from faults


def _page(row: _Row, size: int) -> RawPage:
    text = row.text if isinstance(row.text, str) else "\n".join(line or "" for line in row.text)
    warnings = {
        "loop": row.likely_loop,
        "truncated": row.truncated,
        f"skipped: {row.skip_reason}".removesuffix(": "): row.skipped,
        f"failed: {row.error_message}".removesuffix(": "): not row.ok and not row.skipped,
    }
    fields: dict[str, Any] = {
        "label": row.img_file_name,
        "engine": row.model_id,
        "warnings": [warning for warning, holds in warnings.items() if holds],
    }
    if row.img_idx is not None:
        fields["position"] = row.img_idx + 1
    if text and row.confidence:
        fields["confidences"] = [{"start": 0, "end": len(text), "confidence": round(row.confidence, 3)}]
    if notes := row.footnote_text.strip():
        text += ("\n" if text else "") + notes
        fields["spans"] = [{"start": len(text) - len(notes), "end": len(text), "role": "note"}]
    return RawPage(text, "ocr", fields, key=row.img_file_name, size=size, is_record=True)
