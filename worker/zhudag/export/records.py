"""A stored page as a JSON record: with who decided what, or as a training pair."""

from typing import Any

from zhudag.export.selection import SelectedPage, span_of
from zhudag_events import text_sha256

PAIR_COLUMNS = ("id", "doc", "source", "engine", "script", "noisy", "clean")


def page_record(selected: SelectedPage) -> dict[str, Any]:
    return provenance_record(selected) | {"original": selected.state.page.text, "text": selected.corrected().text}


def pair_record(selected: SelectedPage) -> dict[str, Any]:
    page = selected.state.page
    about = page.model_dump(include={"id", "source", "engine", "script"}, exclude_none=True)
    return about | {"doc": selected.state.volume, "noisy": page.text, "clean": selected.corrected().text}


def provenance_record(selected: SelectedPage) -> dict[str, Any]:
    state = selected.state
    event, review, made = state.event, state.review, {annotation.change for annotation in selected.applied}
    edits = []
    for annotation in state.annotations:
        edit, decision = annotation.edit, annotation.decision
        edits.append(
            span_of(state, annotation)
            | {"state": annotation.state, "applied": annotation.change in made}
            | {"model": decision.release if decision else event and event.model}
            | (edit.model_dump(include={"kind", "confidence", "tier"}) if edit else {})
            | ({"reviewer": decision.reviewer, "at": decision.at} if decision else {})
            | ({"note": decision.note} if decision and decision.note else {})
        )
    return state.page.model_dump(include={"id", "source", "revision", "position", "label"}) | {
        "volume": state.volume,
        "text_sha256": text_sha256(state.page.text),
        "model": event and event.model,
        "error_rate": event and event.error_rate,
        "reviewed": review and {"reviewer": review.reviewer, "at": review.at},
        "edits": edits,
    }
