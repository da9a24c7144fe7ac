"""Parse XML and HTML as streams of events. No entity is declared, fetched or left out."""

from collections.abc import Iterator, Mapping
from html.parser import HTMLParser
from typing import IO, Literal, NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from zhudag.ingest.document import CHUNK_BYTES, NOT_UTF8, InputError, decoded

MAX_DEPTH = 256
MAX_TAG_BYTES = 8 << 20  # of one tag or comment
TOO_DEEP = f"its elements are nested over the limit of {MAX_DEPTH} deep. Check the program that wrote it"
TAG_TOO_LONG = f"a tag or a comment is over the limit of {MAX_TAG_BYTES >> 20} MiB. Check that it is closed"


class Event(NamedTuple):
    kind: Literal["start", "end", "text", "other"]
    value: str  # an element's name as written, or the text
    attributes: Mapping[str, str] = {}
    at: int = 0  # in bytes

    @property
    def element(self) -> str:
        return self.value.rpartition(":")[2]


def xml_events(name: str, content: IO[bytes]) -> Iterator[Event]:
    """From the file's start. A text event ends where the next event begins; an entity or a line break is one alone."""
    parser = expat.ParserCreate("utf-8")
    events: list[Event] = []
    depth = 0

    def refuse(cause: str) -> None:
        raise InputError(name, cause, parser.CurrentLineNumber)

    def tag(kind: Literal["start", "end"], element: str, attributes: Mapping[str, str]) -> None:
        nonlocal depth
        if (depth := depth + (1 if kind == "start" else -1)) > MAX_DEPTH:
            refuse(TOO_DEEP)
        events.append(Event(kind, element, attributes, parser.CurrentByteIndex))

    def check_encoding(_version: str, encoding: str | None, _standalone: int) -> None:
        if (encoding or "utf8").lower().replace("-", "") != "utf8":
            refuse(f"it declares the encoding {encoding}. Save it as UTF-8, and declare that")

    def refuse_entity(entity: str, *_: object) -> None:
        refuse(f"it has an entity of its own, &{entity};, and none is resolved. Write the entity's text in its place")

    parser.StartElementHandler = lambda element, attributes: tag("start", element, attributes)
    parser.EndElementHandler = lambda element: tag("end", element, {})
    parser.CharacterDataHandler = lambda text: events.append(Event("text", text, {}, parser.CurrentByteIndex))
    parser.DefaultHandlerExpand = lambda text: events.append(Event("other", text, {}, parser.CurrentByteIndex))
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
            cause = (
                f"this is not well-formed XML in UTF-8 ({expat.ErrorString(error.code)}, at column {error.offset + 1})"
            )
            raise InputError(name, f"{cause}. Mend it, or export it again", error.lineno) from None
        if (unparsed := 0 if events else unparsed + len(chunk)) > MAX_TAG_BYTES:
            refuse(TAG_TOO_LONG)
        yield from events
        events.clear()
        if not chunk:
            return
        chunk = content.read(CHUNK_BYTES)


def xml_tree(name: str, content: IO[bytes]) -> Element:
    """The whole of a small file, with its elements' prefixes left out."""
    builder = TreeBuilder()
    for event in xml_events(name, content):
        match event.kind:
            case "start":
                builder.start(event.element, dict(event.attributes))
            case "end":
                builder.end(event.element)
            case "text":
                builder.data(event.value)
    return builder.close()


_VOID = frozenset(["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"])


class _Parser(HTMLParser):
    """Ends every element that it starts, but for those still open at the end of the file."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.events: list[Event] = []
        self._open: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("p", "li") and self._open[-1:] == [tag]:
            self.handle_endtag(tag)
        if len(self._open) >= MAX_DEPTH:
            raise InputError(self.name, TOO_DEEP, self.getpos()[0])
        self._open.append(tag)
        self.events.append(Event("start", tag, {name: value or "" for name, value in attrs}))
        if tag in _VOID:
            self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        ended = None if tag in self._open else tag
        while ended != tag:
            self.events.append(Event("end", ended := self._open.pop()))

    def handle_data(self, data: str) -> None:
        self.events.append(Event("text", data))

    def unknown_decl(self, data: str) -> None:
        if data.startswith("CDATA["):
            self.handle_data(data.removeprefix("CDATA["))


def html_events(name: str, content: IO[bytes]) -> Iterator[Event]:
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
