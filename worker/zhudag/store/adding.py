"""Taking in pages and edit events. Each key keeps its highest-ranked record, so the order of arrival cannot matter."""

import gc
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import Connection, Table, select

from zhudag.store import tables
from zhudag.store.bulk import upsert
from zhudag.store.indexing import reindex
from zhudag.store.keys import digest, key_of, ordered
from zhudag_events import EditEvent, Page, encode, text_sha256

PAGES_AT_ONCE = 200

Item = TypeVar("Item")


def collect_seldom() -> None:
    """For a process that does nothing but add. Python would spend a tenth of its time seeking cycles among edits."""
    gc.set_threshold(50_000)


def chunks(items: Iterable[Item]) -> Iterator[list[Item]]:
    rest = iter(items)
    while chunk := list(islice(rest, PAGES_AT_ONCE)):
        yield chunk


def add_records(connection: Connection, pages: Iterable[Page], events: Iterable[EditEvent]) -> None:
    for table, all_rows in (tables.texts, map(_text_row, pages)), (tables.events, map(_event_row, events)):
        for rows in chunks(all_rows):
            kept = _keep_highest(connection, table, rows)
            seen = {(row["profile"], row["release"]) for row in kept if "release" in row}
            upsert(connection, tables.releases, [{"key": key_of(p, n), "profile": p, "name": n} for p, n in seen])
            if kept:
                reindex(connection, list({row["page"] for row in kept}), {row["key"]: row["decoded"] for row in kept})


def _text_row(page: Page) -> dict[str, Any]:
    """The rank also orders a page's different texts: by revision, then by hash."""
    sha256, record = text_sha256(page.text), encode(page)
    rank = ordered(page.revision) + bytes.fromhex(sha256) + digest(record)
    return {"key": key_of(page.id, sha256), "page": key_of(page.id), "rank": rank, "record": record, "decoded": page}


def _event_row(event: EditEvent) -> dict[str, Any]:
    """One release can answer twice for one text, as after a term was protected. The more cautious answer wins."""
    record = encode(event)
    return {
        "key": key_of(event.id, event.text_sha256, event.profile.name, event.model),
        "page": key_of(event.id),
        "text": key_of(event.id, event.text_sha256),
        "profile": event.profile.name,
        "release": event.model,
        "rank": ordered(event.revision) + ordered(-len(event.edits)) + digest(record),
        "record": record,
        "decoded": event,
    }


def _keep_highest(connection: Connection, table: Table, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Write the rows that outrank what is stored, and return them."""
    best = {row["key"]: row for row in sorted(rows, key=lambda row: row["rank"])}
    stored = connection.execute(select(table.c.key, table.c.rank).where(table.c.key.in_(best)))
    for key, rank in stored:
        if rank >= best[key]["rank"]:
            del best[key]
    upsert(connection, table, list(best.values()))
    return list(best.values())
