"""The pages to learn from, out of files and a store. However many there are, time and memory stay bounded."""

import heapq
import random
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from sqlalchemy import Connection, select

from zhudag.messages import log
from zhudag.sequences import chunks
from zhudag.store import Store
from zhudag.store.keys import number_of
from zhudag.store.page_state import PAGES_AT_ONCE, PageState, load_states
from zhudag.store.queries import find_volume, read_volume, volume_names
from zhudag.store.tables import decisions, pages
from zhudag_events import Page

Item = TypeVar("Item")

_MOST_UNDECIDED = 500_000  # characters, drawn at random; an engine's habits show in far fewer
_MOST_DECIDED = 3_000_000  # characters: about as many as a run trains on


@dataclass
class Book:
    decided: list[PageState] = field(default_factory=list)  # the stored pages on which a decision stands
    undecided: list[Page] = field(default_factory=list)
    volumes: list[str] = field(default_factory=list)  # of the store; empty for all of them, or none


def read_book(files: Iterable[Page] | None, store: Store | None, volumes: Sequence[str], deadline: float) -> Book:
    """Of a store, the named volumes; else those that have decisions; else, if there are no files either, all."""
    if store is None:
        return Book(undecided=_sample(files or (), set(), deadline))
    with store.reading() as connection:
        volumes = [find_volume(connection, name)["name"] for name in volumes]
        decided = _decided(connection, volumes)
        volumes = list(volumes or dict.fromkeys(state.volume for state in decided))
        if files is None:
            files = (s.page for name in volumes or volume_names(connection) for s in read_volume(connection, name))
        return Book(decided, _sample(files, {state.page.text for state in decided}, deadline), volumes)


def _decided(connection: Connection, volumes: Sequence[str]) -> list[PageState]:
    """The latest first."""
    query = select(decisions.c.page).join(pages, pages.c.key == decisions.c.page).where(decisions.c.ended.is_(None))
    if volumes:
        query = query.where(pages.c.volume.in_(map(number_of, volumes)))
    keys = dict.fromkeys(connection.scalars(query.order_by(decisions.c.id.desc())))
    states, characters = list[PageState](), 0
    for some in chunks(keys, PAGES_AT_ONCE):
        if characters > _MOST_DECIDED:
            log.warning(f"Of {len(keys):,} pages with decisions, only the {len(states):,} latest are learnt from.")
            break
        found = [state for state in load_states(connection, some) if state.decisions]  # on the page's present text
        states += found
        characters += sum(len(state.page.text) for state in found)
    return states


def _sample(offered: Iterable[Page], left_out: set[str], deadline: float) -> list[Page]:
    """Each page has the same chance."""
    rng, kept, characters = random.Random(0), list[tuple[float, Page]](), 0
    for page in until(deadline, offered):
        if page.text not in left_out:
            heapq.heappush(kept, (rng.random(), page))
            characters += len(page.text) + 1
            while characters > _MOST_UNDECIDED:
                characters -= len(heapq.heappop(kept)[1].text) + 1
    return [page for _, page in kept]


def until(deadline: float, offered: Iterable[Item]) -> Iterator[Item]:
    """Pages, or their results, up to a time on the monotonic clock."""
    for count, page in enumerate(offered, 1):
        yield page
        if time.monotonic() > deadline:
            log.warning(f"To end in time, only {count:,} pages are read. --minutes allows more.")
            return
