"""Corrects the pages that a store holds, with no need of their files or a broker."""

from collections.abc import Iterator, Sequence

from zhudag.corrector import PageCorrector
from zhudag.sequences import chunks
from zhudag.store.keys import number_of
from zhudag.store.page_state import PAGES_AT_ONCE, load_states, pages_in_order
from zhudag.store.queries import find_volume, volume_names
from zhudag.store.store import Store
from zhudag_events import Page


def correct_stored(store: Store, corrector: PageCorrector, volumes: Sequence[str] = ()) -> Iterator[int]:
    """Add the corrector's edits for these volumes, or all. Texts, decisions and other releases' edits stay.

    The work is done as the caller iterates, by the yielded numbers of pages.
    """
    with store.reading() as connection:
        names = [find_volume(connection, name)["name"] for name in volumes] or volume_names(connection)
    for events in chunks(corrector.correct_pages(_pages(store, names)), PAGES_AT_ONCE):
        store.add(events=events)
        yield len(events)


def _pages(store: Store, volumes: Sequence[str]) -> Iterator[Page]:
    """No transaction stays open while they are corrected."""
    for name in volumes:
        with store.reading() as connection:
            keys = connection.scalars(pages_in_order(number_of(name), "key")).all()
        for some in chunks(keys, PAGES_AT_ONCE):
            with store.reading() as connection:
                states = load_states(connection, some)
            yield from (state.page for state in states)
