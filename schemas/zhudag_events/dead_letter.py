"""The dead letter: a record that gave no edit event, and why."""

from typing import Literal

from pydantic import BaseModel, Field

from zhudag_events.page import Long, Offset

MAX_DEAD_LETTER_BYTES = 256 * 1024

Cause = Literal["malformed", "too_large", "engine_error", "event_too_large"]


class DeadLetter(BaseModel, frozen=True, ser_json_bytes="base64", val_json_bytes="base64"):
    """`avro/dead_letter.*.avsc` documents each field."""

    topic: str
    partition: Offset
    offset: Long
    key: bytes | None
    sha256: str
    size: Long
    cause: Cause
    detail: str
    record: bytes = Field(max_length=MAX_DEAD_LETTER_BYTES)
