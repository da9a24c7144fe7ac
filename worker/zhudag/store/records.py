"""Taking in pages and edit events. Each key keeps its highest-ranked record, so the order of arrival cannot matter."""

import gc
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import Connection, Table, delete, insert, select

from zhudag.sequences import chunks
from zhudag.store import tables
from zhudag.store.database import upsert
from zhudag.store.indexing import reindex
from zhudag.store.keys import DIGEST_BYTES, digest, key_of, ordered
from zhudag.store.tables import offsets, unread
from zhudag_events import EditEvent, Page, encode, text_sha256

if TYPE_CHECKING:
    from zhudag.store.store import Store

PAGES_AT_ONCE = 200
_UNREAD_AT_ONCE = 100
_SINGLE_OBJECT = b"\xc3\x01"  # Avro's marker; unlike a registry's framing, this form can be read with no one's help


class TimestampedRecord(NamedTuple):
    record: Page | EditEvent
    made: int  # in nanoseconds since 1970; it decides between records that say different things of one text
    arrived_as: bytes = b""

    def encoded(self) -> bytes:
        """What came in the form that the store keeps is not encoded again, which would take a fifth of the time."""
        return self.arrived_as if self.arrived_as.startswith(_SINGLE_OBJECT) else encode(self.record)


def collect_seldom() -> None:
    """For a process that does nothing but add. Python would spend a tenth of its time seeking cycles among edits."""
    gc.set_threshold(50_000)


def add_records(connection: Connection, records: Iterable[TimestampedRecord]) -> None:
    for some in chunks(records, PAGES_AT_ONCE):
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


def _text_row(page: Page, dated: TimestampedRecord) -> dict[str, Any]:
    """The rank also orders a page's different texts: by revision, then by hash.

    One text can come again with another source, position or context. The later record wins.
    """
    sha256, record = text_sha256(page.text), dated.encoded()
    rank = ordered(page.revision) + bytes.fromhex(sha256) + ordered(dated.made) + digest(record)
    return {"key": key_of(page.id, sha256), "page": key_of(page.id), "rank": rank, "record": record, "decoded": page}


def _event_row(event: EditEvent, dated: TimestampedRecord) -> dict[str, Any]:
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


Offsets = Mapping[tuple[str, int], int]  # the next one, by topic and partition


class DeferredRecord(NamedTuple):
    topic: str
    made: int
    record: bytes


def stored_offsets(store: "Store") -> Offsets:
    with store.reading() as connection:
        return {(row.topic, row.partition): row.next for row in connection.execute(select(offsets))}


def add_batch(
    store: "Store", records: Sequence[TimestampedRecord], set_aside: Sequence[DeferredRecord], after: Offsets
) -> None:
    with store.writing() as connection:
        add_records(connection, records)
        if set_aside:
            connection.execute(insert(unread), [each._asdict() for each in set_aside])
        upsert(connection, offsets, [{"topic": t, "partition": p, "next": at} for (t, p), at in after.items()])


def read_again(
    store: "Store", read: Callable[[DeferredRecord], TimestampedRecord | None]
) -> Iterator[list[TimestampedRecord | None]]:
    """Store those of the records set aside that `read` can now read, and yield its answers, some at a time."""
    last = 0
    while True:
        with store.reading() as connection:
            query = select(unread).where(unread.c.id > last).order_by(unread.c.id).limit(_UNREAD_AT_ONCE)
            if not (rows := connection.execute(query).all()):
                return
        answers = {row.id: read(DeferredRecord(row.topic, row.made, row.record)) for row in rows}
        if done := {number: dated for number, dated in answers.items() if dated}:
            with store.writing() as connection:
                add_records(connection, done.values())
                connection.execute(delete(unread).where(unread.c.id.in_(done)))
        last = rows[-1].id
        yield list(answers.values())
