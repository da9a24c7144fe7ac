"""Plain text, kept exactly as it arrived, and the cutting of running text into pages."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise

from zhudag.ingest.document import Document, InputError, RawPage, decoded
from zhudag_events import MAX_PAGE_CHARACTERS, Source

BYTE_ORDER_MARK = "\ufeff"
DEFAULT_SOURCE: Source = "typed"  # a text of unknown origin may be nearly clean, and this profile expects that
FORM_FEED = "\f"
PAGE_CHARACTERS = 10_000  # more than a dense printed page holds, so that real pages stay whole

_PAGE_NUMBER = re.compile(r"(?<![^\r\n])--- Page (\d{1,9}) ---[ \t]*(?:\r\n?|\n|\Z)")
# Footnotes; then addresses, tags, and lines that have only markup.
_MARKDOWN = re.compile(
    r"(?P<note>(?<![^\r\n])\[\^[^\]\s]{1,50}\]:[^\r\n]*|\[\^[^\]\s]{1,50}\])"
    r"|(?P<marked>\]\([^()\r\n]{1,2000}\)|<[/!]?[A-Za-z-][^<>\r\n]{0,2000}>|https?://\S+"
    r"|(?<![^\r\n])[ \t]*+(?:```[^\r\n]*|\[[^\]\r\n]{1,200}\]: [!-~]+|[-=*_~>|:+$#][-=*_~>|:+$# \t]*+)(?![^\r\n]))"
)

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


def read_plain_text(document: Document) -> Iterator[RawPage]:
    """Yield every page, blank ones too, so that the numbers in their ids follow the print's."""
    # This reads it all first, so a file that cannot be read to its end gives no page at all.
    has_breaks = bool(sum(FORM_FEED in chunk for chunk in decoded(document.name, document.content)))
    chunks = decoded(document.name, document.content)
    opening = next(chunks, "")
    prefix = BYTE_ORDER_MARK if opening.startswith(BYTE_ORDER_MARK) else ""
    chunks = chain([opening := opening.removeprefix(prefix)], chunks)
    pages = _numbered_pages(document, chunks) if _PAGE_NUMBER.match(opening) else _pages(chunks, has_breaks)
    line = 1
    for number, page in enumerate(pages):
        piece = (prefix := prefix + page.prefix) + page.text + page.suffix
        yield replace(page, size=len(piece.encode()), line=line, continues=number > 0, prefix=prefix, is_plain=True)
        line, prefix = line + piece.count("\n"), ""


def _pages(chunks: Iterable[str], has_breaks: bool) -> Iterator[RawPage]:
    """Pages that end in form feeds. An empty file is one empty page."""
    pieces = paginate(chunks)
    break_before = "page" if has_breaks else "section"
    for piece in chain([next(pieces, "")], pieces):
        text = piece.removesuffix(FORM_FEED)
        fields = {"break_before": break_before}
        yield RawPage(text, DEFAULT_SOURCE, fields, may_be_page_file=True, size=0, suffix=piece[len(text) :])
        break_before = "none" if text == piece else "page"


def _numbered_pages(document: Document, chunks: Iterable[str]) -> Iterator[RawPage]:
    """Pages that each begin with a line such as `--- Page 3 ---`, as BDRC's desktop app writes them."""

    def page(piece: str) -> RawPage:
        heading = _PAGE_NUMBER.match(piece)
        assert heading
        text = piece[heading.end() :].removesuffix("\n").removesuffix("\r")
        fields = {"label": heading[1], "engine": "tibetan-ocr-app"}
        return RawPage(text, "ocr", fields, size=0, prefix=heading[0], suffix=piece[heading.end() + len(text) :])

    pending = ""
    for chunk in chain(chunks, [""]):
        pending += chunk
        whole_lines = max(map(pending.rfind, "\r\n")) + 1 if chunk else len(pending)
        starts = [0, *(found.start() for found in _PAGE_NUMBER.finditer(pending, 1, whole_lines))]
        yield from (page(pending[start:end]) for start, end in pairwise(starts))
        if len(pending := pending[starts[-1] :]) > 2 * MAX_PAGE_CHARACTERS:
            limit = f"the limit of {MAX_PAGE_CHARACTERS:,} characters"
            raise InputError(document.name, f"a page is over {limit}. Add the `--- Page N ---` lines that it lacks")
    yield page(pending)


def read_markdown(document: Document) -> Iterator[RawPage]:
    """As plain text, so that it comes back as it was. Its footnotes are notes, and no edit may break its markup."""
    for page in read_plain_text(document):
        spans = [
            {"start": found.start(), "end": found.end(), "role": found.lastgroup}
            for found in _MARKDOWN.finditer(page.text)
        ]
        yield replace(page, fields=page.fields | {"spans": spans})
