"""Each page's plain texts, and an inverted index of their syllables: FTS5 in SQLite, and GIN in PostgreSQL."""

import json
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, Row, delete, func, select

from zhudag.sequences import chunks
from zhudag.store.database import upsert
from zhudag.store.keys import key_of, number_of
from zhudag.store.page_state import PageState
from zhudag.store.search.matching import Phrase, index_terms
from zhudag.store.tables import pages, search_texts, volumes

_IDS_AT_ONCE = 2000


def update_index(connection: Connection, keys: Collection[bytes], states: Sequence[PageState]) -> None:
    """Bring the pages with these keys up to date, given the states of those that are shown."""
    known = select(search_texts.c.page, search_texts.c.id, search_texts.c.digest).where(search_texts.c.page.in_(keys))
    old = {row.page: row for row in connection.execute(known)}
    outdated, rows, last = {row.id for row in old.values()}, list[dict[str, Any]](), None
    for state in states:
        original, corrected, volume = state.page.text, state.corrected, number_of(state.volume)
        row = {"page": state.key, "volume": volume, "digest": key_of(str(volume), original, corrected)}
        if (stored := old.get(state.key)) and stored.digest == row["digest"]:
            outdated.remove(stored.id)
            continue
        if not stored:
            last = (last or connection.scalar(select(func.max(search_texts.c.id))) or 0) + 1
        texts = {"original": original, "corrected": None if corrected == original else corrected}
        rows.append(row | texts | {"id": stored.id if stored else last})
    if outdated:
        which = search_texts.c.id.in_(outdated)
        _remove_terms(connection, connection.execute(select(search_texts).where(which).order_by("id")).mappings().all())
        connection.execute(delete(search_texts).where(which))
    if rows := sorted(rows, key=lambda row: row["id"]):  # FTS5 starts a new segment whenever the ids go down
        upsert(connection, search_texts, rows)
        if connection.dialect.name == "sqlite":
            statement = "INSERT INTO search_terms (rowid, terms) VALUES (?, ?)"
        else:
            statement = "INSERT INTO search_terms VALUES (%s, string_to_array(%s, ' ')::integer[])"
        connection.exec_driver_sql(statement, [(row["id"], _terms_of(row)) for row in rows])


def pages_that_may_match(
    connection: Connection, phrase: Phrase, volume: int | None, limit: int = 2**62
) -> list[Row[Any]]:
    """Their keys and texts in reading order. Of more than `limit`, those that were stored first."""
    terms = sorted(phrase.terms | (set() if volume is None else {_volume_term(volume)}))
    if connection.dialect.name == "sqlite":
        statement = "SELECT rowid FROM search_terms WHERE search_terms MATCH ? ORDER BY rowid LIMIT ?"
        found = connection.exec_driver_sql(statement, (" ".join(map(str, terms)), limit))
    else:
        # The planner cannot tell rare terms from common ones, and any plan but the index reads every page's array.
        connection.exec_driver_sql("SET LOCAL enable_seqscan = off")
        statement = "WITH found AS MATERIALIZED (SELECT id FROM search_terms WHERE terms @> %s::integer[])"
        found = connection.exec_driver_sql(f"{statement} SELECT id FROM found ORDER BY id LIMIT %s", (terms, limit))
    columns = *search_texts.c["page", "volume", "original", "corrected"], *pages.c["text", "id", "label"]
    order = volumes.c.place.label("volume_place"), pages.c.place
    query = select(*columns, volumes.c.name, *order).select_from(search_texts)
    query = query.join(pages, pages.c.key == search_texts.c.page).join(volumes, volumes.c.key == pages.c.volume)
    ids = chunks(found.scalars().all(), _IDS_AT_ONCE)
    rows: list[Any] = [row for some in ids for row in connection.execute(query.where(search_texts.c.id.in_(some)))]
    return sorted((row for row in rows if volume in (None, row.volume)), key=lambda row: row[-2:])


def _remove_terms(connection: Connection, rows: Sequence[Any]) -> None:
    if connection.dialect.name == "sqlite":  # the index keeps no copy of a row, so it must be told the terms again
        statement = "INSERT INTO search_terms (search_terms, rowid, terms) VALUES ('delete', ?, ?)"
        connection.exec_driver_sql(statement, [(row["id"], _terms_of(row)) for row in rows])
    else:
        connection.exec_driver_sql("DELETE FROM search_terms WHERE id = ANY(%s)", ([row["id"] for row in rows],))


def _terms_of(row: Any) -> str:
    terms = index_terms(row["original"]) | index_terms(row["corrected"] or "") | {_volume_term(row["volume"])}
    return json.dumps(list(terms), separators=(" ", ""))[1:-1]


def _volume_term(volume: int) -> int:
    return volume & 0x7FFFFFFF
