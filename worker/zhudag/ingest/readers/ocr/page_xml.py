"""PAGE-XML, as Transkribus and BDRC's desktop app write it: one page in a file."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element

from zhudag.ingest.document import Document, InputError, Markup, RawPage, TextRun
from zhudag.ingest.readers.layout import LINE_BREAK, spans_of
from zhudag.ingest.readers.markup_events import xml_tree
from zhudag.ingest.readers.ocr.positions import (
    Range,
    box_around,
    confidence_spans,
    line_boxes,
    located,
    number_or_none,
    points_in,
)

MAX_BYTES = 32 << 20

_SPACE = TextRun(" ", 0, 0, False)
_ORDER = re.compile(r"readingOrder\s*\{[^}]*?index:\s*(\d{1,9})")  # Transkribus's, in the attribute `custom`
_TYPE = re.compile(r"structure\s*\{[^}]*?type:\s*([\w-]+)")  # likewise
_ROLES = {
    **dict.fromkeys(["header", "footer", "page-number", "signature-mark", "catch-word"], "furniture"),
    **dict.fromkeys(["footnote", "footnote-continued", "endnote"], "note"),
}

_Runs = dict[Element, list[TextRun]]  # each element's own text


class _Line(NamedTuple):
    region: Element
    element: Element  # the region again, if its text stands for lines that have none
    runs: list[TextRun]
    place: Range


def read_page_xml(document: Document) -> Iterator[RawPage]:
    document.limit(MAX_BYTES, "PAGE-XML")
    texts: _Runs = {}
    if (page := xml_tree(document.name, document.content, texts).find("Page")) is None:
        raise InputError(document.name, "this PAGE-XML has no Page element. Export it again")
    lines = list(_lines(page, texts))
    runs = [run for line in lines for run in (LINE_BREAK, *line.runs)][1:]
    text = _joined(runs)
    width, height = number_or_none(page.get("imageWidth")), number_or_none(page.get("imageHeight"))
    boxes = ((line.place, box_around(_outline(line.element), width, height)) for line in lines)
    fields = {
        "label": page.get("imageFilename") or None,
        "confidences": confidence_spans(span for line in lines for span in _confidences(text, line, texts)),
        "boxes": line_boxes(text, boxes),
        "spans": spans_of(runs),
    }
    copies = _copies(text, lines, texts)
    markup = Markup(document.bytes_at(0, document.size), runs, "", "page-xml", document.path, document.member, copies)
    yield RawPage(text, "ocr", fields, may_be_page_file=True, size=document.size, markup=markup)


def _lines(page: Element, texts: _Runs) -> Iterator[_Line]:
    order = {region: number for number, region in enumerate(_reading_order(page.findall("ReadingOrder")))}
    start = 0
    for _, region in sorted(_regions(page, order, len(order)), key=lambda found: found[0]):
        lines = [(line, _line_runs(line, texts)) for line in _in_order(region.findall("TextLine"))]
        if not any(runs for _, runs in lines):
            whole = _reading(region, texts)
            lines = [(region, whole)] if whole and region.find("TextRegion") is None else []
        for element, runs in lines:
            role, end = _role(element) or _role(region), start + len(_joined(runs))
            yield _Line(region, element, [run._replace(role=role) for run in runs], (start, end))
            start = end + 1


def _reading_order(members: list[Element]) -> Iterator[str]:
    for member in _in_order(members):
        if region := member.get("regionRef"):
            yield region
        yield from _reading_order(list(member))


def _regions(parent: Element, order: dict[str, int], turn: int) -> Iterator[tuple[int, Element]]:
    """Those with text, and their turns. A table's cells take the table's turn, unless they have their own."""
    for child in _in_order([child for child in parent if child.tag.endswith(("Region", "TableCell"))]):
        own = order.get(child.get("id", ""), turn)
        if child.tag in ("TextRegion", "TableCell"):  # the second is Transkribus's
            yield own, child
        yield from _regions(child, order, own)


def _in_order(elements: list[Element]) -> list[Element]:
    """By their indices. One that has none follows the element before it in the file."""
    indices, index = {}, 0.0
    for element in elements:
        custom = _ORDER.search(element.get("custom", ""))
        own = number_or_none(element.get("index") or (custom[1] if custom else None))
        indices[element] = index = index if own is None else own
    return sorted(elements, key=indices.__getitem__)


def _line_runs(line: Element, texts: _Runs) -> list[TextRun]:
    words = filter(None, (_reading(word, texts) for word in _in_order(line.findall("Word"))))
    return _reading(line, texts) or [run for word in words for run in (_SPACE, *word)][1:]


def _main_reading(element: Element) -> Element:
    """Of several, that with the lowest index."""
    return next(iter(_in_order(element.findall("TextEquiv"))), Element("TextEquiv"))


def _reading(element: Element, texts: _Runs) -> list[TextRun]:
    main = _main_reading(element)
    return next((texts[form] for form in [*main.findall("Unicode"), *main.findall("PlainText")] if form in texts), [])


def _role(element: Element) -> str | None:
    custom = _TYPE.search(element.get("custom", ""))
    return _ROLES.get(custom[1] if custom else element.get("type", ""))


def _outline(element: Element) -> list[tuple[float, float]]:
    """The schemas before 2013 have an element for each point."""
    older = (f"{point.get('x')},{point.get('y')}" for point in element.findall("Coords/Point"))
    return points_in(" ".join([*(coords.get("points", "") for coords in element.findall("Coords")), *older]))


def _parts(text: str, line: _Line, texts: _Runs, path: str) -> Iterator[tuple[Range, Element]]:
    """The line's words or glyphs that are found in its text."""
    parts = _in_order(line.element.findall(path)) if path == "Word" else line.element.findall(path)
    places = located(text, (_joined(_reading(part, texts)) for part in parts), *line.place)
    return ((place, part) for place, part in zip(places, parts, strict=True) if place)


