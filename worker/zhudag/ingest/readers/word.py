"""A Word file's text, with a line for each paragraph: first its body, then its footnotes and its endnotes."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass

from zhudag.ingest.document import Document, RawPage, TextRun
from zhudag.ingest.readers.layout import LaidPage, Layout, with_markup
from zhudag.ingest.readers.markup_events import MarkupEvent, root_prefix, xml_events
from zhudag.ingest.readers.text_quality import checked_book
from zhudag.ingest.readers.zipped import ZipMembers, member_at

# Deleted text, the readings above ruby text, and the second copy of a text box that is there for older programs.
_UNSEEN = frozenset(["del", "moveFrom", "rt", "Fallback", "pPr"])
_CHARACTERS = {"tab": "\t", "ptab": "\t", "noBreakHyphen": "\u2011"}
_IN_INSERTION = 3  # the depth of `ins/r/t`. Text that lies deeper, or that was moved, cannot take another change
_OFF = ("0", "false", "off")


@dataclass(slots=True)
class _WordElement:
    """An open element, and what holds within it."""

    name: str  # empty if it is in another namespace than Word's own
    start: int
    role: str | None
    unseen: bool = False
    tracked: int = 0  # how many elements deep it is in a change that no one has accepted or rejected yet
    style: bytes = b""


def read_word(document: Document) -> Iterator[RawPage]:
    return checked_book(document, _pages(document))


def _pages(document: Document) -> Iterator[RawPage]:
    members = ZipMembers(document, "a Word file")
    body = _related(members, "", "officeDocument") or "word/document.xml"
    notes = [name for kind in ("footnotes", "endnotes") if (name := _related(members, body, kind))]
    members.check_size([body, *notes])
    for name in body, *notes:
        with members.open(name) as part:
            prefix = root_prefix(part.name, part.content)
            pages = _laid_out(part, prefix, None if name == body else "note")
            for page, markup in with_markup(part, pages, "word", prefix):
                size = len(markup.content) * part.packed_size // part.size
                yield RawPage(page.text, "typed", page.fields(), size=size, markup=markup, encoding=part.encoding)


def _related(members: ZipMembers, source: str, kind: str) -> str | None:
    folder, name = posixpath.split(source)
    if (relationships := posixpath.join(folder, "_rels", f"{name}.rels")) in members.names:
        for found in members.listed(relationships, "Relationship"):
            if found.get("Type", "").endswith(f"/{kind}"):
                return member_at(source, found.get("Target", ""))
    return None


def _laid_out(part: Document, prefix: str, role: str | None) -> Iterator[LaidPage]:
    layout, enclosing = Layout(), [_WordElement("", 0, role)]
    for event in xml_events(part.name, part.content):
        here = enclosing[-1]
        if event.kind == "start":
            enclosing.append(entered := _entered(here, event, prefix))
            if not entered.unseen and (entered.name == "p" or here.name == "r"):
                _start(layout, entered.name, event, prefix)
            elif (here.name, entered.name) == ("rPr", "vanish") and event.attributes.get(f"{prefix}val") not in _OFF:
                here.role = "note"  # hidden text
        elif event.kind == "end":
            enclosing.pop()
            if here.name == "rPr" and (run := enclosing[-1]).name == "r":  # its properties hold for the rest of it
                run.style, run.role = part.bytes_at(here.start, event.end), here.role
            elif here.name == "p" and not here.unseen:
                layout.end_line()
        elif event.kind == "text" and here.name == "t" and not here.unseen:
            layout.append(event.run(here.role, editable=here.tracked in (0, _IN_INSERTION))._replace(style=here.style))
        yield from layout.finished()
    yield from layout.finished(last=True)


def _entered(parent: _WordElement, event: MarkupEvent, prefix: str) -> _WordElement:
    name = event.element if event.value == prefix + event.element or event.element == "Fallback" else ""
    is_separator = name in ("footnote", "endnote") and event.attributes.get(f"{prefix}type", "normal") != "normal"
    unseen = parent.unseen or name in _UNSEEN or is_separator
    tracked = parent.tracked + 1 if parent.tracked else {"ins": 1, "moveTo": _IN_INSERTION}.get(name, 0)
    return _WordElement(name, event.at, parent.role, unseen, tracked, b"" if name == "r" else parent.style)


def _start(layout: Layout, name: str, event: MarkupEvent, prefix: str) -> None:
    if name == "br" and event.attributes.get(f"{prefix}type") == "page":
        layout.break_page()
    elif name in ("p", "br", "cr"):
        layout.end_line()
        layout.append(None)
    elif character := _CHARACTERS.get(name) or (name == "sym" and _symbol(event.attributes.get(f"{prefix}char", ""))):
        layout.append(TextRun(character, event.at, event.at, False))


def _symbol(code: str) -> str:
    """A character from a symbol font, which is mostly in the private use area."""
    try:
        return bytes.fromhex(code.zfill(4)).decode("utf-16-be")
    except ValueError:
        return "\ufffd"
