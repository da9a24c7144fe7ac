"""Give each page the text around it, so that the corrector can read a sentence across a page break."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from zhudag.ingest.document import InputError, InputPage
from zhudag.sequences import windows
from zhudag_events import Page

CONTEXT_CHARACTERS = 200  # on each side

_REACH = 4  # pages on each side, where the nearest are short or blank


def with_context(items: Iterable[InputPage | InputError]) -> Iterator[InputPage | InputError]:
    """The context leaves out furniture and notes. Context that a page came with is kept."""
    texts = ((item, _running_text(item.page) if isinstance(item, InputPage) else "") for item in items)
    for earlier, (item, _), later in windows(texts, _REACH):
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
    pieces, done = [], 0
    for start, end in sorted((span.start, span.end) for span in page.spans if span.role in ("furniture", "note")):
        pieces.append(page.text[done:start])
        done = max(done, end)
    if not pieces:
        return page.text
    return "\n".join(line for line in "".join([*pieces, page.text[done:]]).splitlines() if line.strip())
