"""PAGE-XML, as Transkribus and BDRC's desktop app write it: one page in a file."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from zhudag.ingest.document import Document, InputError, RawPage
from zhudag.ingest.readers.markup_events import xml_tree
from zhudag.ingest.readers.ocr.confidences import confidence_spans, number_or_none

MAX_BYTES = 32 << 20

_Reading = tuple[str, float | None]  # a text, and the engine's confidence in it


def read_page_xml(document: Document) -> Iterator[RawPage]:
    document.limit(MAX_BYTES, "PAGE-XML")
    if (page := xml_tree(document.name, document.content).find("Page")) is None:
        raise InputError(document.name, "this PAGE-XML has no Page element. Export it again")
    order = {region: number for number, region in enumerate(_reading_order(page.findall("ReadingOrder")))}
    regions = sorted(_regions(page, order, len(order)), key=lambda found: found[0])
    lines = [line for _, region in regions for line in _lines(region)]
    text = "\n".join(text for text, _ in lines)
    spans = confidence_spans(text, (word for _, words in lines for word in words))
    fields = {"label": page.get("imageFilename") or None, "confidences": spans}
    yield RawPage(text, "ocr", fields, may_be_loose=True, size=document.size)


def _reading_order(members: list[Element]) -> Iterator[str]:
    for member in sorted(members, key=_index):
        if region := member.get("regionRef"):
            yield region
        yield from _reading_order(list(member))


def _regions(parent: Element, order: dict[str, int], turn: int) -> Iterator[tuple[int, Element]]:
    """Those with text, and their turns. A table's cells take the table's turn, unless they have their own."""
    for child in parent:
        own = order.get(child.get("id", ""), turn)
        if child.tag in ("TextRegion", "TableCell"):  # the second is Transkribus's
            yield own, child
        yield from _regions(child, order, own)


def _lines(region: Element) -> list[tuple[str, list[_Reading]]]:
    """Each line's text, and its pieces that have confidences. A region repeats its lines' text, or stands for them."""
    lines = []
    for line in sorted(region.findall("TextLine"), key=_index):
        whole, words = _reading(line), [_reading(word) for word in line.findall("Word")]
        by_word = any(confidence is not None for _, confidence in words)
        lines.append((whole[0] or " ".join(word for word, _ in words), words if by_word else [whole]))
    if any(text for text, _ in lines):
        return lines
    whole = _reading(region)
    return [(whole[0], [whole])] if whole[0] and region.find("TextRegion") is None else []


def _reading(element: Element) -> _Reading:
    """Of several readings, that with the lowest index is the main one."""
    best = min(element.findall("TextEquiv"), key=_index, default=Element("TextEquiv"))
    return best.findtext("Unicode") or best.findtext("PlainText") or "", number_or_none(best.get("conf"))


def _index(element: Element) -> float:
    return number_or_none(element.get("index")) or 0
