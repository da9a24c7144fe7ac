"""Parse HTML or XHTML as a stream of events like XML's, and lay its text out in lines."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import IO

from zhudag.ingest.document import InputError, decoded
from zhudag.ingest.xml_events import MAX_DEPTH, MAX_TAG_BYTES, TAG_TOO_LONG, TOO_DEEP, Event

_VOID = frozenset(["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"])
_SPACES = re.compile("[ \t\r\n\f]+")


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


class Lines:
    """Lays text out as a browser does: white space is one space within a line, and nothing at either end."""

    def __init__(self) -> None:
        self._gap: str | None = None  # what is to come before the next word; None until the first

    def add(self, data: str) -> str:
        """The text that this data adds."""
        pieces = []
        for number, word in enumerate(_SPACES.split(data)):
            if number and self._gap == "":
                self._gap = " "
            if word:
                pieces += [self._gap or "", word]
                self._gap = ""
        return "".join(pieces)

    def end_line(self) -> None:
        if self._gap is not None:
            self._gap = "\n"
