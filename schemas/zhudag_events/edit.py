"""The edit event: what the corrector proposes for one page."""

import re
from itertools import pairwise
from typing import Any, Literal, Self

from pydantic import BaseModel, model_validator

from zhudag_events.page import Long, Offset, Share, Source

Tier = Literal["confident", "suggested", "flagged"]
Status = Literal["clean", "edited", "skipped"]
ProfileName = Literal["ocr", "typed"]

LINE_BREAKS = "\n\v\f\r\x1c\x1d\x1e\x85\u2028\u2029"  # those of str.splitlines
line_breaks = re.compile(f"[{LINE_BREAKS}]").findall


class Alternative(BaseModel, frozen=True):
    """Another reading for an edit's span."""

    replacement: str
    confidence: Share


class Evidence(BaseModel, frozen=True):
    """What one witness reads at an edit's place."""

    witness: str
    page: str
    reading: str


class Edit(BaseModel, frozen=True):
    """Replace `text[start:end]`, counted in code points. `start == end` is an insertion."""

    start: Offset
    end: Offset
    original: str
    replacement: str | None
    kind: str
    stage: str
    confidence: Share
    tier: Tier
    alternatives: tuple[Alternative, ...] = ()
    evidence: tuple[Evidence, ...] = ()

    @classmethod
    def of(cls, text: str, change: tuple[int, int, str | None], shift: int = 0, **fields: Any) -> Self:
        """`change` is a start, an end and a replacement in `text`, which begins at the offset `shift` of its page."""
        start, end, replacement = change
        return cls(start=start + shift, end=end + shift, original=text[start:end], replacement=replacement, **fields)

    def model_post_init(self, context: Any, /) -> None:
        """A validator would run again for each event that the edit is put in."""
        if self.end - self.start != len(self.original):
            raise ValueError(f"{self.start}-{self.end} does not span the original's {len(self.original)} code points")
        if (self.replacement is None) != (self.tier == "flagged"):
            raise ValueError("a flagged edit has no replacement, and every other edit has one")
        readings = [other.replacement for other in self.alternatives]
        readings += [self.original] if self.replacement is None else [self.original, self.replacement]
        # No line break is printable, and that is far quicker to test.
        if not "".join(readings).isprintable() and len({"".join(line_breaks(each)) for each in readings}) > 1:
            raise ValueError("an edit may not add or remove a line break")


class Figures(BaseModel, frozen=True):
    """A release's evaluation on one test set."""

    test_set: str
    pages: Long
    syllables: Long
    metrics: dict[str, float]


class Profile(BaseModel, frozen=True):
    """The thresholds a page was corrected with, and how well they did in evaluation."""

    name: ProfileName
    figures: Figures | None = None


def profile_of(source: Source) -> ProfileName:
    """OCR has a profile of its own; the other sources were typed by someone."""
    return "ocr" if source == "ocr" else "typed"


class EditEvent(BaseModel, frozen=True):
    """The result for one page. `avro/edit_event.*.avsc` documents each field."""

    id: str
    revision: Long
    text_sha256: str
    event_id: str
    model: str
    profile: Profile
    error_rate: Share | None = None
    status: Status
    reason: str | None = None
    edits: tuple[Edit, ...] = ()
    held_back: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.status == "skipped") != (self.reason is not None):
            raise ValueError("a skipped page has a reason, and no other page has one")
        for first, second in pairwise(self.edits):
            if second.start < first.end:
                raise ValueError(
                    f"the edits at {first.start}-{first.end} and {second.start}-{second.end} overlap or are unsorted"
                )
        return self
