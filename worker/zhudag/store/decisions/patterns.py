"""A pattern is one repair wherever it is still open, such as every བྱད → བྱང, or only those before ཆུབ."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from zhudag.sequences import chunks
from zhudag.store.decisions.actions import Action
from zhudag.store.decisions.reconcile import Annotation
from zhudag.store.decisions.spans import SyllableChange
from zhudag.store.indexing import open_changes, pattern_of
from zhudag.store.keys import number_of
from zhudag.store.page_state import PAGES_AT_ONCE, PageState, load_states
from zhudag.store.store import Store
from zhudag.store.tables import REPEATED, occurrences, patterns, volumes

SAMPLES = 12
NEIGHBOURS = 4  # on each side, so that each has a digit key
_COUNTED = 20_000  # occurrences whose neighbours are looked at; of more, they are ranked but have no count


@dataclass(frozen=True)
class Pattern:
    """`volume`, `before` and `after` narrow it, unless None."""

    original: str
    replacement: str | None
    volume: str | None = None
    before: str | None = None
    after: str | None = None

    def found_in(self, state: PageState) -> Iterator[tuple[Annotation, SyllableChange]]:
        for annotation, words in open_changes(state):
            alike = (words.original, words.replacement) == (self.original, self.replacement)
            placed = self.before in (None, words.before) and self.after in (None, words.after)
            if alike and placed and self.volume in (None, state.volume):
                yield annotation, words


class PatternStats(NamedTuple):
    open: int
    before: list[tuple[str, int | None]]  # the commonest syllables there, with their counts
    after: list[tuple[str, int | None]]
    samples: list[tuple[PageState, SyllableChange]]


def repeated(connection: Connection, volume: str, offset: int, limit: int) -> list[dict[str, Any]]:
    """A volume's patterns that are open more than once, the commonest first."""
    query = select(patterns.c.original, patterns.c.replacement, patterns.c.open)
    query = query.where(patterns.c.volume == number_of(volume), REPEATED)
    rows = connection.execute(
        query.order_by(patterns.c.open.desc(), patterns.c.pattern.desc()).offset(offset).limit(limit)
    )
    return [row._asdict() for row in rows]


def pattern_stats(connection: Connection, pattern: Pattern) -> PatternStats:
    where = _conditions(pattern)
    # A page's key is a hash, so the lowest keys are a fair sample, and the same one each time.
    keys = connection.scalars(select(occurrences.c.page).where(*where).order_by(occurrences.c.page).limit(8 * SAMPLES))
    states = load_states(connection, list(dict.fromkeys(keys))[:SAMPLES])
    found = [(turn, state, words) for state in states for turn, (_, words) in enumerate(pattern.found_in(state))]
    samples = [(state, words) for _, state, words in sorted(found, key=lambda each: each[0])[:SAMPLES]]
    total = connection.execute(select(func.count()).where(*where)).scalar_one()

    def commonest(side: ColumnElement[str]) -> list[tuple[str, int | None]]:
        syllable = select(side.label("syllable")).where(*where).limit(_COUNTED).subquery().c.syllable
        query = select(syllable, func.count()).where(syllable != "").group_by(syllable).having(func.count() > 1)
        rows = connection.execute(query.order_by(func.count().desc(), syllable).limit(NEIGHBOURS))
        return [(name, count if total <= _COUNTED else None) for name, count in rows]

    return PatternStats(total, commonest(occurrences.c.before), commonest(occurrences.c.after), samples)


def decide_pattern(store: Store, reviewer: str, pattern: Pattern, choice: Literal["accepted", "rejected"]) -> int:
    """Decide every open occurrence, as one action, and return how many there were. No one's decision is overruled."""
    with store.reading() as connection:
        keys = list(connection.scalars(select(occurrences.c.page).where(*_conditions(pattern)).distinct()))
    action, count = Action(reviewer, "pattern"), 0
    for some in chunks(keys, PAGES_AT_ONCE):
        with store.next_turn() as connection:
            for state in load_states(connection, some):
                for annotation, _ in pattern.found_in(state):
                    action.choose(state, annotation, choice)
                    count += 1
            action.save(connection)
    return count


def _conditions(pattern: Pattern) -> list[ColumnElement[bool]]:
    scope = select(volumes.c.key) if pattern.volume is None else [number_of(pattern.volume)]
    sides = {occurrences.c.before: pattern.before, occurrences.c.after: pattern.after}
    return [
        occurrences.c.volume.in_(scope),
        occurrences.c.pattern == pattern_of(pattern.original, pattern.replacement),
        *(side == syllable for side, syllable in sides.items() if syllable is not None),
    ]
