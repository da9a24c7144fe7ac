"""Apply an event's edits to its text, and take them out again."""

from collections.abc import Iterable, Iterator
from typing import Literal

from zhudag_events.edit import Edit, EditEvent
from zhudag_events.page import text_sha256

ApplyTier = Literal["none", "confident", "suggested"]

_TIERS = {"none": (), "confident": ("confident",), "suggested": ("confident", "suggested")}

_Change = tuple[int, str, str]  # where, what stands there, what takes its place


class TextMismatchError(ValueError):
    """The edits were made for another text."""


def apply(text: str, event: EditEvent, tier: ApplyTier = "confident", *, furniture: bool = False) -> str:
    """Return `text` with the edits of `tier` applied; `suggested` includes `confident`.

    `furniture` also applies the edits of that kind, which remove running heads and page numbers.

    Raises `TextMismatchError` unless `text` is exactly the text that the event was made for.
    """
    corrected = _splice(text, _changes(event, tier, furniture))
    if corrected is None or text_sha256(text) != event.text_sha256:
        raise TextMismatchError(
            f"The edits of page {event.id!r} were made for another text. Use the page's text exactly as it arrived"
            f" (revision {event.revision}), or correct this text afresh."
        )
    return corrected


def revert(corrected: str, event: EditEvent, tier: ApplyTier = "confident", *, furniture: bool = False) -> str:
    """Return the text that `apply` turned into `corrected` at the same `tier`, or raise `TextMismatchError`."""
    text = _splice(corrected, _inverse(_changes(event, tier, furniture)))
    if text is None or text_sha256(text) != event.text_sha256:
        raise TextMismatchError(
            f"This is not page {event.id!r} with its {tier!r} edits applied. Revert with the tier that was applied,"
            " before any other change to the text."
        )
    return text


def is_chosen(edit: Edit, tier: ApplyTier, *, furniture: bool = False) -> bool:
    """Whether `apply` applies this edit."""
    return edit.tier in _TIERS[tier] or (furniture and edit.kind == "furniture" and edit.replacement is not None)


def _changes(event: EditEvent, tier: ApplyTier, furniture: bool) -> list[_Change]:
    if tier not in _TIERS:
        raise ValueError(f"Unknown tier {tier!r}: choose one of {', '.join(_TIERS)}.")
    return [
        (edit.start, edit.original, edit.replacement)
        for edit in event.edits
        if edit.replacement is not None and is_chosen(edit, tier, furniture=furniture)
    ]


def _inverse(changes: Iterable[_Change]) -> Iterator[_Change]:
    shift = 0
    for start, old, new in changes:
        yield start + shift, new, old
        shift += len(new) - len(old)


def _splice(text: str, changes: Iterable[_Change]) -> str | None:
    """None if the text does not hold what a change expects."""
    pieces, done = [], 0
    for start, old, new in changes:
        if not text.startswith(old, start):
            return None
        pieces += [text[done:start], new]
        done = start + len(old)
    return "".join([*pieces, text[done:]])
