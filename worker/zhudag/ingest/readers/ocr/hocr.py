"""hOCR, as Tesseract, the Internet Archive and Google Books write it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from zhudag.ingest.document import Document, InputError, RawPage
from zhudag.ingest.readers.layout import LaidPage, Layout, spans_of, with_markup
from zhudag.ingest.readers.markup_events import MarkupEvent, html_events
from zhudag.ingest.readers.ocr.positions import (
    Range,
    box_around,
    confidence_spans,
    line_boxes,
    number_or_none,
    points_in,
)
from zhudag_events import MAX_PAGE_CHARACTERS

_LINES = frozenset(["ocr_line", "ocrx_line", "ocr_caption", "ocr_header", "ocr_footer", "ocr_textfloat"])
_ALTERNATIVES = ("lstm_choices", "timestep", "choice_", "symbol_")  # how the ids of Tesseract's begin
_PROPERTY = re.compile(r"""\b(\w+)\s+(?:"([^"]*)"|'([^']*)'|([^;]*))""")


@dataclass
class _HocrPage(LaidPage):
    about: dict[str, Any] = field(default_factory=dict)  # fields of `Page`


class _HocrElement(NamedTuple):
    event: MarkupEvent
    classes: list[str]
    start: int  # in the page's text
    is_rejected: bool
    role: str | None


def read_hocr(document: Document) -> Iterator[RawPage]:
    page = None
    for page, markup in with_markup(document, _pages(document), "hocr"):
        yield RawPage(page.text, "ocr", page.about, may_be_page_file=True, size=len(markup.content), markup=markup)
    if not page:
        raise InputError(document.name, "this HTML is not hOCR, as it has no ocr_page. Save its text as .txt or EPUB")


def _pages(document: Document) -> Iterator[_HocrPage]:
    events = html_events(document.name, document.content)
    engine = None
    for event in events:
        if event.attributes.get("name") == "ocr-system":
            engine = event.attributes.get("content", "").strip() or None
        elif "ocr_page" in event.attributes.get("class", "").split():
            laid, elements = _read_page(document.name, event, events)
            about = _describe(laid.text, _properties(event), elements)
            yield _HocrPage(runs=laid.runs, about=about | {"engine": engine, "spans": spans_of(laid.runs)})


def _read_page(
    name: str, page: MarkupEvent, events: Iterator[MarkupEvent]
) -> tuple[LaidPage, list[tuple[_HocrElement, int]]]:
    """Read to the end of the page's element. Give its text, and its words and lines with where each ends."""
    layout, enclosing = Layout(), [_HocrElement(page, [], 0, False, None)]
    elements: list[tuple[_HocrElement, int]] = []
    for event in events:
        here = enclosing[-1]
        if event.kind == "text":
            is_indentation = "ocrx_word" in here.classes and "\n" in event.value and event.value.isspace()
            if not is_indentation and not here.is_rejected and layout.page.length <= MAX_PAGE_CHARACTERS:
                layout.add(event.run(here.role))  # past the limit, enough has been kept for the page to be refused
            continue
        if event.kind == "start":
            enclosing.append(here := _entered(here, event, layout.page.length))
        elif enclosing.pop().event is page:
            return layout.page, elements
        elif layout.page.length > here.start and ("ocrx_word" in here.classes or _LINES.intersection(here.classes)):
            elements.append((here, layout.page.length))
        if event.value == "br" or "ocr_par" in here.classes or _LINES.intersection(here.classes):
            layout.end_line()
    raise InputError(name, "it ends in the middle of a page. Check that the file is whole")


def _entered(parent: _HocrElement, event: MarkupEvent, start: int) -> _HocrElement:
    """Readings that the engine weighed and did not choose are no part of the text."""
    classes = event.attributes.get("class", "").split()
    is_rejected = (
        parent.is_rejected
        or event.value == "del"
        or ("ocrx_word" not in classes and event.attributes.get("id", "").startswith(_ALTERNATIVES))
    )
    return _HocrElement(event, classes, start, is_rejected, "furniture" if "ocr_pageno" in classes else parent.role)


def _describe(text: str, page: dict[str, str], elements: list[tuple[_HocrElement, int]]) -> dict[str, Any]:
    width, height = max(points_in(page.get("bbox", "")), default=(0, 0))
    confidences: list[tuple[Range, float | None]] = []
    boxes = []
    for element, end in elements:
        place = element.start + text[element.start].isspace(), end  # less the space or the line break before it
        properties = _properties(element.event)
        if "ocrx_word" in element.classes:
            percent = number_or_none(properties.get("x_wconf"))
            confidences.append((place, percent and percent / 100))
        elif "\n" not in text[slice(*place)]:
            boxes.append((place, box_around(points_in(properties.get("bbox", "")), width, height)))
    label = re.split(r"[/\\]", page.get("image", ""))[-1] or None
    return {"label": label, "confidences": confidence_spans(confidences), "boxes": line_boxes(text, boxes)}


def _properties(event: MarkupEvent) -> dict[str, str]:
    return {name: "".join(value).strip() for name, *value in _PROPERTY.findall(event.attributes.get("title", ""))}
