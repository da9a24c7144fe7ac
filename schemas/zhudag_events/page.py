"""The page event: one page's text as it arrived, and what is known about it."""

import hashlib
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, field_validator, model_validator

MAX_PAGE_CHARACTERS = 200_000

Source = Literal["ocr", "pdf", "epub", "typed"]
NamedBy = Literal["content", "path", "user"]


class PageTooLargeError(ValueError):
    """A text is longer than `MAX_PAGE_CHARACTERS`."""


def _refuse_surrogates(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise ValueError(
            f"character {error.start} is a lone surrogate (U+{ord(text[error.start]):04X}), which is not Unicode text;"
            " remove it, or export the text again as UTF-8"
        ) from None
    return text


Text = Annotated[str, AfterValidator(_refuse_surrogates)]
Long = Annotated[int, Field(ge=-(2**63), lt=2**63)]
Offset = Annotated[int, Field(ge=0, lt=2**31)]
Share = Annotated[float, Field(ge=0, le=1)]


class ConfidenceSpan(BaseModel, frozen=True):
    """How sure the OCR engine was of `text[start:end]`."""

    start: Offset
    end: Offset
    confidence: Share


class Span(BaseModel, frozen=True):
    """`text[start:end]` is `furniture`, a `note`, or `marked` by an editor so that no edit may touch it."""

    start: Offset
    end: Offset
    role: Text

    @property
    def is_aside(self) -> bool:
        """Whether it is no part of the running text, which reads on across it."""
        return self.role in ("furniture", "note")


class LineBox(BaseModel, frozen=True):
    """Where `text[start:end]` is on the page's image, as shares of the image's width and height."""

    start: Offset
    end: Offset
    left: Share
    top: Share
    right: Share
    bottom: Share


class VolumeVersion(BaseModel, frozen=True):
    """The reading of a whole volume that a page is part of. A store shows one version of each volume."""

    named_by: NamedBy
    time: Long | None = None
    pages: Long | None = None
    content_name: Text | None = None


class Page(BaseModel, frozen=True):
    """A page to correct. `avro/page.*.avsc` documents each field."""

    id: Text
    source: Source
    text: Text
    revision: Long = 0
    volume: Text | None = None
    position: Long | None = None
    label: Text | None = None
    engine: Text | None = None
    script: Text | None = None
    confidences: tuple[ConfidenceSpan, ...] = ()
    warnings: tuple[Text, ...] = ()
    before: Text = ""
    after: Text = ""
    spans: tuple[Span, ...] = ()
    boxes: tuple[LineBox, ...] = ()
    break_before: Literal["page", "section", "none"] = "page"
    volume_version: VolumeVersion | None = None

    @field_validator("id")
    @classmethod
    def _refuse_empty(cls, value: str) -> str:
        if not value:
            raise ValueError("the id is empty; give each page an id of its own")
        return value

    @field_validator("text", "before", "after")
    @classmethod
    def _refuse_too_long(cls, text: str) -> str:
        if len(text) > MAX_PAGE_CHARACTERS:
            raise PageTooLargeError(
                f"{len(text):,} characters is too large: the limit is {MAX_PAGE_CHARACTERS:,} a page;"
                " split the text into several pages"
            )
        return text

    @model_validator(mode="after")
    def _check_spans(self) -> Self:
        for name, spans in (("confidence span", self.confidences), ("span", self.spans), ("box", self.boxes)):
            for span in spans:
                if not span.start <= span.end <= len(self.text):
                    raise ValueError(
                        f"the {name} {span.start}-{span.end} is not within the text's {len(self.text)} code points"
                    )
        return self


def text_sha256(text: str) -> str:
    """The hash that ties edits to their text: SHA-256 of its UTF-8 bytes, in hexadecimal."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


_FIELDS = frozenset(Page.model_fields)


def page_fields(record: dict[str, Any]) -> dict[str, Any]:
    """What `Page` takes of a record. Keys count in any letter case, the exact one winning, and null means absent."""
    fields = {name: value for key, value in record.items() if (name := key.strip().lower()) in _FIELDS} | record
    fields = {key: value for key, value in fields.items() if key in _FIELDS and value is not None}
    for key in ("id", "volume", "label"):
        value = fields.get(key)
        if type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53):
            fields[key] = str(int(value))
    if isinstance(source := fields.get("source"), str):
        fields["source"] = source.strip().lower()
    return fields
