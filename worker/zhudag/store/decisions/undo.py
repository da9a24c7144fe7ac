"""Takes back a reviewer's latest action, except on pages where someone has built on it since."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Table, bindparam, select, union, update

from zhudag.errors import ZhudagError
from zhudag.sequences import chunks
from zhudag.store.decisions.actions import Action
from zhudag.store.indexing import reindex
from zhudag.store.page_state import PAGES_AT_ONCE
from zhudag.store.store import Store
from zhudag.store.tables import actions, decisions, pages, terms


class Undone(NamedTuple):
    kind: str
    pages: int
    kept: int  # pages left as they were
    page: str | None  # where it was, if on one page
    start: int | None


def undo(store: Store, reviewer: str) -> Undone:
    with store.reading() as connection:
        own = select(actions).where(actions.c.reviewer == reviewer, ~actions.c.undone, actions.c.kind != "undo")
        latest = connection.execute(own.order_by(actions.c.id.desc()).limit(1)).first()
        if latest is None:
            raise ZhudagError("You have nothing to undo.")
        places = (select(decisions.c.page).where(by == latest.id) for by in (decisions.c.action, decisions.c.ended))
        keys = list(connection.scalars(union(*places)))
    action, kept = Action(reviewer, "undo"), 0
    for some in chunks(keys, PAGES_AT_ONCE):
        with store.next_turn() as connection:
            kept += _undo_pages(connection, some, latest.id, action)
    with store.writing() as connection:
        rows = connection.execute(select(terms).where((terms.c.action == latest.id) | (terms.c.ended == latest.id)))
        _reverse(connection, terms, rows.all(), latest.id, action)
        connection.execute(update(actions).where(actions.c.id == latest.id).values(undone=True))
        if len(keys) != 1:
            return Undone(latest.kind, len(keys), kept, None, None)
        page = connection.scalar(select(pages.c.id).where(pages.c.key == keys[0]))
        made = select(decisions.c.start).where(decisions.c.action == latest.id, decisions.c.verdict != "reviewed")
        return Undone(latest.kind, 1, kept, page, min(connection.scalars(made), default=None))


def _undo_pages(connection: Connection, keys: list[bytes], undone: int, action: Action) -> int:
    by_page = defaultdict(list)
    for row in connection.execute(select(decisions).where(decisions.c.page.in_(keys))):
        by_page[row.page].append(row)
    free = [rows for rows in by_page.values() if not _built_on(rows, undone)]
    _reverse(connection, decisions, [row for rows in free for row in rows], undone, action)
    reindex(connection, keys)
    return len(by_page) - len(free)


def _built_on(rows: Sequence[Any], undone: int) -> bool:
    """Whether undoing would overrule another decision, or alter a page that has since been signed off."""
    own = [row for row in rows if undone in (row.action, row.ended)]
    others = [row for row in rows if row.action != undone and row.ended is None and own and row.text == own[0].text]
    return (
        any(row.ended not in (None, undone) for row in own)
        or any(row.verdict == "reviewed" and row.action > undone for row in others)
        or any(_clash(old, other, undone) for old in own if old.ended == undone for other in others)
    )


def _clash(restored: Any, other: Any, undone: int) -> bool:
    if restored.end < other.start or other.end < restored.start:
        return False
    if other.action > undone:
        return True
    # An older decision may have stood beside this one all along, or have been restored since by another undo.
    same_place = (restored.start, restored.end, restored.turn) == (other.start, other.end, other.turn)
    if restored.verdict == other.verdict == "accepted":
        return bool(same_place or (restored.start < other.end and other.start < restored.end))
    return bool(same_place and restored.replacement == other.replacement)


def _reverse(connection: Connection, table: Table, rows: Sequence[Any], undone: int, action: Action) -> None:
    ends = [{"row": row.id, "end_by": None} for row in rows if row.ended == undone]
    ends += [
        {"row": row.id, "end_by": action.id(connection)} for row in rows if (row.action, row.ended) == (undone, None)
    ]
    if ends:
        connection.execute(update(table).where(table.c.id == bindparam("row")).values(ended=bindparam("end_by")), ends)
