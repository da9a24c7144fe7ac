"""TEI: BDRC's paginated shape, and the older etexts with their milestones."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise

from zhudag.ingest.document import Document, InputError, Markup, RawPage, TextRun
from zhudag.ingest.readers.layout import LaidPage, Layout
from zhudag.ingest.readers.markup_events import Event, xml_events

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
            yield RawPage(page.text, "typed", {"label": page.label}, size=end - done, is_tei=True, markup=markup)
            done = end
    if not done:
        raise InputError(document.name, "this TEI has no text in its text element. Check the export that wrote it")


def _bytes(document: Document, start: int, end: int) -> bytes:
    parsed = document.content.tell()
    document.content.seek(start)
    found = document.content.read(end - start)
    document.content.seek(parsed)
    return found


def _pages(document: Document) -> Iterator[LaidPage]:
    pages, enclosing, in_cdata, has_breaks = Layout(), [_Open()], False, False
    for event, following in pairwise(xml_events(document.name, document.content)):
        here = enclosing[-1]
        if event.kind == "start":
            enclosing.append(here := _entered(here, event))
            if here.in_text and not here.hidden:
                has_breaks = has_breaks or _breaks_page(event)
                _start(pages, event, here, has_breaks)
        elif event.kind == "end":
            if enclosing.pop().element in _BLOCKS and here.in_text and not here.hidden:
                pages.end_line()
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


def _breaks_page(event: Event) -> bool:
    return event.element == "pb" or (event.element == "milestone" and event.attributes.get("unit") in ("page", "folio"))


def _start(pages: Layout, event: Event, here: _Open, has_breaks: bool) -> None:
    """The older paginated etexts have no page breaks, but a numbered paragraph for each page."""
    label = event.attributes.get("n")
    if _breaks_page(event) or (event.element == "p" and label and not has_breaks):
        pages.break_page(label)
    elif event.element == "lb" or (event.element == "milestone" and event.attributes.get("unit") == "line"):
        pages.end_line()
        if here.preserve:
            pages.append(None)
    elif event.element == "gap":
        code = _CODE_POINT.fullmatch(label or "")
        pages.add(
            TextRun(chr(int(code[1], 16)) if code else " ", event.at, event.at, False), bool(code) or here.preserve
        )
    elif event.element in _BLOCKS:
        pages.end_line()
