"""What a reviewer does on one page. Each step names what the reviewer saw, and is refused if that has changed."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from zhudag.errors import ZhudagError
from zhudag.store.actions import Action, Choice, ConflictError, Ruling
from zhudag.store.marks import Mark
from zhudag.store.proofs import Proof, load_proof
from zhudag.store.spans import Change, trimmed, widened
from zhudag.store.store import Store
from zhudag.store.words import words
from zhudag_events import LINE_BREAKS, text_sha256

MAX_RETYPED = 2000  # code points
_WHOLE_PAGE = Change(0, 0, -1, None)
_CHANGED = "Another reviewer or a new release has just changed this place. Look at it again."


@dataclass(frozen=True)
class Sight:
    """Who saw what: a page's text, by its hash, and the keys of the marks that the step concerns."""

    reviewer: str
    page: str
    text_sha256: str
    marks: Collection[str]


def decide(store: Store, sight: Sight, choice: Choice) -> None:
    """Accept the marks, reject them, or open them again."""
    with _acting(store, sight, choice) as (proof, action):
        marks = [mark for mark in proof.marks if mark.key in sight.marks]
        _require_seen(sight, marks)
        for mark in marks:
            action.choose(proof, mark, choice)


def retype(store: Store, sight: Sight, start: int, end: int, reading: str) -> None:
    """Make whole words read as typed. Their marks, all of which the reviewer must have seen, are rejected."""
    with _acting(store, sight, "retyped") as (proof, action):
        text = proof.page.text
        chosen = [word for word in words(text, proof.marks) if start <= word.start and word.end <= end]
        if not chosen or (chosen[0].start, chosen[-1].end) != (start, end):
            raise ConflictError(_CHANGED)
        marks = [mark for word in chosen for mark in word.marks]
        _require_seen(sight, marks)
        if len(reading) > MAX_RETYPED:
            raise ZhudagError(f"That is over {MAX_RETYPED:,} characters. Retype a shorter passage at a time.")
        if [c for c in reading if c in LINE_BREAKS] != [c for c in text[start:end] if c in LINE_BREAKS]:
            raise ZhudagError("A correction may not add or remove a line break. Retype one line at a time.")
        if reading == "".join(word.reading(text, (m for m in word.marks if m.state == "accepted")) for word in chosen):
            marks = [mark for mark in marks if mark.state != "accepted"]  # it reads so already
        elif reading != text[start:end]:
            change = _narrowed(proof, Change(start, end, 0, reading))
            marks = [mark for mark in marks if mark.change != change]
            action.rule(proof, Ruling(change, "accepted"))
        for mark in marks:
            action.choose(proof, mark, "rejected")


def mark_reviewed(store: Store, sight: Sight, reviewed: bool) -> None:
    """Say that the whole page has been read and is right as it stands, or take that back."""
    with _acting(store, sight, "reviewed" if reviewed else "reopened") as (proof, action):
        if not reviewed:
            action.end(proof, proof.review)
        elif not proof.review:
            _require_seen(sight, proof.marks)
            if undecided := sum(not mark.decision for mark in proof.marks):
                raise ZhudagError(f"Decide the page's open edits first. There are {undecided:,} left.")
            action.rule(proof, Ruling(_WHOLE_PAGE, "reviewed"))


@contextmanager
def _acting(store: Store, sight: Sight, kind: str) -> Iterator[tuple[Proof, Action]]:
    with store.writing() as connection:
        proof = load_proof(connection, sight.page)
        if text_sha256(proof.page.text) != sight.text_sha256:
            raise ConflictError("A new text of this page has just arrived. Look at it again.")
        action = Action(sight.reviewer, kind)
        yield proof, action
        action.save(connection)


def _require_seen(sight: Sight, marks: list[Mark]) -> None:
    if {mark.key for mark in marks} != set(sight.marks):
        raise ConflictError(_CHANGED)


def _narrowed(proof: Proof, typed: Change) -> Change:
    """Only the syllables that differ, so that the export shows no more of a correction than there is."""
    change = widened(proof.page.text, trimmed(proof.page.text, typed))
    crowded = change.start == change.end and any(mark.change[:2] == change[:2] for mark in proof.marks)
    return change if typed.start <= change.start and change.end <= typed.end and not crowded else typed
