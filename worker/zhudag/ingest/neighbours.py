"""What a page learns from the pages around it, since the worker sees only one at a time.

Their text lets the corrector read a sentence across a page break, and their language judges a page too short to tell.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, get_args

from zhudag.ingest.document import InputError, InputPage
from zhudag.rules.out_of_range import ENOUGH, Cause, Census
from zhudag.sequences import spliced, windows
from zhudag_events import Page

CONTEXT_CHARACTERS = 200  # on each side

_CONTEXT_REACH = 4  # pages on each side, where the nearest are short or blank

_WARNING_REACH = 10  # pages on each side; not the whole volume, as a book may change its language or its fonts
_SAMPLED = 1500  # characters of each page
_HARDLY_ANY = 0.005  # the share of signs under which a full page is plainly not like its neighbours


def with_context(items: Iterable[InputPage | InputError]) -> Iterator[InputPage | InputError]:
    """The context leaves out furniture and notes. Context that a page came with is kept."""
    texts = ((item, _running_text(item.page) if isinstance(item, InputPage) else "") for item in items)
    for earlier, (item, _), later in windows(texts, _CONTEXT_REACH):
        if isinstance(item, InputPage):
            before = "\n".join(_following(item.page, earlier[::-1], -1)[::-1])[-CONTEXT_CHARACTERS:]
            after = "\n".join(_following(item.page, later, 1))[:CONTEXT_CHARACTERS]
            if before or after:
                context = {"before": item.page.before or before, "after": item.page.after or after}
                item = replace(item, page=item.page.model_copy(update=context))
        yield item


def _following(page: Page, others: Iterable[tuple[InputPage | InputError, str]], step: int) -> list[str]:
    """The texts that follow on from the page in one direction, with none missing between, until there is enough."""
    texts: list[str] = []
    for distance, (other, text) in enumerate(others, 1):
        position = None if page.position is None else page.position + step * distance
        if isinstance(other, InputError) or page.volume is None or sum(map(len, texts)) >= CONTEXT_CHARACTERS:
            break
        if (other.page.volume, other.page.position) != (page.volume, position):
            break
        texts += [text] if text.strip() else []
    return texts


def _running_text(page: Page) -> str:
    if not (asides := sorted((span.start, span.end, "") for span in page.spans if span.is_aside)):
        return page.text
    return "\n".join(line for line in spliced(page.text, asides).splitlines() if line.strip())


class _Counted(NamedTuple):
    item: InputPage | InputError
    volume: str | None  # pages without one go by their file
    census: Census
    shows: set[Cause]  # what it has any sign of


def with_volume_warnings(items: Iterable[InputPage | InputError]) -> Iterator[InputPage | InputError]:
    """Adds `old_tibetan`, `dzongkha` or `garbled` to the `warnings` of a page among such pages."""
    for before, middle, after in windows(map(_count, items), _WARNING_REACH):
        yield _warned(middle, [other for other in (*before, middle, *after) if other.volume == middle.volume])


def _count(item: InputPage | InputError) -> _Counted:
    if isinstance(item, InputError):
        return _Counted(item, None, Census(), set())
    census = Census.of(item.page.text[:_SAMPLED])
    causes = [cause for cause in get_args(Cause) if cause != "garbled" or item.page.source != "ocr"]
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