def _confidences(text: str, line: _Line, texts: _Runs) -> list[tuple[Range, float | None]]:
    """Those of its words if they have any, and else the line's."""
    words = [(place, word) for place, word in _parts(text, line, texts, "Word") if _main_reading(word).get("conf")]
    pieces = words or [(line.place, line.element)]
    return [(place, number_or_none(_main_reading(element).get("conf"))) for place, element in pieces]


def _copies(text: str, lines: list[_Line], texts: _Runs) -> list[list[TextRun]]:
    """Words, glyphs and regions repeat the lines' text. Where one differs from its line, it is left out."""
    levels = [_lines_in_regions(lines, texts)]
    for path in "Word", "Word/Glyph":
        lines_with_text = (line for line in lines if path != "Word" or _reading(line.element, texts))
        parts = (part for line in lines_with_text for part in _parts(text, line, texts, path))
        levels.append([(place, _reading(element, texts)) for place, element in parts])
    return [_filled(text, level) for level in levels if level]


def _lines_in_regions(lines: list[_Line], texts: _Runs) -> list[tuple[Range, list[TextRun]]]:
    found = []
    for region, own in groupby(lines, key=lambda line: line.region):
        repeated: defaultdict[str, deque[list[TextRun]]] = defaultdict(deque)
        for is_break, group in groupby(_reading(region, texts), key=lambda run: run.text in ("\n", "\r")):
            if not is_break:
                repeated[_joined(runs := list(group))].append(runs)
        for line in own:
            if line.element is not region and (same := repeated[_joined(line.runs)]):
                found.append((line.place, same.popleft()))
    return found


def _filled(text: str, pieces: Iterable[tuple[Range, list[TextRun]]]) -> list[TextRun]:
    """The pieces' runs, and between them the rest of the text, which has no bytes."""
    runs, done = [], 0
    for (start, end), own in pieces:
        runs += [TextRun(text[done:start], 0, 0, False), *own]
        done = end
    return [run for run in [*runs, TextRun(text[done:], 0, 0, False)] if run.text]


def _joined(runs: Iterable[TextRun]) -> str:
    return "".join(run.text for run in runs)
