"""zhudag's events: pages in, edits out, and dead letters. Importing this loads neither torch nor Kafka."""

from zhudag_events.applying import ApplyTier, TextMismatchError, apply, is_chosen, revert
from zhudag_events.codec import DecodeError, TooLargeError, UnknownSchemaError, decode, describe_invalid, encode, schema
from zhudag_events.dead_letter import MAX_DEAD_LETTER_BYTES, Cause, DeadLetter
from zhudag_events.edit import (
    LINE_BREAKS,
    Alternative,
    Edit,
    EditEvent,
    Evidence,
    Figures,
    Profile,
    ProfileName,
    Status,
    Tier,
    profile_of,
)
from zhudag_events.fields import page_fields
from zhudag_events.page import (
    MAX_PAGE_CHARACTERS,
    ConfidenceSpan,
    LineBox,
    NamedBy,
    Page,
    Source,
    Span,
    VolumeVersion,
    text_sha256,
)

__all__ = [
    "LINE_BREAKS",
    "MAX_DEAD_LETTER_BYTES",
    "MAX_PAGE_CHARACTERS",
    "Alternative",
    "ApplyTier",
    "Cause",
    "ConfidenceSpan",
    "DeadLetter",
    "DecodeError",
    "Edit",
    "EditEvent",
    "Evidence",
    "Figures",
    "LineBox",
    "NamedBy",
    "Page",
    "Profile",
    "ProfileName",
    "Source",
    "Span",
    "Status",
    "TextMismatchError",
    "Tier",
    "TooLargeError",
    "UnknownSchemaError",
    "VolumeVersion",
    "apply",
    "decode",
    "describe_invalid",
    "encode",
    "is_chosen",
    "page_fields",
    "profile_of",
    "revert",
    "schema",
    "text_sha256",
]
