"""Tells each page what the pages around it show: the worker sees one page, and a short one gives it little to go on."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from zhudag.ingest.document import InputError, InputPage
from zhudag.rules.out_of_range import ENOUGH, Cause, Census
from zhudag.sequences import windows

REACH = 10  # pages on each side; not the whole volume, as an anthology changes its language and a book its fonts
_SAMPLED = 1500  # characters of each page
_HARDLY_ANY = 0.005  # the share of signs under which a full page is plainly not like its neighbours


class _Counted(NamedTuple):
    item: InputPage | InputError
    volume: str | None  # pages without one go by their file
    census: Census
    shows: set[Cause]  # what it has any sign of


def with_volume_warnings(items: Iterable[InputPage | InputError]) -> Iterator[InputPage | InputError]:
    """Adds `old_tibetan`, `dzongkha` or `garbled` to the `warnings` of a page among such pages."""
    for before, middle, after in windows(map(_count, items), REACH):
        yield _warned(middle, [other for other in (*before, middle, *after) if other.volume == middle.volume])


def _count(item: InputPage | InputError) -> _Counted:
    if isinstance(item, InputError):
        return _Counted(item, None, Census(), set())
    census = Census.of(item.page.text[:_SAMPLED])
    causes: list[Cause] = (
        ["old_tibetan", "dzongkha"] if item.page.source == "ocr" else ["old_tibetan", "dzongkha", "garbled"]
    )
    shows = {cause for cause in causes if census.count(cause) > _HARDLY_ANY * census.syllables}
    return _Counted(item, item.page.volume or item.name, census, shows)


def _warned(middle: _Counted, around: Sequence[_Counted]) -> InputPage | InputError:
    """Most of the pages must show the cause, so that a few foreign pages do not hold back their neighbours."""
    item, written = middle.item, [other for other in around if other.census.syllables]
    shown = [cause for other in written for cause in other.shows]
    if isinstance(item, InputError) or len(written) < 2 or 2 * len(shown) <= len(written):
        return item
    cause = sum((other.census for other in written), Census()).cause()
    if cause is None or 2 * shown.count(cause) <= len(written) or cause in item.page.warnings:
        return item
    if middle.census.syllables >= ENOUGH and cause not in middle.shows:
        return item
    return replace(item, page=item.page.model_copy(update={"warnings": (*item.page.warnings, cause)}))
