"""Each format's writer. All take a title and pages with the marks to apply, and hold one page at a time."""

import json
from collections.abc import Callable, Iterable
from typing import Any, BinaryIO

from zhudag.export.selection import corrected
from zhudag.store.marks import Mark
from zhudag.store.proofs import Proof
from zhudag.writers import tei
from zhudag_events import Edit, text_sha256

Pages = Iterable[tuple[Proof, list[Mark]]]
Writer = Callable[[BinaryIO, str, Pages], None]

_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}  # to many readers, though not to JSON


def write_text(out: BinaryIO, title: str, pages: Pages) -> None:
    for number, (proof, marks) in enumerate(pages):
        out.write((("\f" if number else "") + corrected(proof, marks)).encode())


def write_tei(out: BinaryIO, title: str, pages: Pages) -> None:
    tei.write_tei(out, title, ((proof.page, [_edit(proof, mark) for mark in marks]) for proof, marks in pages))


def write_json_lines(out: BinaryIO, title: str, pages: Pages) -> None:
    for proof, marks in pages:
        _line(out, _provenance(proof, marks) | {"original": proof.page.text, "text": corrected(proof, marks)})


def write_provenance(out: BinaryIO, title: str, pages: Pages) -> None:
    """BDRC's TEI has no place for who made a correction, so this goes beside it."""
    for proof, marks in pages:
        _line(out, _provenance(proof, marks))


def write_pairs(out: BinaryIO, title: str, pages: Pages) -> None:
    for proof, marks in pages:
        about = proof.page.model_dump(include={"id", "source", "engine", "script"}, exclude_none=True)
        _line(out, about | {"doc": proof.volume, "noisy": proof.page.text, "clean": corrected(proof, marks)})


def _edit(proof: Proof, mark: Mark) -> Edit:
    """What a person accepted is as certain as an edit can be."""
    if mark.edit and not mark.decision:
        return mark.edit
    return Edit(**_span(proof, mark), kind="reviewed", stage="review", confidence=1, tier="confident")


def _span(proof: Proof, mark: Mark) -> dict[str, Any]:
    start, end, _, replacement = mark.change
    return {"start": start, "end": end, "original": proof.page.text[start:end], "replacement": replacement}


def _provenance(proof: Proof, marks: list[Mark]) -> dict[str, Any]:
    event, review, made = proof.event, proof.review, {mark.change for mark in marks}
    edits = []
    for mark in proof.marks:
        edit, decision = mark.edit, mark.decision
        edits.append(
            _span(proof, mark)
            | {"state": mark.state, "applied": mark.change in made}
            | {"model": decision.release if decision else event and event.model}
            | (edit.model_dump(include={"kind", "confidence", "tier"}) if edit else {})
            | ({"reviewer": decision.reviewer, "at": decision.at} if decision else {})
        )
    return proof.page.model_dump(include={"id", "source", "revision", "position", "label"}) | {
        "volume": proof.volume,
        "text_sha256": text_sha256(proof.page.text),
        "model": event and event.model,
        "error_rate": event and event.error_rate,
        "reviewed": review and {"reviewer": review.reviewer, "at": review.at},
        "edits": edits,
    }


def _line(out: BinaryIO, fields: dict[str, Any]) -> None:
    out.write((json.dumps(fields, ensure_ascii=False).translate(_LINE_ENDS) + "\n").encode())
