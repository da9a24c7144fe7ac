"""Plain text, kept exactly as it arrived. Form feeds part its pages."""

import codecs
from collections.abc import Iterator
from itertools import chain, pairwise

from zhudag.ingest.document import NOT_UTF8, Document, Entry, InputError
from zhudag.ingest.paging import FORM_FEED, paginate
from zhudag_events import Page, Source

BYTE_ORDER_MARK = "\ufeff"
CONTEXT_CHARACTERS = 200  # of each neighbouring page
DEFAULT_SOURCE: Source = "typed"  # a text of unknown origin may be nearly clean, and this profile expects that

_CHUNK_BYTES = 1 << 16


def read_plain_text(document: Document) -> Iterator[Entry]:
    """Yield every page, blank ones too, so that the numbers in their ids follow the print's."""
    for _ in _chunks(document):  # a file that cannot be read to its end gives no page at all
        pass
    chunks = _chunks(document)
    opening = next(chunks, "")
    prefix = BYTE_ORDER_MARK if opening.startswith(BYTE_ORDER_MARK) else ""
    pieces = paginate(chain([opening.removeprefix(prefix)], chunks))
    first = next(pieces, "")  # an empty file is one empty page, which replaces what the file held before
    before, line = "", 1
    for position, (piece, following) in enumerate(pairwise(chain([first], pieces, [""])), 1):
        text = piece.removesuffix(FORM_FEED)
        page = Page(
            id=f"{document.key}#{position}",
            source=document.source or DEFAULT_SOURCE,
            text=text,
            revision=document.revision,
            volume=document.key,
            position=position,
            before=before,
            after=following.removesuffix(FORM_FEED)[:CONTEXT_CHARACTERS],
        )
        yield Entry(page, document.name, line, len((prefix + piece).encode()), prefix=prefix, suffix=piece[len(text) :])
        before, line, prefix = text[-CONTEXT_CHARACTERS:], line + piece.count("\n"), ""


def _chunks(document: Document) -> Iterator[str]:
    document.content.seek(0)
    line = 1
    try:
        for chunk in codecs.iterdecode(iter(lambda: document.content.read(_CHUNK_BYTES), b""), "utf-8"):
            line += chunk.count("\n")
            yield chunk
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        raise InputError(document.name, f"{NOT_UTF8}; no page of this file was read", line) from None
