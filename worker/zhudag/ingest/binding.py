"""Bind what the readers find into volumes: give each page its id, its position and its neighbours' text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from itertools import chain, islice

from pydantic import ValidationError

from zhudag.ingest.document import Document, InputError, InputPage, Markup, RawPage, SourceSpan
from zhudag.ingest.naming import Naming, Place, series_of
from zhudag_events import Page, describe_invalid

CONTEXT_CHARACTERS = 200  # of each neighbouring page

_PLACED = [field.name for field in fields(SourceSpan)]


def loose_in(document: Document, opening: Sequence[RawPage | InputPage | InputError]) -> str | None:
    """The series that the document is one page of, going by the first two things that its reader found."""
    if document.path and len(opening) == 1 and isinstance(opening[0], RawPage) and opening[0].may_be_loose:
        return series_of(document.path)
    return None


def bind(
    document: Document, items: Iterator[RawPage | InputPage | InputError], naming: Naming
) -> Iterator[InputPage | InputError]:
    """A bad page keeps its number, so that mending it changes no other page's id.

    A text that has become shorter ends in empty pages, or a store would keep its old ending as well as the new.
    """
    opening = list(islice(items, 2))
    place: Place | None = None
    last: RawPage | None = None
    for number, item in enumerate(chain(opening, items), 1):
        if isinstance(item, RawPage):
            series = loose_in(document, opening)
            place = place or (
                naming.of_page(document.path, series) if series and document.path else naming.of_volume(document)
            )
            last, item = item, _entry(document, item, place, number)
        elif isinstance(item, InputPage) and (prefix := naming.prefix):
            volume = f"{prefix}/{item.page.volume}" if item.page.volume else prefix
            item = updated(item, id=f"{prefix}/{item.page.id}", volume=volume)
        if isinstance(item, InputPage) and document.size != document.packed_size:
            item = replace(item, size=item.size * document.packed_size // max(document.size, 1))
        yield item
    if place and last and not last.key:
        markup = last.markup and Markup(b"", (), last.markup.prefix)
        blank = RawPage("", last.source, size=0, continues=True, is_tei=last.is_tei, markup=markup)
        for lost in range(number, naming.most_pages(document, place.volume, number)):
            yield _entry(document, blank, place, lost + 1)


def _entry(document: Document, sheet: RawPage, place: Place, number: int) -> InputPage | InputError:
    page = {
        "id": f"{place.key}/{sheet.key}" if sheet.key else f"{place.key}#{number}",
        "source": document.source or sheet.source,
        "text": sheet.text,
        "revision": document.revision,
        "volume": place.volume,
        "position": place.position + number - 1,
    }
    try:
        placed = {name: getattr(sheet, name) for name in _PLACED}
        return InputPage(Page.model_validate(page | sheet.fields), document.name, **placed)
    except ValidationError as error:
        return InputError(document.name, describe_invalid(error), number, "page")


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
