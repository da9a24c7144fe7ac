"""The record of who did what and when. An action is one step of a reviewer's, and the unit of undoing."""

from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, bindparam, insert, update

from zhudag.errors import ZhudagError
from zhudag.store.decisions.reconcile import Annotation, Decision, Verdict
from zhudag.store.decisions.spans import Change
from zhudag.store.indexing import reindex
from zhudag.store.page_state import PageState
from zhudag.store.tables import actions, decisions

Choice = Literal["accepted", "rejected", "open"]


class ConflictError(ZhudagError):
    """What the reviewer saw has changed since, and nothing was done."""


class PendingDecision(NamedTuple):
    """A decision that is yet to be written."""

    change: Change
    verdict: Verdict
    release: str | None = None


class Action:
    """Gathers decisions, and writes them with `save`. One that changes nothing leaves no record."""

    def __init__(self, reviewer: str, kind: str) -> None:
        self.reviewer, self.kind = reviewer, kind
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

    def rule(self, state: PageState, pending: PendingDecision) -> None:
        self.end(state, state.by_change.get(pending.change))
        where = {"page": state.key, "text": state.text_key, **pending.change._asdict()}
        self._new.append(where | {"verdict": pending.verdict, "release": pending.release})
        self._pages.add(state.key)

    def end(self, state: PageState, decision: Decision | None) -> None:
        if decision:
            self._ended.add(decision.id)
            self._pages.add(state.key)

    def choose(self, state: PageState, annotation: Annotation, choice: Choice) -> None:
        if choice == annotation.state:
            return
        if choice == "accepted" and annotation.change.replacement is None:
            raise ZhudagError("A flag has no replacement to accept. Retype the place, or reject the flag.")
        self.end(state, annotation.decision)
        if choice != "open":
            proposer = (
                state.event.model
                if state.event and annotation.edit
                else annotation.decision and annotation.decision.release
            )
            self.rule(state, PendingDecision(annotation.change, choice, proposer))

    def save(self, connection: Connection) -> None:
        """May be called in one transaction after another, for an action over many pages."""
        if self._ended:
            ending = update(decisions).where(decisions.c.id == bindparam("old")).values(ended=self.id(connection))
            connection.execute(ending, [{"old": old} for old in self._ended])
        if self._new:
            connection.execute(insert(decisions).values(action=self.id(connection)), self._new)
        if self._pages:
            reindex(connection, list(self._pages))
        self._new, self._ended, self._pages = [], set(), set()
