"""The record of who did what and when. An action is one step of a reviewer's, and the unit of undoing."""

from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, bindparam, insert, update

from zhudag.errors import ZhudagError
from zhudag.store.indexing import reindex
from zhudag.store.marks import Decision, Mark, Verdict
from zhudag.store.proofs import Proof
from zhudag.store.spans import Change
from zhudag.store.tables import actions, decisions

Choice = Literal["accepted", "rejected", "open"]


class ConflictError(ZhudagError):
    """What the reviewer saw has changed since, and nothing was done."""


class Ruling(NamedTuple):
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

    def rule(self, proof: Proof, ruling: Ruling) -> None:
        self.end(proof, proof.by_change.get(ruling.change))
        where = {"page": proof.key, "text": proof.text_key, **ruling.change._asdict()}
        self._new.append(where | {"verdict": ruling.verdict, "release": ruling.release})
        self._pages.add(proof.key)

    def end(self, proof: Proof, decision: Decision | None) -> None:
        if decision:
            self._ended.add(decision.id)
            self._pages.add(proof.key)

    def choose(self, proof: Proof, mark: Mark, choice: Choice) -> None:
        if choice == mark.state:
            return
        if choice == "accepted" and mark.change.replacement is None:
            raise ZhudagError("A flag has no replacement to accept. Retype the place, or reject the flag.")
        self.end(proof, mark.decision)
        if choice != "open":
            proposer = proof.event.model if proof.event and mark.edit else mark.decision and mark.decision.release
            self.rule(proof, Ruling(mark.change, choice, proposer))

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
