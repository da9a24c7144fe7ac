"""The record of who did what and when. An action is one step of a reviewer's, and the unit of undoing."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, Literal, TypeVar

from sqlalchemy import Connection, bindparam, insert, update

from zhudag.errors import ZhudagError
from zhudag.sequences import chunks
from zhudag.store.decisions.reconcile import Annotation, Decision, DecisionVerdict
from zhudag.store.decisions.spans import Change
from zhudag.store.indexing import reindex
from zhudag.store.page_state import PAGES_AT_ONCE, PageState
from zhudag.store.store import Store
from zhudag.store.tables import actions, decisions

Choice = Literal["accepted", "rejected", "open"]
Item = TypeVar("Item")

MAX_NOTE = 2000  # code points
VERBS = {"accepted": "accept", "rejected": "reject", "open": "reopen"}
_PAGES_A_TURN = 1000  # of an action over many pages, after which other writers get in
_QUOTED = 40  # code points of a text in a description


class ConflictError(ZhudagError):
    """What the reviewer saw has changed since, and nothing was done."""


class OverruleError(ConflictError):
    """The step would change another reviewer's decision, and nothing was done."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(f"{decision.reviewer} has {decision.verdict} this. Confirm that you mean to overrule that.")
        self.reviewer = decision.reviewer


class Action:
    """Gathers decisions, and writes them with `save`.

    One that changes nothing is recorded too, so that undoing it does not take back the step before.
    """

    def __init__(self, reviewer: str, kind: str, description: str = "", *, overrule: bool = False) -> None:
        self.reviewer, self.kind, self.description, self._overrule = reviewer, kind, description, overrule
        self._id: int | None = None
        self._new: list[dict[str, Any]] = []
        self._ended: set[int] = set()
        self._pages: set[bytes] = set()

    def id(self, connection: Connection) -> int:
        if self._id is None:
            now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
            row = insert(actions).values(reviewer=self.reviewer, at=now, kind=self.kind, undone=False)
            self._id = connection.execute(row.returning(actions.c.id)).scalar_one()
        return self._id

    def add(
        self,
        state: PageState,
        change: Change,
        verdict: DecisionVerdict,
        release: str | None = None,
        note: str | None = None,
    ) -> None:
        if note and len(note) > MAX_NOTE:
            raise ZhudagError(f"A note takes up to {MAX_NOTE:,} characters. Shorten it.")
        self.end(state, state.by_change.get(change))
        where = {"page": state.key, "text": state.text_key, **change._asdict()}
        self._new.append(where | {"verdict": verdict, "release": release, "note": (note or "").strip() or None})
        self._pages.add(state.key)
        if verdict == "accepted":
            self.end(state, state.review)

    def end(self, state: PageState, decision: Decision | None) -> None:
        """The mark that a page is reviewed comes off when its text changes, or one of its edits is open again."""
        if not decision:
            return
        if decision.reviewer != self.reviewer and decision.verdict != "reviewed" and not self._overrule:
            raise OverruleError(decision)
        self._ended.add(decision.id)
        self._pages.add(state.key)
        if decision.verdict != "reviewed":
            self.end(state, state.review)

    def choose(self, state: PageState, annotation: Annotation, choice: Choice, note: str | None = None) -> None:
        if choice == annotation.state:
            if note is not None:
                self.set_note(state, annotation, note)
            return
        if choice == "accepted" and annotation.change.replacement is None:
            raise ZhudagError("A flag has no replacement to accept. Retype the place, or reject the flag.")
        self.end(state, annotation.decision)
        if choice != "open":
            edit = annotation.edit
            change = annotation.change._replace(replacement=edit.replacement) if edit else annotation.change
            self.add(state, change, choice, state.proposer(annotation), note)

    def set_note(self, state: PageState, annotation: Annotation, note: str) -> None:
        if not (decision := annotation.decision):
            raise ZhudagError("A note belongs to a decision. Accept or reject the edit first.")
        if note.strip() != (decision.note or ""):
            was_ended = state.review and state.review.id in self._ended
            self.add(state, decision.change, decision.verdict, decision.release, note)
            if state.review and not was_ended:  # the text is as it was
                self._ended.discard(state.review.id)

    def save(self, connection: Connection) -> None:
        """May be called in one transaction after another, for an action over many pages."""
        number = self.id(connection)
        connection.execute(update(actions).where(actions.c.id == number).values(description=self.description))
        if self._ended:
            ending = update(decisions).where(decisions.c.id == bindparam("old")).values(ended=number)
            connection.execute(ending, [{"old": old} for old in self._ended])
        if self._new:
            connection.execute(insert(decisions).values(action=number), self._new)
        if self._pages:
            reindex(connection, list(self._pages))
        self._new, self._ended, self._pages = [], set(), set()


def in_turns(
    store: Store, plan: Callable[[Connection], Sequence[Item]], work: Callable[[Connection, list[Item]], None]
) -> None:
    """Work through the pages that `plan` gives, in its own transaction unless they are very many.

    `work` is called at least once, with a few pages at a time.
    """
    with store.writing() as connection:
        items = plan(connection)
        for some in list(chunks(items[:_PAGES_A_TURN], PAGES_AT_ONCE)) or [[]]:
            work(connection, some)
    for some in chunks(items[_PAGES_A_TURN:], PAGES_AT_ONCE):
        with store.next_turn() as connection:
            work(connection, some)


def describe_change(original: str, replacement: str | None) -> str:
    """Such as `བྱད → བྱང`."""
    old, new = (" ".join(text.split()) for text in (original, replacement or ""))
    old, new = (text[:_QUOTED] + "…" * (len(text) > _QUOTED) or "nothing" for text in (old, new))
    return f"the flag on {old}" if replacement is None else f"{old} → {new}"
