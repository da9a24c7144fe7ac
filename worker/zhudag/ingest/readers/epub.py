"""An EPUB's text in reading order, with a line for each paragraph. Each chapter begins a page."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import unquote

from zhudag.ingest.document import Document, InputError, RawPage, TextRun
from zhudag.ingest.readers.layout import LINE_BREAK, LaidPage, Layout
from zhudag.ingest.readers.markup_events import MarkupEvent, html_events
from zhudag.ingest.readers.text import BYTE_ORDER_MARK
from zhudag.ingest.readers.text_quality import checked_book
from zhudag.ingest.readers.zipped import ZipMembers, member_at

_ENCRYPTION = "META-INF/encryption.xml"
_UNSEEN = frozenset(["head", "script", "style", "rt", "rp"])
_BLOCKS = re.compile(
    "p|div|br|hr|h[1-6]|li|[oud]l|d[dt]|t[dh]|table|pre|blockquote|(fig)?caption|section|article|aside|header|footer"
)
# What an element's `epub:type`, `role` or `class` may call it.
_LABELS = re.compile(
    r"(?:doc-)?(?:noteref|backlink|pagebreak)|(?:foot|end)note-?(?:ref|link|anchor)|page[-_]?n(?:o|um|umber)", re.I
)
_NOTES = re.compile(r"(?:doc-)?(?:foot|end|rear)notes?", re.I)
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_NOTE_MARK = re.compile(r"\s*[\[(༼]?(?:[\d⁰¹²³⁴-⁹]{0,4}(?:[,–] ?\d{1,4})*(?<=[\d⁰¹²³⁴-⁹])|[*†‡§]{1,3}|[a-z])[\])༽]?\s*")
_ENDS_IN_TIBETAN = re.compile(r"[\u0f00-\u0f1f\u0f34-\u0fff]\Z")  # but for its digits
_RAISED_DIGITS = re.compile("(?<=[ཀ-ྼ་༌།༔])[⁰¹²³⁴-⁹]{1,4}")  # a mark that is raised by its characters
_WORDS = re.compile(
    "(?:[ཀ-ྼ][་༌།].*?){3}|^[^\\d]*[ཀ-ྼ][་༌།][^\\d]*$", re.DOTALL
)  # but not a numbered mark, such as མཆན་༣
_LONGEST_MARK = 50  # runs
_MOST_HELD = 10_000  # runs of inline notes that wait for the end of their paragraph

# text: the running text. note: a note with paragraphs of its own. aside: a note within a line, or hidden text.
# unseen: no text at all.
_Kind = Literal["text", "note", "aside", "unseen"]


class _Enclosing(NamedTuple):
    kind: _Kind
    may_be_mark: bool = False  # it is raised, a link within the book, or a label
    is_label: bool = False  # the book calls it a note's mark or a page's number
    mark_at: int | None = None  # its place in bytes, if it may be a mark itself and is not merely within one


def read_epub(document: Document) -> Iterator[RawPage]:
    return checked_book(document, _pages(document))


def _pages(document: Document) -> Iterator[RawPage]:
    members = ZipMembers(document, "an EPUB")
    for name in _chapters(document, members):
        with members.open(name) as chapter:
            for number, page in enumerate(_laid_out(chapter)):
                yield RawPage(page.text, "epub", page.fields(), size=0 if number else chapter.packed_size)


def _chapters(document: Document, members: ZipMembers) -> list[str]:
    roots = members.listed("META-INF/container.xml", "rootfile")
    package = next((root.get("full-path", "") for root in roots), "a package")
    items = {
        item.get("id"): member_at(package, item.get("href", ""))
        for item in members.listed(package, "item")
        if not item.get("media-type", "").startswith("image/")
    }
    spine = dict.fromkeys(items.get(item.get("idref")) for item in members.listed(package, "itemref"))
    chapters = [name for name in spine if name]
    if _ENCRYPTION in members.names:  # which may be only for its fonts
        locked = {unquote(file.get("URI", "")) for file in members.listed(_ENCRYPTION, "CipherReference")}
        if not locked.isdisjoint(chapters):
            raise InputError(document.name, "its text is locked with DRM. Ask the publisher for a copy that is not")
    members.check_size(chapters)
    return chapters


def _laid_out(chapter: Document) -> Iterator[LaidPage]:
    """A note within a line would break a sentence or even a syllable, so it gets a line after its paragraph."""
    layout, enclosing = Layout(), [_Enclosing("text")]
    asides: list[TextRun] = []
    held: list[TextRun] = []  # the text of what may turn out to be a mark, once its element has ended
    for event in html_events(chapter.name, chapter.content):
        here = enclosing[-1]
        if event.kind == "text":
            event.value = _RAISED_DIGITS.sub("", event.value.removeprefix(BYTE_ORDER_MARK))
            if here.kind == "aside" and not (here.may_be_mark and _is_mark(event.value, here.is_label)):
                asides.append(event.run("note"))
            elif here.kind in ("text", "note"):
                held.append(event.run("note" if here.kind == "note" else None))
        elif event.kind == "start":
            enclosing.append(_entered(here, event))
        elif enclosing.pop().mark_at is not None:
            _drop_mark(held, here, layout.page)
        is_block = event.kind != "text" and _BLOCKS.fullmatch(event.element)
        if is_block or not enclosing[-1].may_be_mark or len(held) > _LONGEST_MARK:
            for run in held:
                layout.add(run)
            held.clear()
        if here.kind == "aside" and (is_block or enclosing[-1].kind != "aside"):
            asides.append(LINE_BREAK)
        elif (is_block and here.kind != "unseen") or len(asides) > _MOST_HELD:
            _end_paragraph(layout, asides)
        yield from layout.finished()
    for run in held:
        layout.add(run)
    _end_paragraph(layout, asides)
    yield from layout.finished(last=True)


def _entered(parent: _Enclosing, event: MarkupEvent) -> _Enclosing:
    attributes, kind = event.attributes, parent.kind
    names = " ".join(attributes.get(name, "") for name in ("epub:type", "role", "class")).split()
    is_block = _BLOCKS.fullmatch(event.element)
    is_label = not is_block and any(map(_LABELS.fullmatch, names))
    is_note = any(map(_NOTES.fullmatch, names)) or "hidden" in attributes or _HIDDEN.search(attributes.get("style", ""))
    if event.element == "body":  # which ends a head that was left open
        kind = "text"
    elif kind == "unseen" or event.element in _UNSEEN:
        kind = "unseen"
    elif is_note and not (is_label or parent.is_label):
        kind = "aside" if kind == "aside" or not is_block else "note"
    may_be_mark = is_label or event.element == "sup" or (event.element == "a" and "#" in attributes.get("href", ""))
    mark_at = event.at if may_be_mark else None
    return _Enclosing(kind, parent.may_be_mark or may_be_mark, parent.is_label or is_label, mark_at)


def _is_mark(text: str, is_label: bool) -> bool:
    """A link to a note may enclose the words that the note is about."""
    return bool(not _WORDS.search(text) if is_label else _NOTE_MARK.fullmatch(text))


def _drop_mark(held: list[TextRun], element: _Enclosing, page: LaidPage) -> None:
    """Older books do not say which of their links and raised numbers are the marks of notes."""
    first = bisect_left(held, element.mark_at or 0, key=lambda run: run.start)
    before = (held[:first] or page.runs)[-1:]
    follows_tibetan = any(
        run.start < (element.mark_at or 0) and _ENDS_IN_TIBETAN.match(run.text[-1:]) for run in before
    )
    if (element.is_label or follows_tibetan) and _is_mark("".join(run.text for run in held[first:]), element.is_label):
        del held[first:]


def _end_paragraph(layout: Layout, asides: list[TextRun]) -> None:
    for run in LINE_BREAK, *asides:
        if run is LINE_BREAK:
            layout.end_line()
        else:
            layout.add(run)
    layout.end_line()
    asides.clear()
