"""Gather a TEI file's text into lines and pages, keeping where each piece came from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from zhudag.ingest import paging
from zhudag.ingest.document import Run

_WORDS_AND_SPACES = re.compile("[ \t\r\n]+|[^ \t\r\n]+")
_LINE_BREAK = Run("\n", 0, 0, False)


@dataclass
class TeiPage:
    label: str | None = None
    declared: bool = False  # by a page break, so that it counts even when empty
    runs: list[Run] = field(default_factory=list)
    length: int = 0


class Pages:
    """Where white space is preserved, the line feed before a line's or a page's tag belongs to the tag.

    Elsewhere, white space is one space within a line, and nothing at either end.
    """

    def __init__(self) -> None:
        self._page = TeiPage()
        self._finished: list[TeiPage] = []
        self._gap: Run | None = None  # white space that counts only if text follows on the page
        self._has_line = self._has_breaks = False

    def add(self, run: Run, preserve: bool) -> None:
        if not preserve:
            self._collapse(run)
        elif run.text == "\n":
            if self._gap:
                self._append(None)
            self._gap = _LINE_BREAK if self._has_line else None
        elif self._has_line or run.text.strip(" \t"):  # what comes before a page's first line is indentation
            self._append(run)

    def break_line(self, preserve: bool) -> None:
        self.end_block()
        if preserve:  # empty lines count too
            self._append(None)

    def end_block(self) -> None:
        self._gap = _LINE_BREAK if self._has_line else None

    def break_page(self, label: str | None) -> None:
        self._has_breaks = True
        self._turn(TeiPage(label, declared=True))

    def number_paragraph(self, label: str) -> None:
        """The older paginated etexts have no page breaks, but a numbered paragraph for each page."""
        if self._has_breaks:
            self.end_block()
        else:
            self._turn(TeiPage(label, declared=True))

    def finished(self, *, last: bool = False) -> Iterator[TeiPage]:
        if last:
            self._turn(TeiPage())
        yield from self._finished
        self._finished.clear()

    def _collapse(self, run: Run) -> None:
        start = run.start
        for piece in _WORDS_AND_SPACES.findall(run.text):
            end = run.end if piece == run.text else start + len(piece.encode())
            if piece[0] not in " \t\r\n":
                self._append(Run(piece, start, end, run.editable))
            elif self._has_line and not self._gap:
                self._gap = Run(" ", start, end, run.editable and piece == " ")
            start = end

    def _turn(self, page: TeiPage) -> None:
        if self._page.declared or self._page.runs:
            self._finished.append(self._page)
        self._page, self._gap, self._has_line = page, None, False

    def _append(self, run: Run | None) -> None:
        for piece in filter(None, (self._gap, run)):
            self._page.runs.append(piece)
            self._page.length += len(piece.text)
        self._gap, self._has_line = None, True
        while self._page.length > paging.PAGE_CHARACTERS:
            self._cut()

    def _cut(self) -> None:
        page = self._page
        cut = left = paging.cut_long_page("".join(run.text for run in page.runs))
        number = 0
        while len(page.runs[number].text) <= left:
            left -= len(page.runs[number].text)
            number += 1
        parts = _split(page.runs[number], left) if left else (page.runs[number],)
        self._finished.append(TeiPage(page.label, True, [*page.runs[:number], *parts[:-1]], cut))
        self._page = TeiPage(page.label, True, [parts[-1], *page.runs[number + 1 :]], page.length - cut)


def _split(run: Run, at: int) -> tuple[Run, Run]:
    middle = run.byte_at(at)
    return Run(run.text[:at], run.start, middle, run.editable), Run(run.text[at:], middle, run.end, run.editable)
