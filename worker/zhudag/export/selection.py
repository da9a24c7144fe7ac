"""Which of a page's changes an export applies."""

from typing import Any, Literal, NamedTuple

from zhudag.ingest import InputPage
from zhudag.store.decisions.reconcile import Annotation
from zhudag.store.page_state import PageState
from zhudag.writers.corrected import CorrectedPage, ReviewedEdit
from zhudag_events import Edit, is_chosen

Level = Literal["none", "accepted", "confident", "suggested"]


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
    return SelectedPage(
        state, list(filter(is_applied, state.annotations)), [] if state.review or level == "none" else flags
    )


def span_of(state: PageState, annotation: Annotation) -> dict[str, Any]:
    start, end, _, replacement = annotation.change
    return {"start": start, "end": end, "original": state.page.text[start:end], "replacement": replacement}
