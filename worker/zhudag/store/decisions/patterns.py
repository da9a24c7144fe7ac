"""A pattern is one repair wherever it is still open, such as every བྱད → བྱང, or only those before ཆུབ.

A book's running heads and page numbers differ on every page, so all edits of the kind `furniture` are one pattern.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from rapidfuzz.distance import Indel
from sqlalchemy import ColumnElement, Connection, func, select

from zhudag.messages import plural
from zhudag.store.decisions.actions import VERBS, Action, ConflictError, describe_change, in_turns
from zhudag.store.decisions.reconcile import Annotation
from zhudag.store.decisions.spans import SyllableChange, in_syllables
from zhudag.store.indexing import FURNITURE, occurrence_number, open_changes, pattern_of, pattern_words
from zhudag.store.keys import number_of
from zhudag.store.page_state import PageState, load_states
from zhudag.store.store import Store
from zhudag.store.tables import REPEATED, occurrences, pages, patterns, volumes

SAMPLES = 12
NEIGHBOURS = 4  # on each side, so that each has a digit key
_COUNTED = 20_000  # occurrences whose neighbours are looked at; of more, they are ranked but have no count
_SAME_HEAD = 0.7  # the likeness of two readings of one running head


@dataclass(frozen=True)
class Pattern:
    """`volume`, `before` and `after` narrow it, unless None. For furniture, `before` is a running head's words."""

    original: str
    replacement: str | None
    volume: str | None = None
    before: str | None = None
    after: str | None = None

    @property
    def is_furniture(self) -> bool:
        return (self.original, self.replacement) == FURNITURE

    def found_in(self, state: PageState) -> Iterator[Annotation]:
        for annotation, words in open_changes(state):
            alike = (words.original, words.replacement) == (self.original, self.replacement)
            if alike and self.follows(words.before) and self.after in (None, words.after):
                yield annotation

    def follows(self, before: str) -> bool:
        if self.is_furniture and self.before is not None:
            return Indel.normalized_similarity(self.before, before) >= _SAME_HEAD
        return self.before in (None, before)


class Occurrence(NamedTuple):
    state: PageState
    words: SyllableChange
    annotation: Annotation


class PatternStats(NamedTuple):
    open: int
    before: list[tuple[str, int | None]]  # the commonest syllables there, or running heads, with their counts
    after: list[tuple[str, int | None]]
    samples: list[Occurrence]
    token: str  # names exactly these open occurrences


def pattern_for(state: PageState, annotation: Annotation) -> Pattern:
    """The pattern that an annotation is an occurrence of, in its volume."""
    words = pattern_words(state.page.text, annotation)
    return Pattern(words.original, words.replacement, state.volume)


def repeated(connection: Connection, volume: str, offset: int, limit: int) -> list[dict[str, Any]]:
    """A volume's patterns that are open more than once, the commonest first."""
    query = select(patterns.c.original, patterns.c.replacement, patterns.c.open)
    query = query.where(patterns.c.volume == number_of(volume), REPEATED)
    query = query.order_by(patterns.c.open.desc(), patterns.c.pattern.desc())
    return [row._asdict() for row in connection.execute(query.offset(offset).limit(limit))]


def pattern_stats(connection: Connection, pattern: Pattern, offset: int = 0, limit: int = SAMPLES) -> PatternStats:
    """The samples are its occurrences in reading order, from `offset` on."""
    where = _conditions(connection, pattern)
    counts, token = _count(connection, where)
    total = sum(counts.values())

    def commonest(side: ColumnElement[str]) -> list[tuple[str, int | None]]:
        syllable = select(side.label("syllable")).where(*where).limit(_COUNTED).subquery().c.syllable
        query = select(syllable, func.count()).where(syllable != "").group_by(syllable)
        query = query.order_by(func.count().desc(), syllable).limit(None if pattern.is_furniture else NEIGHBOURS)
        found = [(name, count) for name, count in connection.execute(query)]
        found = _heads(found) if pattern.is_furniture else found
        return [(name, count if total <= _COUNTED else None) for name, count in found if count > 1]

    samples = _samples(connection, pattern, where, counts, offset, limit)
    return PatternStats(total, commonest(occurrences.c.before), commonest(occurrences.c.after), samples, token)


