"""Give each page a little of its neighbours' text."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from zhudag.ingest.document import InputError, InputPage
from zhudag_events import Page

CONTEXT_CHARACTERS = 200  # of each neighbouring page


def with_context(items: Iterable[InputPage | InputError]) -> Iterator[InputPage | InputError]:
    """Context that a page came with is kept."""
    held: InputPage | None = None
    for item in items:
        if held and isinstance(item, InputPage) and _are_neighbours(first := held.page, second := item.page):
            held = updated(held, after=first.after or second.text[:CONTEXT_CHARACTERS])
            item = updated(item, before=second.before or first.text[-CONTEXT_CHARACTERS:])
        if held:
            yield held
        held = item if isinstance(item, InputPage) else None
        if not held:
            yield item
    if held:
        yield held


def _are_neighbours(first: Page, second: Page) -> bool:
    following = None if first.position is None else first.position + 1
    return first.volume is not None and (second.volume, second.position) == (first.volume, following)


def updated(entry: InputPage, **changes: object) -> InputPage:
    return replace(entry, page=entry.page.model_copy(update=changes))
