"""Plain text, kept exactly as it arrived, and the cutting of running text into pages."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain

from zhudag.ingest.document import Document, RawPage, decoded
from zhudag_events import Source

FORM_FEED = "\f"
PAGE_CHARACTERS = 10_000  # more than a dense printed page holds, so that real pages stay whole

# Each matches up to the last place of its kind; the best kind comes first.
_CUTS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r".*[།-༒༔]\s*+(?=[^།-༒༔])",  # after a whole run of shads and spaces
        r".*\n(?=.)",
        r".*[་༌\s](?=[^་༌\s])",
    )
]


def paginate(chunks: Iterable[str]) -> Iterator[str]:
    """Yield pieces that join to the text. A piece ends with a form feed, or else at a shad if it would be too long.

    The pieces do not depend on how the text was divided into chunks.
    """
    pending = ""
    for chunk in chunks:
        pending += chunk
        start = 0
        while end := _end_of_page(pending, start):
            yield pending[start:end]
            start = end
        pending = pending[start:]
    if pending:
        yield pending


def _end_of_page(text: str, start: int) -> int:
    """0 if more text must be seen first."""
    limit = start + PAGE_CHARACTERS
    if (end := text.find(FORM_FEED, start, limit + 1) + 1) or len(text) <= limit:
        return end
    return cut_long_page(text, start)


def cut_long_page(text: str, start: int = 0) -> int:
    """Where a page ends that begins at `start` and has more than `PAGE_CHARACTERS` to go."""
    earliest, limit = start + PAGE_CHARACTERS // 2, start + PAGE_CHARACTERS
    for cut in _CUTS:
        if match := cut.match(text, earliest, limit + 1):
            return match.end()
    return next((end for end in range(limit, earliest, -1) if unicodedata.category(text[end])[0] != "M"), limit)


BYTE_ORDER_MARK = "\ufeff"
DEFAULT_SOURCE: Source = "typed"  # a text of unknown origin may be nearly clean, and this profile expects that


def read_plain_text(document: Document) -> Iterator[RawPage]:
    """Yield every page, blank ones too, so that the numbers in their ids follow the print's."""
    for _ in decoded(document.name, document.content):  # a file that cannot be read to its end gives no page at all
        pass
    chunks = decoded(document.name, document.content)
    opening = next(chunks, "")
    prefix = BYTE_ORDER_MARK if opening.startswith(BYTE_ORDER_MARK) else ""
    pieces = paginate(chain([opening.removeprefix(prefix)], chunks))
    first = next(pieces, "")  # an empty file is one empty page, which replaces what the file held before
    line = 1
    for number, piece in enumerate(chain([first], pieces)):
        text = piece.removesuffix(FORM_FEED)
        yield RawPage(
            text,
            DEFAULT_SOURCE,
            may_be_loose=True,
            size=len((prefix + piece).encode()),
            line=line,
            continues=number > 0,
            prefix=prefix,
            suffix=piece[len(text) :],
        )
        line, prefix = line + piece.count("\n"), ""
