"""An open store, and its transactions."""

import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import chain, zip_longest
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from zhudag.errors import ZhudagError
from zhudag.store.database import PAUSE_SECONDS, begin, enable_wal, open_engine
from zhudag.store.indexing import reindex_all
from zhudag.store.migrations import is_current, migrate
from zhudag.store.records import TimestampedRecord, add_records
from zhudag.store.report import VolumeReport
from zhudag.store.volumes import remove_volume
from zhudag_events import EditEvent, Page


class Store(AbstractContextManager["Store"]):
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
                    if not is_current(connection, self.location, create=create):  # another process may have been first
                        migrate(connection)
                        reindex_all(connection)
            with self._connected() as connection:
                enable_wal(connection)
        except BaseException:
            self.close()
            raise

    def add(
        self,
        pages: Iterable[Page] = (),
        events: Iterable[EditEvent] = (),
        *,
        made: int | None = None,
        report: VolumeReport | None = None,
    ) -> None:
        """Store pages and edit events in one transaction. Neither their order nor their repetition matters.

        `made` is when they were made, in nanoseconds since 1970, if that was not just now. `report` is told what became
        of their volumes.
        """
        made = time.time_ns() if made is None else made
        both = chain.from_iterable(zip_longest(pages, events))  # a page beside its event is indexed only once
        records = (TimestampedRecord(record, made) for record in both if record)
        with self.writing() as connection:
            add_records(connection, records, report or VolumeReport())

    def remove(self, volume: str) -> dict[str, Any]:
        """Take a volume out of the store, and return its name and counts. Its decisions return if it is added again."""
        with self.writing() as connection:
            return remove_volume(connection, volume, time.time_ns())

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
