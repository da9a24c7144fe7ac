"""zhudag's events: pages in, edits out, and dead letters. Importing this loads neither torch nor Kafka."""

from zhudag_events.applying import ApplyTier, TextMismatchError, apply, revert
from zhudag_events.dead_letter import MAX_DEAD_LETTER_BYTES, Cause, DeadLetter
from zhudag_events.edit import LINE_BREAKS, Edit, EditEvent, Figures, Profile, ProfileName, Status, Tier, profile_of
from zhudag_events.page import MAX_PAGE_CHARACTERS, ConfidenceSpan, Page, Source, text_sha256

__all__ = [
    "LINE_BREAKS",
    "MAX_DEAD_LETTER_BYTES",
    "MAX_PAGE_CHARACTERS",
    "ApplyTier",
    "Cause",
    "ConfidenceSpan",
    "DeadLetter",
    "Edit",
    "EditEvent",
    "Figures",
    "Page",
    "Profile",
    "ProfileName",
    "Source",
    "Status",
    "TextMismatchError",
    "Tier",
    "apply",
    "profile_of",
    "revert",
    "text_sha256",
]
