"""hOCR, as Tesseract, the Internet Archive and Google Books write it."""

import re
from collections.abc import Iterator

from zhudag.ingest.document import Document, InputError, RawPage, TextRun
from zhudag.ingest.readers.layout import Layout
from zhudag.ingest.readers.markup_events import Event, html_events
from zhudag.ingest.readers.ocr.confidences import confidence_spans, number_or_none
from zhudag_events import MAX_PAGE_CHARACTERS

_LINES = frozenset(["ocr_line", "ocrx_line", "ocr_caption", "ocr_header", "ocr_footer", "ocr_textfloat", "ocr_par"])
_IMAGE = re.compile(r"""\bimage\s+(?:"([^"]*)"|'([^']*)'|([^;]*))""")
_CONFIDENCE = re.compile(r"\bx_wconf\s+([^;\s]+)")


def read_hocr(document: Document) -> Iterator[RawPage]:
    events = html_events(document.name, document.content)
    engine, done = None, 0
    for event in events:
        if event.attributes.get("name") == "ocr-system":
            engine = event.attributes.get("content", "").strip() or None
        elif "ocr_page" in _classes(event):
            text, words = _read_page(document.name, events)
            image = _IMAGE.search(event.attributes.get("title", ""))
            label = re.split(r"[/\\]", image[image.lastindex or 0].strip())[-1] if image else None
            fields = {"engine": engine, "label": label or None, "confidences": confidence_spans(text, words)}
            size, done = document.content.tell() - done, document.content.tell()
            yield RawPage(text, "ocr", fields, may_be_loose=True, size=size)
    if not done:
        raise InputError(document.name, "this HTML is not hOCR, as it has no ocr_page. Save its text as .txt or EPUB")


def _read_page(name: str, events: Iterator[Event]) -> tuple[str, list[tuple[str, float | None]]]:
    """Read to the end of the page's element. Give its text, and its words with their confidences."""
    lines = Layout()
    words: list[tuple[str, float | None]] = []
    enclosing: list[tuple[Event, int]] = []  # each with the number of runs before it
    for event in events:
        if event.kind == "text":
            in_word = bool(enclosing) and "ocrx_word" in _classes(enclosing[-1][0])
            is_indentation = in_word and "\n" in event.value and event.value.isspace()  # between a word's letters
            if not is_indentation and lines.page.length <= MAX_PAGE_CHARACTERS:  # enough to be refused
                lines.add(TextRun(event.value, 0, 0, False))
            continue
        if event.kind == "start":
            enclosing.append((event, len(lines.page.runs)))
        elif not enclosing:
            return lines.page.text, words
        else:
            event, first = enclosing.pop()
            if "ocrx_word" in _classes(event) and (found := _CONFIDENCE.search(event.attributes.get("title", ""))):
                percent = number_or_none(found[1])
                words.append(("".join(run.text for run in lines.page.runs[first:]).strip(), percent and percent / 100))
        if event.value == "br" or not _LINES.isdisjoint(_classes(event)):
            lines.end_line()
    raise InputError(name, "it ends in the middle of a page. Check that the file is whole")


def _classes(event: Event) -> list[str]:
    return event.attributes.get("class", "").split()
