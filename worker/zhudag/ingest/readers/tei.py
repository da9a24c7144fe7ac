"""TEI: BDRC's paginated shape, and the older etexts with their milestones."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise

from zhudag.ingest.document import Document, InputError, Markup, RawPage, TextRun
from zhudag.ingest.readers import text as paging
from zhudag.ingest.readers.markup_events import Event, xml_events

_WORDS_AND_SPACES = re.compile("[ \t\r\n]+|[^ \t\r\n]+")
_LINE_BREAK = TextRun("\n", 0, 0, False)


@dataclass
class TeiPage:
    label: str | None = None
    declared: bool = False  # by a page break, so that it counts even when empty
    runs: list[TextRun] = field(default_factory=list)
    length: int = 0


class Pages:
    """Where white space is preserved, the line feed before a line's or a page's tag belongs to the tag.

    Elsewhere, white space is one space within a line, and nothing at either end.
    """

    def __init__(self) -> None:
        self._page = TeiPage()
        self._finished: list[TeiPage] = []
        self._gap: TextRun | None = None  # white space that counts only if text follows on the page
        self._has_line = self._has_breaks = False

    def add(self, run: TextRun, preserve: bool) -> None:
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

    def _collapse(self, run: TextRun) -> None:
        start = run.start
        for piece in _WORDS_AND_SPACES.findall(run.text):
            end = run.end if piece == run.text else start + len(piece.encode())
            if piece[0] not in " \t\r\n":
                self._append(TextRun(piece, start, end, run.editable))
            elif self._has_line and not self._gap:
                self._gap = TextRun(" ", start, end, run.editable and piece == " ")
            start = end

    def _turn(self, page: TeiPage) -> None:
        if self._page.declared or self._page.runs:
            self._finished.append(self._page)
        self._page, self._gap, self._has_line = page, None, False

    def _append(self, run: TextRun | None) -> None:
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


def _split(run: TextRun, at: int) -> tuple[TextRun, TextRun]:
    middle = run.byte_at(at)
    return TextRun(run.text[:at], run.start, middle, run.editable), TextRun(
        run.text[at:], middle, run.end, run.editable
    )


_ASIDE = frozenset(["note", "desc", "figDesc", "del", "rdg"])  # not part of the running text
_SUPERSEDED = frozenset(["orig", "sic", "abbr"])  # within a choice
_BLOCKS = frozenset(
    {"p", "ab", "div", "head", "l", "lg", "item", "cell", "figure", "fw", "trailer"}
    | {"opener", "closer", "byline", "dateline", "salute", "signed", "titlePart"}
)
_CODE_POINT = re.compile(r"U\+([0-9A-F]{4})")  # one that XML cannot hold, as `write_tei` leaves it


@dataclass
class _Open:
    """What holds within an element."""

    element: str = ""
    in_text: bool = False
    hidden: bool = False
    preserve: bool = False
    decided: bool = False  # someone has chosen this reading, so it is not edited again
    readings: list[str] = field(default_factory=list)  # those of a choice so far


def read_tei(document: Document) -> Iterator[RawPage]:
    prefix = None
    for event in xml_events(document.name, document.content):  # a file that is not well-formed gives no page at all
        if prefix is None and event.kind == "start":
            prefix = event.value.removesuffix(event.element)
    done = 0
    for page, following in pairwise(chain(_pages(document), [None])):
        if page:
            end = max([done, *(run.end for run in page.runs)]) if following else document.size
            runs = [TextRun(text, start - done, stop - done, editable) for text, start, stop, editable in page.runs]
            markup = Markup(_bytes(document, done, end), runs, prefix or "")
            text = "".join(run.text for run in runs)
            yield RawPage(text, "typed", {"label": page.label}, size=end - done, is_tei=True, markup=markup)
            done = end
    if not done:
        raise InputError(document.name, "this TEI has no text in its text element. Check the export that wrote it")


def _bytes(document: Document, start: int, end: int) -> bytes:
    parsed = document.content.tell()
    document.content.seek(start)
    found = document.content.read(end - start)
    document.content.seek(parsed)
    return found


def _pages(document: Document) -> Iterator[TeiPage]:
    pages, enclosing, in_cdata = Pages(), [_Open()], False
    for event, following in pairwise(xml_events(document.name, document.content)):
        here = enclosing[-1]
        if event.kind == "start":
            enclosing.append(here := _entered(here, event))
            if here.in_text and not here.hidden:
                _start(pages, event, here)
        elif event.kind == "end":
            if enclosing.pop().element in _BLOCKS and here.in_text and not here.hidden:
                pages.end_block()
        elif event.kind == "other":
            in_cdata = event.value == "<![CDATA["  # where there can be no markup for an edit
        elif here.in_text and not here.hidden and here.element != "choice":
            pages.add(TextRun(event.value, event.at, following.at, not here.decided and not in_cdata), here.preserve)
        yield from pages.finished()
    yield from pages.finished(last=True)


def _entered(parent: _Open, event: Event) -> _Open:
    hidden = parent.hidden or event.element in _ASIDE
    if parent.element == "choice":  # of several readings, the first that has not been superseded
        hidden = hidden or event.element in _SUPERSEDED or bool(parent.readings)
        parent.readings += [] if hidden else [event.element]
    space = event.attributes.get("xml:space")
    return _Open(
        event.element,
        parent.in_text or event.element == "text",
        hidden,
        space == "preserve" if space else parent.preserve,
        parent.decided or event.element in ("choice", "corr", "reg"),
    )


def _start(pages: Pages, event: Event, here: _Open) -> None:
    unit = event.attributes.get("unit") if event.element == "milestone" else None
    label = event.attributes.get("n")
    if event.element == "pb" or unit in ("page", "folio"):
        pages.break_page(label)
    elif event.element == "lb" or unit == "line":
        pages.break_line(here.preserve)
    elif event.element == "gap":
        code = _CODE_POINT.fullmatch(label or "")
        pages.add(
            TextRun(chr(int(code[1], 16)) if code else " ", event.at, event.at, False), bool(code) or here.preserve
        )
    elif event.element == "p" and label:
        pages.number_paragraph(label)
    elif event.element in _BLOCKS:
        pages.end_block()
