"""Lay the text of a marked-up file out in lines and pages, keeping where each piece came from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Any, TypeVar

from zhudag.ingest.document import Document, Markup, MarkupFormat, TextRun
from zhudag.ingest.readers import text as plain_text
from zhudag.text.alphabet import CONSONANTS, SIGNS

LINE_BREAK = TextRun("\n", 0, 0, False)

_WHITE_SPACE = " \t\r\n\f"
_WORDS_AND_SPACES = re.compile(f"[{_WHITE_SPACE}]+|[^{_WHITE_SPACE}]+(?: [^{_WHITE_SPACE}]+)*")
_LETTERS = re.compile(f"[{CONSONANTS}{SIGNS}]*")
_LONGEST_SYLLABLE = 30


@dataclass
class LaidPage:
    label: str | None = None
    break_before: str = "section"  # as in `Page`. After a page break, even an empty page counts
    runs: list[TextRun] = field(default_factory=list)
    length: int = 0

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)

    def fields(self) -> dict[str, Any]:
        return {"label": self.label, "break_before": self.break_before, "spans": spans_of(self.runs)}


Laid = TypeVar("Laid", bound=LaidPage)


class Layout:
    """As in a browser, white space is one space within a line, and nothing at either end.

    Where it is preserved instead, the line feed before a line's or a page's tag belongs to the tag.
    """

    def __init__(self) -> None:
        self.page = LaidPage()
        self._finished: list[LaidPage] = []
        self._gap: TextRun | None = None  # white space that counts only if text follows on the page
        self._has_line = False

    def add(self, run: TextRun, preserve: bool = False) -> None:
        if not preserve:
            self._collapse(run)
        elif run.text == "\n":
            if self._gap:
                self.append(None)
            self.end_line()
        elif self._has_line or run.text.strip(" \t"):  # what comes before a page's first line is indentation
            self.append(run)

    def append(self, run: TextRun | None) -> None:
        """Add a run just as it is. With none, begin a line, which counts even if it stays empty."""
        for piece in filter(None, (self._gap, run)):
            self.page.runs.append(piece)
            self.page.length += len(piece.text)
        self._gap, self._has_line = None, True

    def mark_gap(self, at: int) -> None:
        """Something is missing here."""
        self.page.runs.append(TextRun("", at, at, False, "marked"))

    def end_line(self) -> None:
        self._gap = LINE_BREAK if self._has_line else None

    def break_page(self, label: str | None = None) -> None:
        self._finished.append(self.page)
        self.page, self._gap, self._has_line = LaidPage(label, "page"), None, False

    def finished(self, *, last: bool = False) -> Iterator[LaidPage]:
        """The pages that are complete, with those that are too long cut into several."""
        if last:
            self.break_page()
        for page in self._finished:
            yield from _cut_from(page)
            if page.break_before == "page" or page.length:
                yield page
        self._finished.clear()
        yield from _cut_from(self.page)

    def _collapse(self, run: TextRun) -> None:
        start = run.start
        for piece in _WORDS_AND_SPACES.findall(run.text):
            end = run.end if piece == run.text else start + len(piece.encode())
            if piece[0] not in _WHITE_SPACE:
                self.append(run._replace(text=piece, start=start, end=end))
            elif self._has_line and not self._gap:
                self._gap = run._replace(text=" ", start=start, end=end, editable=run.editable and piece == " ")
            start = end


def _cut_from(page: LaidPage) -> Iterator[LaidPage]:
    """Take pages off the front of this one, until it is short enough."""
    while page.length > plain_text.PAGE_CHARACTERS:
        cut = left = plain_text.cut_long_page(page.text)
        number = 0
        while len((run := page.runs[number]).text) <= left:
            left -= len(run.text)
            number += 1
        head = [run._replace(text=run.text[:left], end=run.byte_at(left))] if left else []
        yield LaidPage(page.label, page.break_before, page.runs[:number] + head, cut)
        page.runs[: number + 1] = [run._replace(text=run.text[left:], start=run.byte_at(left))]
        page.length, page.break_before = page.length - cut, "none"


def spans_of(runs: Sequence[TextRun]) -> list[dict[str, Any]]:
    """The runs' roles as a page's spans. A gap, which has no text, marks the syllable that it breaks."""
    text = "".join(run.text for run in runs)
    spans: list[dict[str, Any]] = []
    at = 0
    for run in runs:
        start, end = at, at + len(run.text)
        at = end
        if not run.role:
            continue
        if not run.text:
            start -= len(_LETTERS.findall(text[max(start - _LONGEST_SYLLABLE, 0) : start][::-1])[0])
            end += text.startswith(" ", end)
            end += len(_LETTERS.findall(text, end, end + _LONGEST_SYLLABLE)[0])
        if spans and spans[-1]["role"] == run.role and spans[-1]["end"] >= start:
            spans[-1].update(start=min(spans[-1]["start"], start), end=max(spans[-1]["end"], end))
        else:
            spans.append({"start": start, "end": end, "role": run.role})
    return spans


def with_markup(
    document: Document, pages: Iterable[Laid], format: MarkupFormat, prefix: str = ""
) -> Iterator[tuple[Laid, Markup]]:
    """Share the file's bytes out among its pages. Each part ends with its page's text, and the last with the file."""
    start = 0
    for page, following in pairwise(chain(pages, [None])):
        if page:
            end = max([start, *(run.end for run in page.runs)]) if following else document.size
            runs = [run._replace(start=max(run.start - start, 0), end=max(run.end - start, 0)) for run in page.runs]
            yield page, Markup(document.bytes_at(start, end), runs, prefix, format, document.path, document.member)
            start = end
