"""Taking in pages and edit events. Each key keeps its highest-ranked record, so the order of arrival cannot matter."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection, Table, select

from zhudag.store import tables
from zhudag.store.bulk import upsert
from zhudag.store.indexing import reindex
from zhudag.store.keys import DIGEST_BYTES, digest, key_of, ordered
from zhudag_events import EditEvent, Page, encode, text_sha256

PAGES_AT_ONCE = 200
_SINGLE_OBJECT = b"\xc3\x01"  # Avro's marker; unlike a registry's framing, this form can be read with no one's help

Item = TypeVar("Item")


class Dated(NamedTuple):
    record: Page | EditEvent
    made: int  # in nanoseconds since 1970; it decides between records that say different things of one text
    arrived_as: bytes = b""

    def encoded(self) -> bytes:
        """What came in the form that the store keeps is not encoded again, which would take a fifth of the time."""
        return self.arrived_as if self.arrived_as.startswith(_SINGLE_OBJECT) else encode(self.record)


def collect_seldom() -> None:
    """For a process that does nothing but add. Python would spend a tenth of its time seeking cycles among edits."""
    gc.set_threshold(50_000)


def chunks(items: Iterable[Item]) -> Iterator[list[Item]]:
    rest = iter(items)
    while chunk := list(islice(rest, PAGES_AT_ONCE)):
        yield chunk


def add_records(connection: Connection, records: Iterable[Dated]) -> None:
    for some in chunks(records):
        texts = [_text_row(each.record, each) for each in some if isinstance(each.record, Page)]
        events = [_event_row(each.record, each) for each in some if isinstance(each.record, EditEvent)]
        texts, events = _keep_highest(connection, tables.texts, texts), _keep_highest(connection, tables.events, events)
        seen = {(row["profile"], row["release"]) for row in events}
        upsert(connection, tables.releases, [{"key": key_of(p, n), "profile": p, "name": n} for p, n in seen])
        if new := texts + events:
            reindex(connection, list({row["page"] for row in new}), {row["key"]: row["decoded"] for row in new})


def outranked(connection: Connection, pages: Sequence[Page]) -> list[Page]:
    """Those of the stored pages for which the store shows another text."""
    texts = tables.texts
    rows = select(texts.c.page, texts.c.key).where(texts.c.page.in_([key_of(page.id) for page in pages]))
    shown = {row.page: row.key for row in connection.execute(rows.order_by(texts.c.rank))}
    return [page for page in pages if shown[key_of(page.id)] != key_of(page.id, text_sha256(page.text))]


def _text_row(page: Page, dated: Dated) -> dict[str, Any]:
    """The rank also orders a page's different texts: by revision, then by hash.

    One text can come again with another source, position or context. The later record wins.
    """
    sha256, record = text_sha256(page.text), dated.encoded()
    rank = ordered(page.revision) + bytes.fromhex(sha256) + ordered(dated.made) + digest(record)
    return {"key": key_of(page.id, sha256), "page": key_of(page.id), "rank": rank, "record": record, "decoded": page}


def _event_row(event: EditEvent, dated: Dated) -> dict[str, Any]:
    """One release can answer again for one text, with other protected terms or a rewriter. The later answer wins."""
    record = dated.encoded()
    return {
        "key": key_of(event.id, event.text_sha256, event.profile.name, event.model),
        "page": key_of(event.id),
        "text": key_of(event.id, event.text_sha256),
        "profile": event.profile.name,
        "release": event.model,
        "rank": ordered(dated.made) + digest(record),
        "record": record,
        "decoded": event,
    }


def _keep_highest(connection: Connection, table: Table, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Write the rows that outrank what is stored, and return those that are more than a later copy of it."""
    if not rows:
        return []
    best = {row["key"]: row for row in sorted(rows, key=lambda row: row["rank"])}
    ranks = connection.execute(select(table.c.key, table.c.rank).where(table.c.key.in_(best)))
    stored = {row.key: row.rank for row in ranks}
    higher = [row for key, row in best.items() if row["rank"] > stored.get(key, b"")]
    upsert(connection, table, higher)
    return [row for row in higher if not stored.get(row["key"], b"").endswith(row["rank"][-DIGEST_BYTES:])]
