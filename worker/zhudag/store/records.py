"""Taking in pages and edit events. Each key keeps its highest-ranked record, so the order of arrival cannot matter.

For a stream's consumer, the store also keeps where to go on, and the records that it could not read yet.
"""

import gc
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import Connection, delete, insert, select

from zhudag.sequences import chunks
from zhudag.store.database import upsert
from zhudag.store.decisions.carry import carry_decisions
from zhudag.store.indexing import reindex
from zhudag.store.keys import digest, key_of, ordered
from zhudag.store.page_state import PAGES_AT_ONCE, shown_texts, volume_of
from zhudag.store.releases import note_releases
from zhudag.store.report import VolumeReport
from zhudag.store.tables import events, offsets, texts, unread
from zhudag.store.texts import TextKey, decided_texts, keep_highest, text_row
from zhudag.store.volumes import ArrivedPage, finish_versions, stage
from zhudag_events import EditEvent, Page, encode

if TYPE_CHECKING:
    from zhudag.store.store import Store

_DEFERRED_AT_ONCE = 100
_SINGLE_OBJECT = b"\xc3\x01"  # Avro's marker; unlike a registry's framing, this form can be read with no one's help


class TimestampedRecord(NamedTuple):
    record: Page | EditEvent
    made: int  # in nanoseconds since 1970; it decides between records that say different things of one page
    arrived_as: bytes = b""

    def encoded(self) -> bytes:
        """What came in the form that the store keeps is not encoded again, which would take a fifth of the time."""
        return self.arrived_as if self.arrived_as.startswith(_SINGLE_OBJECT) else encode(self.record)


def collect_seldom() -> None:
    """For a process that only adds or serves pages. Python would spend up to half its time seeking cycles in edits."""
    gc.set_threshold(50_000)


def add_records(connection: Connection, records: Iterable[TimestampedRecord], report: VolumeReport) -> None:
    for some in chunks(records, PAGES_AT_ONCE):
        arrived = [
            ArrivedPage(page, (page.volume_version and page.volume_version.time) or each.made, each.encoded())
            for each in some
            if isinstance(page := each.record, Page)
        ]
        event_rows = [_event_row(each.record, each) for each in some if isinstance(each.record, EditEvent)]
        new_texts, changed = _add_texts(connection, stage(connection, arrived, report), report)
        new = [row for row in new_texts + keep_highest(connection, events, event_rows) if row["is_news"]]
        note_releases(connection, [(row["profile"], row["release"], row["made"]) for row in event_rows])
        if changed := changed | {row["page"] for row in new}:
            reindex(connection, list(changed), {row["key"]: row["decoded"] for row in new})
        if arrived:
            finish_versions(connection, list(dict.fromkeys(volume_of(each.page) for each in arrived)), report)


def _add_texts(
    connection: Connection, arrived: list[ArrivedPage], report: VolumeReport
) -> tuple[list[dict[str, Any]], set[bytes]]:
    """Returns the rows written, and the single pages that now show another text. Their decisions follow it."""
    single = {TextKey.of(page): page for page, *_ in arrived if not (page.volume_version and page.volume_version.time)}
    keys = {key.page for key in single}
    before = shown_texts(connection, keys)
    rows = keep_highest(connection, texts, [text_row(*each) for each in arrived])
    after = shown_texts(connection, keys)
    report.outranked += [page.id for key, page in single.items() if after[key.page] != key.text]
    revised = defaultdict(list)
    for key, page in single.items():
        if before.get(key.page) != key.text == after[key.page]:
            revised[volume_of(page)].append(key)
    for new in revised.values():
        old = [TextKey(key.page, before[key.page]) for key in new if key.page in before]
        earlier = decided_texts(connection, texts.c.page.in_([key.page for key in new]), old + new)
        carry_decisions(connection, old, new, earlier)
        report.revised += len(old)
    return rows, {key.page for new in revised.values() for key in new}


def _event_row(event: EditEvent, arrived: TimestampedRecord) -> dict[str, Any]:
    """One release can correct one text again, with other protected terms or a rewriter. The later event wins."""
    record = arrived.encoded()
    return {
        "key": key_of(event.id, event.text_sha256, event.profile.name, event.model),
        "page": key_of(event.id),
        "text": key_of(event.id, event.text_sha256),
        "profile": event.profile.name,
        "release": event.model,
        "rank": ordered(arrived.made) + digest(record),
        "record": record,
        "made": arrived.made,
        "decoded": event,
    }


NextOffsets = Mapping[tuple[str, int], int]  # by topic and partition


class DeferredRecord(NamedTuple):
    topic: str
    made: int
    record: bytes


def stored_offsets(store: "Store") -> NextOffsets:
    with store.reading() as connection:
        return {(row.topic, row.partition): row.next for row in connection.execute(select(offsets))}


def add_batch(
    store: "Store", records: Sequence[TimestampedRecord], set_aside: Sequence[DeferredRecord], after: NextOffsets
) -> VolumeReport:
    with store.writing() as connection:
        add_records(connection, records, report := VolumeReport())
        if set_aside:
            connection.execute(insert(unread), [each._asdict() for each in set_aside])
        upsert(connection, offsets, [{"topic": t, "partition": p, "next": at} for (t, p), at in after.items()])
    return report


def read_again(
    store: "Store", read: Callable[[DeferredRecord], TimestampedRecord | None]
) -> Iterator[list[TimestampedRecord | None]]:
    """Store those of the records set aside that `read` can now read, and yield its results, some at a time."""
    last = 0
    while True:
        with store.reading() as connection:
            query = select(unread).where(unread.c.id > last).order_by(unread.c.id).limit(_DEFERRED_AT_ONCE)
            if not (rows := connection.execute(query).all()):
                return
        results = {row.id: read(DeferredRecord(row.topic, row.made, row.record)) for row in rows}
        if done := {number: record for number, record in results.items() if record}:
            with store.writing() as connection:
                add_records(connection, done.values(), VolumeReport())
                connection.execute(delete(unread).where(unread.c.id.in_(done)))
        last = rows[-1].id
        yield list(results.values())
