"""Which of a page's changes an export applies."""

from typing import Literal

from zhudag.store.decisions.reconcile import Annotation
from zhudag.store.decisions.spans import splice
from zhudag.store.page_state import PageState

Level = Literal["none", "accepted", "confident", "suggested"]

_UNDECIDED_TIERS = {"confident": ("confident",), "suggested": ("confident", "suggested")}


def applied(state: PageState, level: Level) -> list[Annotation]:
    """Never a rejected edit, and on a page marked as reviewed never one that no one has accepted."""
    tiers = () if state.review else _UNDECIDED_TIERS.get(level, ())
    return [
        annotation
        for annotation in state.annotations
        if (annotation.state == "accepted" and level != "none")
        or (annotation.state == "open" and annotation.edit is not None and annotation.edit.tier in tiers)
    ]


def corrected(state: PageState, annotations: list[Annotation]) -> str:
    return splice(state.page.text, (annotation.change for annotation in annotations))
