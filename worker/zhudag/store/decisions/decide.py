"""What a reviewer does on one page. Each step names what the reviewer saw, and is refused if that has changed."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection

from zhudag.errors import ZhudagError
from zhudag.messages import plural
from zhudag.store.decisions.actions import VERBS, Action, Choice, ConflictError, describe_change
from zhudag.store.decisions.reconcile import Annotation
from zhudag.store.decisions.retype import retype_words
from zhudag.store.decisions.spans import Change, in_syllables
from zhudag.store.decisions.words import words
from zhudag.store.page_state import PageState, load_state
from zhudag.store.store import Store
from zhudag_events import text_sha256
from zhudag_events.edit import line_breaks

MAX_RETYPED = 2000  # code points
_WEAK = 0.7  # a flag with less confidence is often a false alarm; OCR pages get none below about 0.5
_WHOLE_PAGE = Change(0, 0, -1, None)
_CHANGED = "Another reviewer or a new release has just changed this place. Look at it again."
_LINE_BREAK = "A correction may not add or remove a line break. Retype one line at a time."


@dataclass(frozen=True)
class ExpectedVersion:
    """Who saw what: a page's text, by its hash, and the keys of the annotations that the step concerns.

    Without `overrule`, a step that would change another reviewer's decision raises `OverruleError`.
    """

    reviewer: str
    page: str
    text_sha256: str
    annotations: Collection[str]
    overrule: bool = False


def is_weak(annotation: Annotation) -> bool:
    """Whether it is a flag that need not be decided before the page is marked as reviewed."""
    edit = annotation.edit
    return edit is not None and annotation.change.replacement is None and edit.confidence < _WEAK


def decide(store: Store, expected: ExpectedVersion, choice: Choice, note: str | None = None) -> None:
    """Accept the annotations, reject them, or open them again."""
    with _acting(store, expected, choice) as (state, action):
        annotations = seen_annotations(state, expected)
        action.description = f"{VERBS[choice]} {_described(state, annotations)}"
        for annotation in annotations:
            action.choose(state, annotation, choice, note)


def choose_alternative(store: Store, expected: ExpectedVersion, number: int, note: str | None = None) -> None:
    """Accept another reading for one edit, by its index in the edit's `alternatives`."""
    with _acting(store, expected, "accepted") as (state, action):
        annotation = _the_one(state, expected)
        if not annotation.edit or number not in range(len(annotation.edit.alternatives)):
            raise ZhudagError("This edit has no such alternative. Retype the place instead.")
        change = annotation.change._replace(replacement=(reading := annotation.edit.alternatives[number].replacement))
        if line_breaks(reading) != line_breaks(annotation.edit.original):
            raise ZhudagError(_LINE_BREAK)
        action.description = f"accept {_described(state, [annotation._replace(change=change)])}"
        if (annotation.state, annotation.change) != ("accepted", change):
            action.end(state, annotation.decision)
            action.add(state, change, "accepted", state.proposer(annotation), note)


def set_note(store: Store, expected: ExpectedVersion, note: str) -> None:
    """Give a decided annotation a note, or with an empty one take its note off."""
    with _acting(store, expected, "note") as (state, action):
        annotation = _the_one(state, expected)
        action.description = f"change the note on {_described(state, [annotation])}"
        action.set_note(state, annotation, note)


def retype(
    store: Store, expected: ExpectedVersion, start: int, end: int, reading: str, note: str | None = None
) -> None:
    """Make whole words read as typed. The reviewer must have seen their annotations.

    An added syllable is a word of no width. At either end of the range, it is retyped if its annotation is expected.
    """
    with _acting(store, expected, "retyped") as (state, action):
        text = state.page.text
        every = words(text, state.annotations)
        numbers = [
            number
            for number, word in enumerate(every)
            if start <= word.start <= word.end <= end
            and (not text or (start < word.end and word.start < end) or word.annotations[0].key in expected.annotations)
        ]
        chosen = every[numbers[0] : numbers[-1] + 1] if numbers else []
        if not chosen or (chosen[0].start, chosen[-1].end) != (start, end):
            raise ConflictError(_CHANGED)
        annotations = [annotation for word in chosen for annotation in word.annotations]
        _require_seen(expected, annotations)
        if len(reading) > MAX_RETYPED:
            raise ZhudagError(f"That is over {MAX_RETYPED:,} characters. Retype a shorter passage at a time.")
        if line_breaks(reading) != line_breaks(text[start:end]):
            raise ZhudagError(_LINE_BREAK)
        current = "".join(word.accepted(text) for word in chosen)
        action.description = f"retype {describe_change(current, reading)}"
        if reading != current:
            retype_words(state, action, every, [(range(numbers[0], numbers[-1] + 1), reading)], note)
        for annotation in annotations if reading == current else ():  # typing it as it stands confirms it
            if annotation.state == "open":
                action.choose(state, annotation, "rejected", note)


def mark_reviewed(store: Store, expected: ExpectedVersion, reviewed: bool) -> None:
    """Say that the whole page has been read and is right as it stands, or take that back."""
    with _acting(store, expected, "reviewed" if reviewed else "reopened") as (state, action):
        name = state.page.label or state.page.id
        action.description = f"mark {name} as reviewed" if reviewed else f"take the reviewed mark off {name}"
        if not reviewed:
            action.end(state, state.review)
        elif not state.review:
            _require_seen(expected, state.annotations)
            if undecided := sum(not (each.decision or is_weak(each)) for each in state.annotations):
                raise ZhudagError(f"Decide the page's open edits first. There are {undecided:,} left.")
            action.add(state, _WHOLE_PAGE, "reviewed")


def seen_state(connection: Connection, expected: ExpectedVersion) -> PageState:
    state = load_state(connection, expected.page)
    if text_sha256(state.page.text) != expected.text_sha256:
        raise ConflictError("A new text of this page has just arrived. Look at it again.")
    return state


def seen_annotations(state: PageState, expected: ExpectedVersion) -> list[Annotation]:
    keys = set(expected.annotations)
    annotations = [annotation for annotation in state.annotations if annotation.key in keys]
    _require_seen(expected, annotations)
    return annotations


@contextmanager
def _acting(store: Store, expected: ExpectedVersion, kind: str) -> Iterator[tuple[PageState, Action]]:
    with store.writing() as connection:
        action = Action(expected.reviewer, kind, overrule=expected.overrule)
        yield seen_state(connection, expected), action
        action.save(connection)


def _require_seen(expected: ExpectedVersion, annotations: list[Annotation]) -> None:
    if {annotation.key for annotation in annotations} != set(expected.annotations):
        raise ConflictError(_CHANGED)


def _the_one(state: PageState, expected: ExpectedVersion) -> Annotation:
    if len(annotations := seen_annotations(state, expected)) != 1:
        raise ZhudagError("This step is for one edit at a time.")
    return annotations[0]


def _described(state: PageState, annotations: list[Annotation]) -> str:
    if len(annotations) != 1:
        return plural(len(annotations), "edit")
    whole = in_syllables(state.page.text, annotations[0].change)
    return describe_change(whole.original, whole.replacement)