def decide_pattern(
    store: Store,
    reviewer: str,
    pattern: Pattern,
    choice: Literal["accepted", "rejected"],
    token: str | None = None,
    skipped: Collection[tuple[str, str]] = (),
    only: Collection[tuple[str, str]] | None = None,
) -> int:
    """Decide the open occurrences as one action, and return how many there were. No one's decision is overruled.

    Given the `token` of what the reviewer saw, this raises `ConflictError` if the occurrences are no longer just those.
    `skipped` are left open, and so are all but `only`; each is a page's id and an annotation's key.
    """
    action, shown, decided = Action(reviewer, "pattern"), defaultdict(set), Counter[bytes]()
    change = describe_change(pattern.original, pattern.replacement)
    what = "running heads and page numbers" if pattern.is_furniture else change

    def plan(connection: Connection) -> list[bytes]:
        where = _conditions(connection, pattern)
        counts, now = _count(connection, where)
        if token not in (None, now):
            there = plural(sum(counts.values()), "open edit")
            raise ConflictError(f"These edits have changed since you opened them: it is now {there}. Look again.")
        for page, number in connection.execute(select(occurrences.c.page, occurrences.c.number).where(*where)):
            shown[page].add(number)
        return list(shown)

    def work(connection: Connection, keys: list[bytes]) -> None:
        for state in load_states(connection, keys):
            for each in pattern.found_in(state):
                is_ticked = (name := (state.page.id, each.key)) not in skipped and (only is None or name in only)
                if is_ticked and occurrence_number(state, each) in shown[state.key]:
                    action.choose(state, each, choice)
                    decided[state.key] += 1
        action.description = f"{VERBS[choice]} {what} on {plural(len(decided), 'page')}"
        action.save(connection)

    in_turns(store, plan, work)
    return decided.total()


def _conditions(connection: Connection, pattern: Pattern) -> list[ColumnElement[bool]]:
    scope = select(volumes.c.key) if pattern.volume is None else [number_of(pattern.volume)]
    where = [
        occurrences.c.volume.in_(scope),
        occurrences.c.pattern == pattern_of(pattern.original, pattern.replacement),
    ]
    if pattern.before is not None:
        heads = select(occurrences.c.before).where(*where).distinct()
        befores = connection.scalars(heads) if pattern.is_furniture else [pattern.before]
        where.append(occurrences.c.before.in_(list(filter(pattern.follows, befores))))
    return where if pattern.after is None else [*where, occurrences.c.after == pattern.after]


def _count(connection: Connection, where: list[ColumnElement[bool]]) -> tuple[dict[int, int], str]:
    """The occurrences in each volume, and their token. Their numbers are hashes, so any change alters the sum."""
    query = select(occurrences.c.volume, func.count(), func.sum(occurrences.c.number)).where(*where)
    rows = connection.execute(query.group_by(occurrences.c.volume)).all()
    return {row[0]: row[1] for row in rows}, f"{sum(row[1] for row in rows)}-{sum(row[2] for row in rows):x}"


def _samples(
    connection: Connection,
    pattern: Pattern,
    where: list[ColumnElement[bool]],
    counts: dict[int, int],
    offset: int,
    limit: int,
) -> list[Occurrence]:
    keys, wanted = list[bytes](), limit
    in_order = connection.scalars(select(volumes.c.key).order_by(volumes.c.place)).all() if len(counts) > 1 else counts
    for volume in filter(counts.__contains__, in_order):
        if not keys and offset >= counts[volume]:
            offset -= counts[volume]
            continue
        query = select(occurrences.c.page, func.count().label("open")).where(*where[1:], occurrences.c.volume == volume)
        found = query.group_by(occurrences.c.page).subquery()
        listed = select(found).join(pages, pages.c.key == found.c.page).order_by(pages.c.place)
        for key, count in connection.execute(listed).all():
            if not keys and offset >= count:
                offset -= count
            elif wanted > 0:
                wanted -= count if keys else count - offset
                keys.append(key)
        if wanted <= 0:
            break
    every = ((state, each) for state in load_states(connection, keys) for each in pattern.found_in(state))
    chosen = list(every)[offset : offset + limit]
    return [Occurrence(state, in_syllables(state.page.text, each.change), each) for state, each in chosen]


def _heads(readings: list[tuple[str, int]]) -> list[tuple[str, int]]:
    """The commonest running heads, each counted with its misreadings."""
    heads, rest = list[tuple[str, int]](), readings
    while rest and len(heads) < 4 * NEIGHBOURS:
        head = Pattern(*FURNITURE, before=rest[0][0])
        heads.append((rest[0][0], sum(count for reading, count in readings if head.follows(reading))))
        rest = [(reading, count) for reading, count in rest if not head.follows(reading)]
    return sorted(heads, key=lambda head: -head[1])[:NEIGHBOURS]
