"""Which of a page's changes an export applies."""

from typing import Any, Literal, NamedTuple

from zhudag.store.decisions.reconcile import Annotation
from zhudag.store.page_state import PageState
from zhudag.writers.corrected import CorrectedPage
from zhudag_events import Edit, is_chosen

Level = Literal["none", "accepted", "confident", "suggested"]


class SelectedPage(NamedTuple):
    state: PageState
    applied: list[Annotation]

    def corrected(self) -> CorrectedPage:
        return CorrectedPage(self.state.page, [self._edit(annotation) for annotation in self.applied])

    def _edit(self, annotation: Annotation) -> Edit:
        """What a person accepted is as certain as an edit can be."""
        if annotation.edit and not annotation.decision:
            return annotation.edit
        return Edit(**span_of(self.state, annotation), kind="reviewed", stage="review", confidence=1, tier="confident")


def select(state: PageState, level: Level, *, furniture: bool = False) -> SelectedPage:
    """Never a rejected edit, and on a page marked as reviewed never one that no one has accepted."""

    def is_applied(annotation: Annotation) -> bool:
        if annotation.decision or state.review or not annotation.edit:
            is_furniture = furniture and annotation.edit is not None and annotation.edit.kind == "furniture"
            return annotation.state == "accepted" and (level != "none" or is_furniture)
        return is_chosen(annotation.edit, "none" if level == "accepted" else level, furniture=furniture)

    return SelectedPage(state, list(filter(is_applied, state.annotations)))


def span_of(state: PageState, annotation: Annotation) -> dict[str, Any]:
    start, end, _, replacement = annotation.change
    return {"start": start, "end": end, "original": state.page.text[start:end], "replacement": replacement}
