"""Plain text, kept exactly as it arrived. Form feeds part its pages."""

from collections.abc import Iterator
from itertools import chain

from zhudag.ingest.document import Document, Sheet, decoded
from zhudag.ingest.paging import FORM_FEED, paginate
from zhudag_events import Source

BYTE_ORDER_MARK = "\ufeff"
DEFAULT_SOURCE: Source = "typed"  # a text of unknown origin may be nearly clean, and this profile expects that


def read_plain_text(document: Document) -> Iterator[Sheet]:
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
        yield Sheet(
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
