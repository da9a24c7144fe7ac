"""Pages in pieces of bounded size, each with some of the text around it, so that memory does not grow with a page."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from zhudag.sequences import spliced
from zhudag.text.alphabet import SHAD, TSHEG
from zhudag_events import Edit, Page

LONGEST = 12_000  # characters; an ordinary page is one section
CONTEXT = 200
BLANK = "\u2060"  # a view ignores it


@dataclass(frozen=True)
class Section:
    text: str
    start: int  # `text[start:end]` is this section's to edit; the rest is context
    end: int
    shift: int  # from an offset in `text` to one in the page


def sections(page: Page, fixes: Iterable[Edit] = ()) -> list[Section]:
    """The page as the model reads it: with the rules' fixes made, and on across its furniture and its notes.

    Offsets hold, as what is left out becomes `BLANK`. A note with Tibetan in it follows, in sections of its own.
    """
    changes = [(edit.start, edit.end, edit.replacement) for edit in fixes if edit.replacement is not None]
    changes += [(span.start, span.end, "") for span in page.spans if span.role == "furniture"]
    text, notes = with_changes(page.text, changes), [(s.start, s.end, "") for s in page.spans if s.role == "note"]
    found = _sections(page.before[-CONTEXT:], with_changes(text, notes), page.after[:CONTEXT], 0)
    for start, end, _ in _apart(notes):
        found += _sections("", text[start:end], "", start) if TSHEG in text[start:end] else []
    return found


def with_changes(text: str, changes: Iterable[tuple[int, int, str]]) -> str:
    """Each change is a start, an end and a replacement. Offsets hold, as a shorter one is padded with `BLANK`."""
    return spliced(text, ((start, end, new.ljust(end - start, BLANK)) for start, end, new in _apart(changes)))


def _apart(changes: Iterable[tuple[int, int, str]]) -> Iterator[tuple[int, int, str]]:
    """In order. Of those that overlap, the one that starts first, and then the longest."""
    done = 0
    for change in sorted(changes, key=lambda change: (change[0], -change[1])):
        if change[0] >= done:
            done = change[1]
            yield change


def _sections(before: str, text: str, after: str, offset: int) -> list[Section]:
    whole, start = f"{before}\n{text}\n{after}", len(before) + 1
    found, stop, shift = [], start + len(text), offset - start
    while start < stop:
        end = _cut(whole, start) if stop - start > LONGEST else stop
        first = max(start - CONTEXT - 1, 0)
        found.append(Section(whole[first : end + CONTEXT + 1], start - first, end - first, first + shift))
        start = end
    return found


def _cut(text: str, start: int) -> int:
    for mark in (SHAD, TSHEG):
        if (at := text.rfind(mark, start + LONGEST // 2, start + LONGEST)) >= 0:
            return at + 1
    return start + LONGEST
