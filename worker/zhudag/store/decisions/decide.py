"""What a reviewer does on one page. Each step names what the reviewer saw, and is refused if that has changed."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from zhudag.errors import ZhudagError
from zhudag.store.decisions.actions import Action, Choice, ConflictError, PendingDecision
from zhudag.store.decisions.reconcile import Annotation
from zhudag.store.decisions.spans import Change, trimmed, widened
from zhudag.store.decisions.words import words
from zhudag.store.page_state import PageState, load_state
from zhudag.store.store import Store
from zhudag_events import LINE_BREAKS, text_sha256

MAX_RETYPED = 2000  # code points
_WHOLE_PAGE = Change(0, 0, -1, None)
_CHANGED = "Another reviewer or a new release has just changed this place. Look at it again."


@dataclass(frozen=True)
class ExpectedVersion:
    """Who saw what: a page's text, by its hash, and the keys of the annotations that the step concerns."""

    reviewer: str
    page: str
    text_sha256: str
    annotations: Collection[str]


def decide(store: Store, expected: ExpectedVersion, choice: Choice) -> None:
    """Accept the annotations, reject them, or open them again."""
    with _acting(store, expected, choice) as (state, action):
        annotations = [annotation for annotation in state.annotations if annotation.key in expected.annotations]
        _require_seen(expected, annotations)
        for annotation in annotations:
            action.choose(state, annotation, choice)


def retype(store: Store, expected: ExpectedVersion, start: int, end: int, reading: str) -> None:
    """Make whole words read as typed. Their annotations, which the reviewer must have seen, are rejected."""
    with _acting(store, expected, "retyped") as (state, action):
        text = state.page.text
        chosen = [word for word in words(text, state.annotations) if start <= word.start and word.end <= end]
        if not chosen or (chosen[0].start, chosen[-1].end) != (start, end):
            raise ConflictError(_CHANGED)
        annotations = [annotation for word in chosen for annotation in word.annotations]
        _require_seen(expected, annotations)
        if len(reading) > MAX_RETYPED:
            raise ZhudagError(f"That is over {MAX_RETYPED:,} characters. Retype a shorter passage at a time.")
        if [c for c in reading if c in LINE_BREAKS] != [c for c in text[start:end] if c in LINE_BREAKS]:
            raise ZhudagError("A correction may not add or remove a line break. Retype one line at a time.")
        if reading == "".join(
            word.reading(text, (m for m in word.annotations if m.state == "accepted")) for word in chosen
        ):
            annotations = [
                annotation for annotation in annotations if annotation.state != "accepted"
            ]  # it reads so already
        elif reading != text[start:end]:
            change = _narrowed(state, Change(start, end, 0, reading))
            annotations = [annotation for annotation in annotations if annotation.change != change]
            action.rule(state, PendingDecision(change, "accepted"))
        for annotation in annotations:
            action.choose(state, annotation, "rejected")


def mark_reviewed(store: Store, expected: ExpectedVersion, reviewed: bool) -> None:
    """Say that the whole page has been read and is right as it stands, or take that back."""
    with _acting(store, expected, "reviewed" if reviewed else "reopened") as (state, action):
        if not reviewed:
            action.end(state, state.review)
        elif not state.review:
            _require_seen(expected, state.annotations)
            if undecided := sum(not annotation.decision for annotation in state.annotations):
                raise ZhudagError(f"Decide the page's open edits first. There are {undecided:,} left.")
            action.rule(state, PendingDecision(_WHOLE_PAGE, "reviewed"))


@contextmanager
def _acting(store: Store, expected: ExpectedVersion, kind: str) -> Iterator[tuple[PageState, Action]]:
    with store.writing() as connection:
        state = load_state(connection, expected.page)
        if text_sha256(state.page.text) != expected.text_sha256:
            raise ConflictError("A new text of this page has just arrived. Look at it again.")
        action = Action(expected.reviewer, kind)
        yield state, action
        action.save(connection)


def _require_seen(expected: ExpectedVersion, annotations: list[Annotation]) -> None:
    if {annotation.key for annotation in annotations} != set(expected.annotations):
        raise ConflictError(_CHANGED)


def _narrowed(state: PageState, typed: Change) -> Change:
    """Only the syllables that differ, so that the export shows no more of a correction than there is."""
    change = widened(state.page.text, trimmed(state.page.text, typed))
    crowded = change.start == change.end and any(
        annotation.change[:2] == change[:2] for annotation in state.annotations
    )
    return change if typed.start <= change.start and change.end <= typed.end and not crowded else typed
