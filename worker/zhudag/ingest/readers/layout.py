"""Lay the text of a marked-up file out in lines and pages, keeping where each piece came from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from zhudag.ingest.document import TextRun
from zhudag.ingest.readers import text as plain_text

_WHITE_SPACE = " \t\r\n\f"
_WORDS_AND_SPACES = re.compile(f"[{_WHITE_SPACE}]+|[^{_WHITE_SPACE}]+(?: [^{_WHITE_SPACE}]+)*")
_LINE_BREAK = TextRun("\n", 0, 0, False)


@dataclass
class LaidPage:
    label: str | None = None
    declared: bool = False  # by a page break, so that it counts even when empty
    runs: list[TextRun] = field(default_factory=list)
    length: int = 0

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)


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

    def end_line(self) -> None:
        self._gap = _LINE_BREAK if self._has_line else None

    def break_page(self, label: str | None = None) -> None:
        self._finished.append(self.page)
        self.page, self._gap, self._has_line = LaidPage(label, declared=True), None, False

    def finished(self, *, last: bool = False) -> Iterator[LaidPage]:
        """The pages that are complete, with those that are too long cut into several."""
        if last:
            self.break_page()
        for page in self._finished:
            yield from _cut_from(page)
            if page.declared or page.runs:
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
        yield LaidPage(page.label, True, page.runs[:number] + head, cut)
        page.runs[: number + 1] = [run._replace(text=run.text[left:], start=run.byte_at(left))]
        page.length -= cut
