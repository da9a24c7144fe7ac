"""Parse XML and HTML as streams of events. No entity is declared, fetched or left out."""

import re
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from html import unescape
from html.parser import HTMLParser
from typing import IO, Literal
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from zhudag.ingest.document import CHUNK_BYTES, NOT_UTF8, InputError, TextRun, decoded

MAX_DEPTH = 256
MAX_TAG_BYTES = 8 << 20  # of one tag or comment
TOO_DEEP = f"its elements are nested over the limit of {MAX_DEPTH} deep. Check the program that wrote it"
TAG_TOO_LONG = f"a tag or a comment is over the limit of {MAX_TAG_BYTES >> 20} MiB. Check that it is closed"


@dataclass(slots=True)
class MarkupEvent:
    kind: Literal["start", "end", "text", "other"]
    value: str  # an element's name as written, or the text
    attributes: Mapping[str, str]
    at: int  # in bytes
    end: int = 0  # in HTML, only of text. A text's bytes are the text itself, one entity or one line break
    in_cdata: bool = False  # where there can be no markup for an edit

    @property
    def element(self) -> str:
        return self.value.rpartition(":")[2]

    def run(self, role: str | None = None, *, editable: bool = True) -> TextRun:
        return TextRun(self.value, self.at, self.end, editable and not self.in_cdata, role)


def xml_events(name: str, content: IO[bytes]) -> Iterator[MarkupEvent]:
    """From the file's start."""
    parser = expat.ParserCreate("utf-8")
    events: list[MarkupEvent] = []
    depth, in_cdata = 0, False

    def add(kind: Literal["start", "end", "text", "other"], value: str, attributes: Mapping[str, str]) -> None:
        if events:
            events[-1].end = parser.CurrentByteIndex
        events.append(MarkupEvent(kind, value, attributes, parser.CurrentByteIndex, 0, in_cdata))

    def other(text: str) -> None:
        nonlocal in_cdata
        in_cdata = text == "<![CDATA["
        add("other", text, {})

    def refuse(cause: str) -> None:
        raise InputError(name, cause, parser.CurrentLineNumber)

    def tag(kind: Literal["start", "end"], element: str, attributes: Mapping[str, str]) -> None:
        nonlocal depth
        if (depth := depth + (1 if kind == "start" else -1)) > MAX_DEPTH:
            refuse(TOO_DEEP)
        add(kind, element, attributes)

    def check_encoding(_version: str, encoding: str | None, _standalone: int) -> None:
        if (encoding or "utf8").lower().replace("-", "") not in ("utf8", "utf16", "utf16le", "utf16be"):
            refuse(f"it declares the encoding {encoding}. Save it as UTF-8, and declare that")

    def refuse_entity(entity: str, *_: object) -> None:
        refuse(f"it has an entity of its own, &{entity};, and none is resolved. Write the entity's text in its place")

    parser.StartElementHandler = lambda element, attributes: tag("start", element, attributes)
    parser.EndElementHandler = lambda element: tag("end", element, {})
    parser.CharacterDataHandler = lambda text: add("text", text, {})
    parser.DefaultHandlerExpand = other
    parser.XmlDeclHandler = check_encoding
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity

    content.seek(0)
    if b"\0" in (chunk := content.read(CHUNK_BYTES))[:4]:  # the parser would read UTF-16, whatever it is told
        raise InputError(name, NOT_UTF8)
    unparsed = 0
    while True:
        try:
            parser.Parse(chunk, not chunk)
        except expat.ExpatError as error:
            fault = f"{expat.ErrorString(error.code)}, at column {error.offset + 1}"
            cause = f"this is not well-formed XML in UTF-8 ({fault}). Mend it, or export it again"
            raise InputError(name, cause, error.lineno) from None
        if (unparsed := 0 if len(events) > 1 else unparsed + len(chunk)) > MAX_TAG_BYTES:
            refuse(TAG_TOO_LONG)
        if not chunk:
            yield from events
            return
        yield from events[:-1]  # the last one's end is not yet known
        del events[:-1]
        chunk = content.read(CHUNK_BYTES)


def root_prefix(name: str, content: IO[bytes]) -> str:
    """The root element's, such as `tei:`. It parses all, so that a file that is not well-formed gives no page."""
    starts = (event for event in xml_events(name, content) if event.kind == "start")
    root = next(starts)
    deque(starts, maxlen=0)
    return root.value.removesuffix(root.element)


def xml_tree(name: str, content: IO[bytes], runs: dict[Element, list[TextRun]] | None = None) -> Element:
    """The whole of a small file, with its elements' prefixes left out. Each element's own text is added to `runs`."""
    builder, enclosing = TreeBuilder(), []
    for event in xml_events(name, content):
        match event.kind:
            case "start":
                enclosing.append(builder.start(event.element, dict(event.attributes)))
            case "end":
                builder.end(enclosing.pop().tag)
            case "text":
                builder.data(event.value)
                if runs is not None:
                    runs.setdefault(enclosing[-1], []).append(event.run())
    return builder.close()


_VOID = frozenset(["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"])
_ENTITY_OR_TEXT = re.compile(r"&#?[A-Za-z0-9]{0,32};?|[^&]+")


class _Parser(HTMLParser):
    """Ends every element that it starts, but for those still open at the end of the file."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.events: list[MarkupEvent] = []
        self._open: list[str] = []
        self._at = 0  # in bytes
        self._is_text = False

    def updatepos(self, i: int, j: int) -> int:
        """The parser calls this with each piece that it has handled, just as the piece was written."""
        written = self.rawdata[i:j]
        for piece in _ENTITY_OR_TEXT.findall(written) if self._is_text else [written]:
            start, self._at = self._at, self._at + len(piece.encode())
            if self._is_text:
                self.events.append(MarkupEvent("text", unescape(piece), {}, start, self._at))
        self._is_text = False
        return super().updatepos(i, j)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("p", "li") and self._open[-1:] == [tag]:
            self.handle_endtag(tag)
        if len(self._open) >= MAX_DEPTH:
            raise InputError(self.name, TOO_DEEP, self.getpos()[0])
        self._open.append(tag)
        self.events.append(MarkupEvent("start", tag, {name: value or "" for name, value in attrs}, self._at))
        if tag in _VOID:
            self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        ended = None if tag in self._open else tag
        while ended != tag:
            self.events.append(MarkupEvent("end", ended := self._open.pop(), {}, self._at))

    def handle_data(self, data: str) -> None:
        self._is_text = True

    def unknown_decl(self, data: str) -> None:
        if data.startswith("CDATA["):
            self.events.append(MarkupEvent("text", data.removeprefix("CDATA["), {}, self._at, self._at, in_cdata=True))


def html_events(name: str, content: IO[bytes]) -> Iterator[MarkupEvent]:
    parser = _Parser(name)
    try:
        for chunk in decoded(name, content):
            parser.feed(chunk)
            if len(parser.rawdata) > MAX_TAG_BYTES:
                raise InputError(name, TAG_TOO_LONG, parser.getpos()[0])
            yield from parser.events
            parser.events.clear()
        parser.close()
    except AssertionError as error:  # how the parser refuses a bad declaration
        raise InputError(name, f"this is not valid HTML ({error}). Export it again", parser.getpos()[0]) from None
    yield from parser.events
