"""TEI: BDRC's paginated shape, and the older etexts with their milestones."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise

from zhudag.ingest.document import Document, InputError, Markup, Run, Sheet
from zhudag.ingest.tei_pages import Pages, TeiPage
from zhudag.ingest.xml_events import Event, xml_events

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


def read_tei(document: Document) -> Iterator[Sheet]:
    prefix = None
    for event in xml_events(document.name, document.content):  # a file that is not well-formed gives no page at all
        if prefix is None and event.kind == "start":
            prefix = event.value.removesuffix(event.element)
    done = 0
    for page, following in pairwise(chain(_pages(document), [None])):
        if page:
            end = max([done, *(run.end for run in page.runs)]) if following else document.size
            runs = [Run(text, start - done, stop - done, editable) for text, start, stop, editable in page.runs]
            markup = Markup(_bytes(document, done, end), runs, prefix or "")
            text = "".join(run.text for run in runs)
            yield Sheet(text, "typed", {"label": page.label}, size=end - done, is_tei=True, markup=markup)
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
            pages.add(Run(event.value, event.at, following.at, not here.decided and not in_cdata), here.preserve)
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
        pages.add(Run(chr(int(code[1], 16)) if code else " ", event.at, event.at, False), bool(code) or here.preserve)
    elif event.element == "p" and label:
        pages.number_paragraph(label)
    elif event.element in _BLOCKS:
        pages.end_block()
