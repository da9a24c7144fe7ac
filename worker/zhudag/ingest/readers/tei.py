"""TEI: BDRC's paginated shape, and the older etexts with their milestones."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from zhudag.ingest.document import Document, InputError, RawPage, TextRun
from zhudag.ingest.readers.layout import LaidPage, Layout, with_markup
from zhudag.ingest.readers.markup_events import MarkupEvent, root_prefix, xml_events

_ASIDE = frozenset(["note", "desc", "figDesc", "del", "rdg"])  # not part of the running text
_SUPERSEDED = frozenset(["orig", "sic", "abbr"])  # within a choice
# An editor has looked at these, and chosen a reading or left the source's own on purpose.
_MARKED = frozenset(
    {"choice", "corr", "reg", "sic", "orig", "unclear", "supplied", "surplus", "damage"}
    | {"abbr", "am", "expan", "ex", "lem"}
)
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
    marked: bool = False
    readings: list[str] = field(default_factory=list)  # those of a choice so far


def read_tei(document: Document) -> Iterator[RawPage]:
    prefix, page = root_prefix(document.name, document.content), None
    for page, markup in with_markup(document, _pages(document), "tei", prefix):
        yield RawPage(page.text, "typed", page.fields(), size=len(markup.content), is_tei=True, markup=markup)
    if not page:
        raise InputError(document.name, "this TEI has no text in its text element. Check the export that wrote it")


def _pages(document: Document) -> Iterator[LaidPage]:
    pages, enclosing, has_breaks = Layout(), [_Open()], False
    for event in xml_events(document.name, document.content):
        here = enclosing[-1]
        if event.kind == "start":
            enclosing.append(here := _entered(here, event))
            if here.in_text and not here.hidden:
                has_breaks = has_breaks or _breaks_page(event)
                _start(pages, event, here, has_breaks)
        elif event.kind == "end":
            if enclosing.pop().element in _BLOCKS and here.in_text and not here.hidden:
                pages.end_line()
        elif event.kind == "text" and here.in_text and not here.hidden and here.element != "choice":
            pages.add(event.run("marked" if here.marked else None, editable=not here.marked), here.preserve)
        yield from pages.finished()
    yield from pages.finished(last=True)


def _entered(parent: _Open, event: MarkupEvent) -> _Open:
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
        parent.marked or event.element in _MARKED,
    )


def _breaks_page(event: MarkupEvent) -> bool:
    return event.element == "pb" or (event.element == "milestone" and event.attributes.get("unit") in ("page", "folio"))


def _start(pages: Layout, event: MarkupEvent, here: _Open, has_breaks: bool) -> None:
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
        if not code:
            pages.mark_gap(event.at)
        character = chr(int(code[1], 16)) if code else " "
        pages.add(TextRun(character, event.at, event.at, False), bool(code) or here.preserve)
    elif event.element in _BLOCKS:
        pages.end_line()
