"""What the store keeps for a stream's consumer: where to go on, and the records that it could not read yet."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import delete, insert, select

from zhudag.store.adding import Dated, add_records
from zhudag.store.bulk import upsert
from zhudag.store.store import Store
from zhudag.store.tables import offsets, unread

_UNREAD_AT_ONCE = 100

Offsets = Mapping[tuple[str, int], int]  # the next one, by topic and partition


class Unread(NamedTuple):
    topic: str
    made: int
    record: bytes


def stored_offsets(store: Store) -> Offsets:
    with store.reading() as connection:
        return {(row.topic, row.partition): row.next for row in connection.execute(select(offsets))}


def add_batch(store: Store, records: Sequence[Dated], set_aside: Sequence[Unread], after: Offsets) -> None:
    with store.writing() as connection:
        add_records(connection, records)
        if set_aside:
            connection.execute(insert(unread), [each._asdict() for each in set_aside])
        upsert(connection, offsets, [{"topic": t, "partition": p, "next": at} for (t, p), at in after.items()])


def read_again(store: Store, read: Callable[[Unread], Dated | None]) -> Iterator[list[Dated | None]]:
    """Store those of the records set aside that `read` can now read, and yield its answers, some at a time."""
    last = 0
    while True:
        with store.reading() as connection:
            query = select(unread).where(unread.c.id > last).order_by(unread.c.id).limit(_UNREAD_AT_ONCE)
            if not (rows := connection.execute(query).all()):
                return
        answers = {row.id: read(Unread(row.topic, row.made, row.record)) for row in rows}
        if done := {number: dated for number, dated in answers.items() if dated}:
            with store.writing() as connection:
                add_records(connection, done.values())
                connection.execute(delete(unread).where(unread.c.id.in_(done)))
        last = rows[-1].id
        yield list(answers.values())
