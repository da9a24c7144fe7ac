"""Which of a stored page's changes an export applies, and the page as a record: with its provenance, or as a pair."""

from typing import Any, Literal, NamedTuple

from zhudag.ingest import InputPage
from zhudag.store.decisions.reconcile import Annotation
from zhudag.store.page_state import PageState
from zhudag.writers.corrected import CorrectedPage, ReviewedEdit
from zhudag_events import Edit, is_chosen, text_sha256

Level = Literal["none", "accepted", "confident", "suggested"]

PAIR_COLUMNS = ("id", "doc", "source", "engine", "script", "noisy", "clean")


class SelectedPage(NamedTuple):
    state: PageState
    applied: list[Annotation]
    flags: list[Annotation]  # that are still open

    def corrected(self, origin: InputPage | None = None) -> CorrectedPage:
        written = {annotation.change for annotation in (*self.applied, *self.flags)}
        edits = [self._edit(each) for each in self.state.annotations if each.change in written]
        return CorrectedPage(self.state.page, edits, origin=origin)

    def _edit(self, annotation: Annotation) -> Edit:
        """What a person accepted is as certain as an edit can be."""
        if not (decision := annotation.decision):
            assert annotation.edit
            return annotation.edit
        signed: dict[str, Any] = span_of(self.state, annotation) | {"reviewer": decision.reviewer, "at": decision.at}
        return ReviewedEdit(**signed, kind="reviewed", stage="review", confidence=1, tier="confident")


def select(state: PageState, level: Level, *, furniture: bool = False) -> SelectedPage:
    """Never a rejected edit, and on a page marked as reviewed never one that no one has accepted."""

    def is_applied(annotation: Annotation) -> bool:
        if annotation.decision or state.review or not annotation.edit:
            is_furniture = furniture and annotation.edit is not None and annotation.edit.kind == "furniture"
            return annotation.state == "accepted" and (level != "none" or is_furniture)
        return is_chosen(annotation.edit, "none" if level == "accepted" else level, furniture=furniture)

    flags = [each for each in state.annotations if each.state == "open" and each.change.replacement is None]
    applied = list(filter(is_applied, state.annotations))
    return SelectedPage(state, applied, [] if state.review or level == "none" else flags)


def span_of(state: PageState, annotation: Annotation) -> dict[str, Any]:
    start, end, _, replacement = annotation.change
    return {"start": start, "end": end, "original": state.page.text[start:end], "replacement": replacement}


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
            | (edit.model_dump(include={"alternatives", "evidence"}, exclude_defaults=True) if edit else {})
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
