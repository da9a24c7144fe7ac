"""Keeps the derived tables equal to the pages' states: whatever changes a page reindexes it in the same transaction."""

import struct
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select

from zhudag.sequences import chunks
from zhudag.store.database import upsert
from zhudag.store.decisions.reconcile import Annotation
from zhudag.store.decisions.spans import SyllableChange, in_syllables
from zhudag.store.keys import key_of, natural, number_of
from zhudag.store.page_state import PAGES_AT_ONCE, Fresh, PageState, load_states, page_order
from zhudag.store.tables import MILLION, UNRATED, occurrences, pages, patterns, volumes
from zhudag_events import profile_of

_LONGEST_PATTERN = 100  # code points
_SUMS = ("pages", "rated", "errors", "open", "accepted", "reviewed")


@lru_cache(maxsize=2**16)
def pattern_of(original: str, replacement: str | None) -> int:
    return number_of(original) if replacement is None else number_of(original, replacement)


def open_changes(state: PageState) -> Iterator[tuple[Annotation, SyllableChange]]:
    """The edits that deciding a pattern may reach. A reviewed page changes only in front of a reviewer's eyes."""
    if not state.review:
        for annotation in state.annotations:
            if not annotation.decision:
                words = in_syllables(state.page.text, annotation.change)
                if len(words.original) + len(words.replacement or "") <= _LONGEST_PATTERN:
                    yield annotation, words


def reindex(connection: Connection, keys: Sequence[bytes], fresh: Fresh | None = None) -> None:
    sums = _Sums()
    gone, indexed = [], set()
    for old in connection.execute(select(pages).where(pages.c.key.in_(keys))).mappings():
        numbers = [number for (number,) in struct.iter_unpack("<q", old["patterns"])]
        sums.count(dict(old), numbers, -1)
        indexed.add(old["key"])
        gone += [{"v": old["volume"], "p": number, "k": old["key"]} for number in set(numbers)]
    if gone:
        same = occurrences.c.volume == bindparam("v"), occurrences.c.pattern == bindparam("p")
        connection.execute(delete(occurrences).where(*same, occurrences.c.page == bindparam("k")), gone)

    rows, found = [], []
    for state in load_states(connection, keys, fresh):
        volume, numbers = number_of(state.volume), []
        sums.names[volume] = state.volume
        for number, (_, words) in enumerate(open_changes(state)):
            pattern = pattern_of(words.original, words.replacement)
            sums.spellings[pattern] = words.original, words.replacement
            numbers.append(pattern)
            found.append(
                {
                    "volume": volume,
                    "pattern": pattern,
                    "page": state.key,
                    "number": number,
                    "before": words.before,
                    "after": words.after,
                }
            )
        rows.append(_page_row(state) | {"volume": volume, "patterns": struct.pack(f"<{len(numbers)}q", *numbers)})
        sums.count(rows[-1], numbers, +1)
    if withdrawn := indexed - {row["key"] for row in rows}:
        connection.execute(delete(pages).where(pages.c.key.in_(withdrawn)))
    upsert(connection, pages, rows)
    upsert(connection, occurrences, found)
    sums.write(connection)


def reindex_all(connection: Connection) -> None:
    for volume in connection.scalars(select(volumes.c.key)).all():
        keys = connection.scalars(select(pages.c.key).where(pages.c.volume == volume).order_by(pages.c.place)).all()
        for some in chunks(keys, PAGES_AT_ONCE):
            reindex(connection, some)


def _page_row(state: PageState) -> dict[str, Any]:
    page, event = state.page, state.event
    states = Counter(annotation.state for annotation in state.annotations)
    return {
        "key": state.key,
        "id": page.id,
        "place": page_order(page),
        "text": state.text_key,
        "text_hash": key_of(page.text),
        "label": page.label,
        "profile": profile_of(page.source),
        "release": event.model if event else None,
        "reason": event.reason if event else None,
        "characters": len(page.text),
        "error_rate": round(event.error_rate * MILLION) if event and event.error_rate is not None else UNRATED,
        "open": states["open"],
        "accepted": states["accepted"],
        "reviewed": int(state.review is not None),
    }


class _Sums:
    """What some pages add to, and take from, their volumes' and patterns' counts. Whole numbers, so never drifting."""

    def __init__(self) -> None:
        self.volumes: dict[int, Counter[str]] = defaultdict(Counter)
        self.patterns: dict[tuple[int, int], int] = defaultdict(int)
        # Only a new row needs these, and only a page that is being added makes one.
        self.names: dict[int, str] = defaultdict(str)
        self.spellings: dict[int, tuple[str, str | None]] = defaultdict(lambda: ("", None))

    def count(self, page: Mapping[str, Any], numbers: list[int], sign: int) -> None:
        volume = page["volume"]
        rated = 0 if page["error_rate"] == UNRATED else page["characters"]
        shares = (1, rated, rated * page["error_rate"], page["open"], page["accepted"], page["reviewed"])
        self.volumes[volume].update({name: sign * share for name, share in zip(_SUMS, shares, strict=True)})
        for number in numbers:
            self.patterns[volume, number] += sign

    def write(self, connection: Connection) -> None:
        rows: list[dict[str, object]] = [
            {"key": key, "name": self.names[key], "place": natural(self.names[key]), **sums}
            for key, sums in self.volumes.items()
        ]
        upsert(connection, volumes, rows, adding=_SUMS)
        connection.execute(delete(volumes).where(volumes.c.key.in_(self.volumes), volumes.c.pages == 0))

        rows = []
        for (volume, number), more in self.patterns.items():
            if more:
                old, new = self.spellings[number]
                rows.append({"volume": volume, "pattern": number, "original": old, "replacement": new, "open": more})
        upsert(connection, patterns, rows, adding=("open",))
        if fewer := [{"v": volume, "p": number} for (volume, number), more in self.patterns.items() if more < 0]:
            same = patterns.c.volume == bindparam("v"), patterns.c.pattern == bindparam("p")
            connection.execute(delete(patterns).where(*same, patterns.c.open == 0), fewer)
