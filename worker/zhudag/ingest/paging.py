"""Cut running text into pages without losing a character."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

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
