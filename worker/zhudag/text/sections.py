"""Pages in pieces of bounded size, each with some of the text around it, so that memory does not grow with a page."""

from dataclasses import dataclass

from zhudag.text.alphabet import SHAD, TSHEG
from zhudag_events import Page

LONGEST = 12_000  # characters; an ordinary page is one section
CONTEXT = 200


@dataclass(frozen=True)
class Section:
    text: str
    start: int  # `text[start:end]` is this section's to edit; the rest is context
    end: int
    shift: int  # from an offset in `text` to one in the page


def sections(page: Page) -> list[Section]:
    before, after = page.before[-CONTEXT:] + "\n", "\n" + page.after[:CONTEXT]
    whole, stop = before + page.text + after, len(before) + len(page.text)
    found, start = [], len(before)
    while start < stop:
        end = _cut(whole, start) if stop - start > LONGEST else stop
        first = max(start - CONTEXT - 1, 0)
        found.append(Section(whole[first : end + CONTEXT + 1], start - first, end - first, first - len(before)))
        start = end
    return found


def _cut(text: str, start: int) -> int:
    for mark in (SHAD, TSHEG):
        if (at := text.rfind(mark, start + LONGEST // 2, start + LONGEST)) >= 0:
            return at + 1
    return start + LONGEST
