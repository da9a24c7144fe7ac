"""Takes back a reviewer's latest step, or does it again, except in the places that someone has built on since."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Table, func, or_, select, update

from zhudag.errors import ZhudagError
from zhudag.sequences import chunks
from zhudag.store.decisions.actions import Action, in_turns
from zhudag.store.decisions.rules import pages_of_rules
from zhudag.store.decisions.spans import Change, clash
from zhudag.store.indexing import reindex
from zhudag.store.store import Store
from zhudag.store.tables import actions, decisions, pages, rules, terms

_ROWS_AT_ONCE = 10_000


class Step(NamedTuple):
    id: int
    description: str  # such as `accept བྱད → བྱང on 31 pages`


class History(NamedTuple):
    undo: Step | None
    redo: Step | None


class Undone(NamedTuple):
    description: str
    pages: int  # that changed
    kept: list[tuple[str, int | None]]  # the pages and offsets of what was left as it is; None for a reviewed mark
    page: str | None  # where it was, if on one page
    start: int | None


def history(connection: Connection, reviewer: str) -> History:
    """What `undo` and `redo` would take. A new step ends the chance to redo."""
    step, last_undo = _latest(connection, reviewer)
    again = last_undo and connection.execute(select(actions).where(actions.c.id == last_undo.target)).one()
    return History(*(Step(row.id, row.description or row.kind) if row else None for row in (step, again)))


def undo(store: Store, reviewer: str) -> Undone:
    return _Reversal(reviewer, is_redo=False).run(store)


def redo(store: Store, reviewer: str) -> Undone:
    return _Reversal(reviewer, is_redo=True).run(store)


def _latest(connection: Connection, reviewer: str) -> tuple[Row[Any] | None, Row[Any] | None]:
    """The latest step that stands, and the latest undoing that can itself be taken back."""
    own, is_undo = actions.c.reviewer == reviewer, actions.c.kind == "undo"
    standing = select(actions).where(own, ~actions.c.undone).order_by(actions.c.id.desc()).limit(1)
    newest = connection.scalar(select(actions.c.id).where(own, ~is_undo).order_by(actions.c.id.desc()).limit(1)) or 0
    undoing = standing.where(is_undo, actions.c.target.is_not(None), actions.c.id > newest)
    return connection.execute(standing.where(~is_undo)).first(), connection.execute(undoing).first()


class _Reversal:
    """Undoing ends the rows that a step made, and restores those that it ended. Redoing swaps them back."""

    def __init__(self, reviewer: str, *, is_redo: bool) -> None:
        self._reviewer, self._is_redo = reviewer, is_redo
        self._changed: list[tuple[str, int | None]] = []
        self._kept: list[tuple[str, int | None]] = []

    def run(self, store: Store) -> Undone:
        in_turns(store, self._claim, self._reverse_pages)
        places = self._changed or self._kept
        on_one_page = len({page for page, _ in self._changed + self._kept}) == 1
        start = min((start for _, start in places if start is not None), default=None)
        where = (places[0][0], start) if on_one_page else (None, None)
        return Undone(self._step.description, len({page for page, _ in self._changed}), self._kept, *where)

    def _claim(self, connection: Connection) -> list[bytes]:
        """Mark the step as taken, reverse its terms and rules, and return its pages."""
        step = history(connection, self._reviewer)[self._is_redo]
        if not step:
            raise ZhudagError(f"You have nothing to {'redo' if self._is_redo else 'undo'}.")
        last_undo = _latest(connection, self._reviewer)[1] if self._is_redo else None
        self._step, self._undo = step, last_undo.id if last_undo else Action(self._reviewer, "undo").id(connection)
        self._since = self._undo if self._is_redo else step.id
        marking = update(actions).where(actions.c.id == self._undo)
        connection.execute(marking.values(undone=self._is_redo, target=step.id))
        connection.execute(update(actions).where(actions.c.id == step.id).values(undone=not self._is_redo))
        own = {table: connection.execute(select(table).where(self._own(table))).all() for table in (terms, rules)}
        for table, rows in own.items():
            self._swap(connection, table, rows)
        keys = connection.scalars(select(decisions.c.page).where(self._own(decisions)).distinct())
        return sorted({*keys, *pages_of_rules(connection, own[rules])})

    def _own(self, table: Table) -> ColumnElement[bool]:
        return or_((table.c.restored if self._is_redo else table.c.action) == self._since, table.c.ended == self._since)

    def _is_own(self, row: Row[Any]) -> bool:
        return self._since in (row.restored if self._is_redo else row.action, row.ended)

    def _swap(self, connection: Connection, table: Table, rows: Sequence[Row[Any]]) -> None:
        ending = {"ended": self._step.id if self._is_redo else self._undo}
        restoring = {"ended": None} | ({} if self._is_redo else {"restored": self._undo})
        for ended, values in ((None, ending), (self._since, restoring)):
            for ids in chunks([row.id for row in rows if row.ended == ended], _ROWS_AT_ONCE):
                connection.execute(update(table).where(table.c.id.in_(ids)).values(values))

    def _reverse_pages(self, connection: Connection, keys: list[bytes]) -> None:
        by_text = defaultdict(list)
        query = select(decisions, func.coalesce(pages.c.id, "").label("page_id")).where(decisions.c.page.in_(keys))
        for row in connection.execute(query.outerjoin(pages, pages.c.key == decisions.c.page)):
            by_text[row.text].append(row)
        self._swap(connection, decisions, [row for rows in by_text.values() for row in self._free(rows)])
        reindex(connection, keys)

    def _free(self, rows: list[Row[Any]]) -> Iterator[Row[Any]]:
        """Those of the step's rows on one text that can be reversed without overruling anyone."""
        own, others = [row for row in rows if self._is_own(row)], [row for row in rows if not self._is_own(row)]
        standing = [row for row in others if row.ended is None]
        is_signed_off = any(row.verdict == "reviewed" and row.action > self._since for row in standing)
        is_touched = any(row.action > self._since for row in standing)
        is_touched |= any(row.action < self._since < (row.ended or 0) for row in others)
        for place in _places([row for row in own if row.verdict != "reviewed"]):
            restored = [row for row in place if row.ended == self._since]
            is_overruled = any(row.ended not in (None, self._since) for row in place)
            if is_signed_off or is_overruled or any(self._clash(row, other) for row in restored for other in standing):
                self._note(self._kept, place[0], place[0].start)
                is_touched = True
            else:
                self._note(self._changed, place[0], place[0].start)
                yield from place
        for mark in (row for row in own if row.verdict == "reviewed" and row.ended in (None, self._since)):
            # The mark returns only to the page as it was when it had it.
            is_free = mark.ended is None or not (is_touched or any(row.verdict == "reviewed" for row in standing))
            self._note(self._changed if is_free else self._kept, mark, None)
            if is_free:
                yield mark

    def _clash(self, restored: Row[Any], other: Row[Any]) -> bool:
        """An older decision may have stood beside this one all along, or have been restored since by another undo."""
        if other.verdict == "reviewed":
            return False
        first, second = Change.of(restored), Change.of(other)
        is_either = other.action > self._since or restored.verdict == other.verdict == "accepted"
        return first == second or (is_either and clash(first, second))

    @staticmethod
    def _note(places: list[tuple[str, int | None]], row: Row[Any], start: int | None) -> None:
        if row.page_id:  # else its page has been replaced
            places.append((row.page_id, start))


def _places(rows: list[Row[Any]]) -> list[list[Row[Any]]]:
    """Rows that overlap are reversed together or not at all."""
    places: list[list[Row[Any]]] = []
    for row in sorted(rows, key=lambda row: (row.start, row.end, row.turn)):
        if places and any(clash(Change.of(row), Change.of(other)) for other in places[-1]):
            places[-1].append(row)
        else:
            places.append([row])
    return places
