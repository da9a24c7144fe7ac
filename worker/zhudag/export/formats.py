"""Each format's writer. All take a title and pages with the marks to apply, and hold one page at a time."""

import json
from collections.abc import Callable, Iterable
from typing import Any, BinaryIO

from zhudag.export.selection import corrected
from zhudag.store.decisions.reconcile import Annotation
from zhudag.store.page_state import PageState
from zhudag.writers import tei
from zhudag_events import Edit, text_sha256

Pages = Iterable[tuple[PageState, list[Annotation]]]
Writer = Callable[[BinaryIO, str, Pages], None]

_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}  # to many readers, though not to JSON


def write_text(out: BinaryIO, title: str, pages: Pages) -> None:
    for number, (state, annotations) in enumerate(pages):
        out.write((("\f" if number else "") + corrected(state, annotations)).encode())


def write_tei(out: BinaryIO, title: str, pages: Pages) -> None:
    tei.write_tei(
        out,
        title,
        ((state.page, [_edit(state, annotation) for annotation in annotations]) for state, annotations in pages),
    )


def write_json_lines(out: BinaryIO, title: str, pages: Pages) -> None:
    for state, annotations in pages:
        _line(
            out, _provenance(state, annotations) | {"original": state.page.text, "text": corrected(state, annotations)}
        )


def write_provenance(out: BinaryIO, title: str, pages: Pages) -> None:
    """BDRC's TEI has no place for who made a correction, so this goes beside it."""
    for state, annotations in pages:
        _line(out, _provenance(state, annotations))


def write_pairs(out: BinaryIO, title: str, pages: Pages) -> None:
    for state, annotations in pages:
        about = state.page.model_dump(include={"id", "source", "engine", "script"}, exclude_none=True)
        _line(out, about | {"doc": state.volume, "noisy": state.page.text, "clean": corrected(state, annotations)})


def _edit(state: PageState, annotation: Annotation) -> Edit:
    """What a person accepted is as certain as an edit can be."""
    if annotation.edit and not annotation.decision:
        return annotation.edit
    return Edit(**_span(state, annotation), kind="reviewed", stage="review", confidence=1, tier="confident")


def _span(state: PageState, annotation: Annotation) -> dict[str, Any]:
    start, end, _, replacement = annotation.change
    return {"start": start, "end": end, "original": state.page.text[start:end], "replacement": replacement}


def _provenance(state: PageState, annotations: list[Annotation]) -> dict[str, Any]:
    event, review, made = state.event, state.review, {annotation.change for annotation in annotations}
    edits = []
    for annotation in state.annotations:
        edit, decision = annotation.edit, annotation.decision
        edits.append(
            _span(state, annotation)
            | {"state": annotation.state, "applied": annotation.change in made}
            | {"model": decision.release if decision else event and event.model}
            | (edit.model_dump(include={"kind", "confidence", "tier"}) if edit else {})
            | ({"reviewer": decision.reviewer, "at": decision.at} if decision else {})
        )
    return state.page.model_dump(include={"id", "source", "revision", "position", "label"}) | {
        "volume": state.volume,
        "text_sha256": text_sha256(state.page.text),
        "model": event and event.model,
        "error_rate": event and event.error_rate,
        "reviewed": review and {"reviewer": review.reviewer, "at": review.at},
        "edits": edits,
    }


def _line(out: BinaryIO, fields: dict[str, Any]) -> None:
    out.write((json.dumps(fields, ensure_ascii=False).translate(_LINE_ENDS) + "\n").encode())
