"""An open store, and its transactions."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Self

from sqlalchemy import Connection, select
from sqlalchemy.exc import DBAPIError

from zhudag.errors import ZhudagError
from zhudag.store import tables
from zhudag.store.adding import add_records
from zhudag.store.bulk import upsert
from zhudag.store.engines import PAUSE_SECONDS, begin, let_readers_in, open_engine
from zhudag.store.migrations import is_current, migrate
from zhudag_events import EditEvent, Page


class Store:
    """`location` is a SQLite file or a PostgreSQL URL; None is the user's own store.

    Opening makes the store if `create` allows, and upgrades an older one. Threads and processes may share it.
    """

    def __init__(self, location: str | None = None, *, create: bool = True) -> None:
        self._engine, self.location = open_engine(location, create=create)
        try:
            with self.reading() as connection:
                current = is_current(connection, self.location, create=create)
            if not current:
                with self.writing() as connection:
                    migrate(connection)
            with self._connected() as connection:
                let_readers_in(connection)
        except BaseException:
            self.close()
            raise

    def add(
        self,
        pages: Iterable[Page] = (),
        events: Iterable[EditEvent] = (),
        *,
        offsets: Mapping[tuple[str, int], int] | None = None,
    ) -> None:
        """Store pages and edit events in one transaction. Neither their order nor their repetition matters.

        `offsets` says where each partition of a stream goes on after them.
        """
        with self.writing() as connection:
            add_records(connection, pages, events)
            places = (offsets or {}).items()
            upsert(connection, tables.offsets, [{"topic": t, "partition": p, "next": at} for (t, p), at in places])

    def offsets(self) -> dict[tuple[str, int], int]:
        with self.reading() as connection:
            return {(row.topic, row.partition): row.next for row in connection.execute(select(tables.offsets))}

    def reading(self) -> AbstractContextManager[Connection]:
        return self._transaction(write=False)

    def writing(self) -> AbstractContextManager[Connection]:
        """Blocks while anyone else writes. An exception undoes everything."""
        return self._transaction(write=True)

    def next_turn(self) -> AbstractContextManager[Connection]:
        """`writing`, for one of a long job's many transactions. Whoever is waiting goes first."""
        time.sleep(PAUSE_SECONDS)
        return self.writing()

    def close(self) -> None:
        self._engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[Connection]:
        with self._connected() as connection:
            begin(connection, write=write)
            yield connection

    @contextmanager
    def _connected(self) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except DBAPIError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            raise StoreError(
                f"Cannot use the store {self.location}: {cause}. Check --store or ZHUDAG_STORE, and that the database"
                " is running, writable and not full."
            ) from error


class StoreError(ZhudagError):
    """The database failed, and the transaction changed nothing."""
