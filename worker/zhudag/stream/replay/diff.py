"""Compare a shadow replay's events with the live ones for the same texts."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Literal, NamedTuple

from zhudag.stream.client.consumer import scan
from zhudag.stream.cluster import Cluster
from zhudag.stream.monitoring.log import log
from zhudag_events import DecodeError, Edit, EditEvent, Page, decode, encode, profile_of, text_sha256
from zhudag_events.codec import E

DifferenceKind = Literal["kept", "added", "dropped", "changed"]

_FIND = "SELECT old, new FROM events WHERE old IS NOT NULL"


class EditDifference(NamedTuple):
    old: Edit | None
    new: Edit | None

    @property
    def change(self) -> DifferenceKind:
        if self.old and self.new:
            return "kept" if _compared(self.old) == _compared(self.new) else "changed"
        return "added" if self.new else "dropped"


def differences(old: Sequence[Edit], new: Sequence[Edit]) -> list[EditDifference]:
    """Each edit once, in order. Two are a pair if they overlap or insert at one place; confidences do not count."""
    found, before, after = [], list(reversed(old)), list(reversed(new))
    while before and after:
        first, second = before[-1], after[-1]
        if first.start == second.start and (first.start == first.end) == (second.start == second.end):
            found.append(EditDifference(before.pop(), after.pop()))
        elif (first.end, first.start) <= (second.start, second.start):
            found.append(EditDifference(before.pop(), None))
        elif (second.end, second.start) <= (first.start, first.start):
            found.append(EditDifference(None, after.pop()))
        else:
            found.append(EditDifference(before.pop(), after.pop()))
    found += [EditDifference(edit, None) for edit in reversed(before)]
    return found + [EditDifference(None, edit) for edit in reversed(after)]


class ShadowDiff:
    """Pairs the events in a temporary file, so that memory does not grow with the topics."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE events (page TEXT PRIMARY KEY, new BLOB, release TEXT, old BLOB)")

    def close(self) -> None:
        self._db.close()

    def read(self, shadow_topic: str, against: str | None, advance: Callable[[int], None]) -> None:
        """A page's old event is the latest by the release `against`, or else by any but the shadow's own, if any."""
        for event in self._read([shadow_topic], EditEvent):
            row = _key(event.id, event.profile.name, event.text_sha256), encode(event), event.model
            self._db.execute("INSERT OR REPLACE INTO events VALUES (?, ?, ?, NULL)", row)
            advance(1)
        for event in self._read([self._cluster.topics.edits], EditEvent):
            if against in (None, event.model):
                row = _key(event.id, event.profile.name, event.text_sha256), encode(event), event.model
                self._db.execute("UPDATE events SET old = ?2 WHERE page = ?1 AND (old IS NULL OR release != ?3)", row)
            advance(1)

    def count(self) -> tuple[int, int]:
        """The shadow's pages that have an old event, and those that have none."""
        paired, pages = self._db.execute("SELECT count(old), count(*) FROM events").fetchone()
        return paired, pages - paired

    def pairs(self) -> Iterator[tuple[EditEvent, EditEvent]]:
        for old, new in self._db.execute(f"{_FIND} ORDER BY page"):
            yield decode(old, EditEvent), decode(new, EditEvent)

    def examples(self) -> Iterator[tuple[Page, EditEvent, EditEvent]]:
        """The pairs that differ, with their pages, for as long as the caller reads on."""
        seen = set()
        for page in self._read(self._cluster.topics.pages, Page):
            key = _key(page.id, profile_of(page.source), text_sha256(page.text))
            if key not in seen and (row := self._db.execute(f"{_FIND} AND page = ?", [key]).fetchone()):
                old, new = (decode(value, EditEvent) for value in row)
                if list(map(_compared, old.edits)) != list(map(_compared, new.edits)):
                    seen.add(key)
                    yield page, old, new

    def _read(self, topics: list[str], kind: type[E]) -> Iterator[E]:
        with closing(scan(self._cluster, topics)) as records:
            for record in records:
                try:
                    yield self._cluster.decode(record.value or b"", kind)
                except DecodeError as error:
                    if kind is EditEvent:  # a bad page has its dead letter
                        log.warning("Not an edit event", topic=record.topic, offset=record.offset, why=str(error))


def _key(page_id: str, profile: str, sha256: str) -> str:
    return f"{page_id} {profile} {sha256}"


def _compared(edit: Edit) -> tuple[int, int, str | None, str]:
    return edit.start, edit.end, edit.replacement, edit.tier
