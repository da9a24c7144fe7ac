"""A pattern is one repair wherever it is still open, such as every བྱད → བྱང, or only those before ཆུབ."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from zhudag.store.actions import Action
from zhudag.store.adding import chunks
from zhudag.store.indexing import open_wordings, pattern_of
from zhudag.store.keys import number_of
from zhudag.store.marks import Mark
from zhudag.store.proofs import Proof, load_proofs
from zhudag.store.spans import Wording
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

    def found_in(self, proof: Proof) -> Iterator[tuple[Mark, Wording]]:
        for mark, words in open_wordings(proof):
            alike = (words.original, words.replacement) == (self.original, self.replacement)
            placed = self.before in (None, words.before) and self.after in (None, words.after)
            if alike and placed and self.volume in (None, proof.volume):
                yield mark, words


class Survey(NamedTuple):
    open: int
    before: list[tuple[str, int | None]]  # the commonest syllables there, with their counts
    after: list[tuple[str, int | None]]
    samples: list[tuple[Proof, Wording]]


def repeated(connection: Connection, volume: str, offset: int, limit: int) -> list[dict[str, Any]]:
    """A volume's patterns that are open more than once, the commonest first."""
    query = select(patterns.c.original, patterns.c.replacement, patterns.c.open)
    query = query.where(patterns.c.volume == number_of(volume), REPEATED)
    rows = connection.execute(
        query.order_by(patterns.c.open.desc(), patterns.c.pattern.desc()).offset(offset).limit(limit)
    )
    return [row._asdict() for row in rows]


def survey(connection: Connection, pattern: Pattern) -> Survey:
    where = _conditions(pattern)
    # A page's key is a hash, so the lowest keys are a fair sample, and the same one each time.
    keys = connection.scalars(select(occurrences.c.page).where(*where).order_by(occurrences.c.page).limit(8 * SAMPLES))
    proofs = load_proofs(connection, list(dict.fromkeys(keys))[:SAMPLES])
    found = [(turn, proof, words) for proof in proofs for turn, (_, words) in enumerate(pattern.found_in(proof))]
    samples = [(proof, words) for _, proof, words in sorted(found, key=lambda each: each[0])[:SAMPLES]]
    total = connection.execute(select(func.count()).where(*where)).scalar_one()

    def commonest(side: ColumnElement[str]) -> list[tuple[str, int | None]]:
        syllable = select(side.label("syllable")).where(*where).limit(_COUNTED).subquery().c.syllable
        query = select(syllable, func.count()).where(syllable != "").group_by(syllable).having(func.count() > 1)
        rows = connection.execute(query.order_by(func.count().desc(), syllable).limit(NEIGHBOURS))
        return [(name, count if total <= _COUNTED else None) for name, count in rows]

    return Survey(total, commonest(occurrences.c.before), commonest(occurrences.c.after), samples)


def decide_pattern(store: Store, reviewer: str, pattern: Pattern, choice: Literal["accepted", "rejected"]) -> int:
    """Decide every open occurrence, as one action, and return how many there were. No one's decision is overruled."""
    with store.reading() as connection:
        keys = list(connection.scalars(select(occurrences.c.page).where(*_conditions(pattern)).distinct()))
    action, count = Action(reviewer, "pattern"), 0
    for some in chunks(keys):
        with store.next_turn() as connection:
            for proof in load_proofs(connection, some):
                for mark, _ in pattern.found_in(proof):
                    action.choose(proof, mark, choice)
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
