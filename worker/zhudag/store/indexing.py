"""Keeps the derived tables equal to the pages' states: whatever changes a page reindexes it in the same transaction."""

import re
import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select

from zhudag.sequences import chunks
from zhudag.store.database import upsert
from zhudag.store.decisions.reconcile import Annotation
from zhudag.store.decisions.spans import LETTER, SyllableChange, in_syllables
from zhudag.store.keys import digest, key_of, natural, number_of
from zhudag.store.page_state import PAGES_AT_ONCE, Fresh, PageState, load_states, page_order, pages_in_order
from zhudag.store.search.index import update_index
from zhudag.store.tables import MILLION, UNRATED, occurrences, pages, patterns, volumes
from zhudag.text.alphabet import TSHEG
from zhudag_events import profile_of

FURNITURE = "", ""  # the original and the replacement that stand for all edits of that kind
_NUMBERS_ONLY = "༠"  # in place of the words of furniture that has none
_LONGEST_PATTERN = 100  # code points
_syllables = re.compile(f"{LETTER}+").findall
_SUMS = ("pages", "rated", "errors", "open", "accepted", "reviewed")


@lru_cache(maxsize=2**16)
def pattern_of(original: str, replacement: str | None) -> int:
    return number_of(original) if replacement is None else number_of(original, replacement)


def pattern_words(text: str, annotation: Annotation) -> SyllableChange:
    """Furniture is one pattern whatever it reads. Its Tibetan words, in `before`, tell a book's running heads apart."""
    start, end, _, replacement = annotation.change
    if annotation.edit and annotation.edit.kind == "furniture" and replacement is not None:
        head = TSHEG.join(_syllables(text, start, min(end, start + _LONGEST_PATTERN)))
        return SyllableChange(start, end, *FURNITURE, head or _NUMBERS_ONLY, "")
    return in_syllables(text, annotation.change)


def occurrence_number(state: PageState, annotation: Annotation) -> int:
    """A hash of the text and the place, which fits a 32-bit column."""
    return int.from_bytes(digest(b"%b %d %d %d" % (state.text_key, *annotation.change[:3]))[:4]) >> 1


def open_changes(state: PageState) -> Iterator[tuple[Annotation, SyllableChange]]:
    """The edits that deciding a pattern may reach. A reviewed page changes only in front of a reviewer's eyes."""
    if not state.review:
        for annotation in state.annotations:
            if not annotation.decision:
                words = pattern_words(state.page.text, annotation)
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
    states = load_states(connection, keys, fresh)
    for state in states:
        volume, numbers = number_of(state.volume), []
        sums.names[volume] = state.volume
        for annotation, words in open_changes(state):
            pattern = pattern_of(words.original, words.replacement)
            sums.spellings[pattern] = words.original, words.replacement
            numbers.append(pattern)
            place = {"volume": volume, "pattern": pattern, "page": state.key, "before": words.before}
            found.append(place | {"after": words.after, "number": occurrence_number(state, annotation)})
        rows.append(_page_row(state) | {"volume": volume, "patterns": struct.pack(f"<{len(numbers)}q", *numbers)})
        sums.count(rows[-1], numbers, +1)
    if withdrawn := indexed - {row["key"] for row in rows}:
        connection.execute(delete(pages).where(pages.c.key.in_(withdrawn)))
    upsert(connection, pages, rows)
    upsert(connection, occurrences, found)
    sums.write(connection)
    update_index(connection, keys, states)


def reindex_pages(connection: Connection, keys: Iterable[bytes]) -> None:
    for some in chunks(keys, PAGES_AT_ONCE):
        reindex(connection, some)


def reindex_all(connection: Connection) -> None:
    for volume in connection.scalars(select(volumes.c.key)).all():
        reindex_pages(connection, connection.scalars(pages_in_order(volume, "key")).all())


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
