"""What passes between the readers and the rest: a document goes in, pages and errors come out."""

import codecs
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

from zhudag.errors import ZhudagError
from zhudag_events import Page, Source

STANDARD_INPUT = Path("-")
NOT_UTF8 = "this is not UTF-8 text, nor UTF-16 with a byte order mark. Save it as UTF-8, or convert it with iconv"
NO_PAGES = "there are no pages in it. Check the export that wrote it"
CHUNK_BYTES = 1 << 16

MarkupFormat = Literal["tei", "word", "page-xml", "hocr"]


class InputError(ZhudagError):
    """A file, or some of its lines or rows, gave no page."""

    def __init__(self, name: str, cause: str, line: int | None = None, unit: str = "line") -> None:
        super().__init__(name, cause, line, unit)
        self.name, self.cause, self.line, self.last_line, self.unit = name, cause, line, line, unit

    def __str__(self) -> str:
        if self.line is None:
            return f"{self.name}: {self.cause}."
        span = f" {self.line}" if self.line == self.last_line else f"s {self.line}-{self.last_line}"
        return f"{self.name}, {self.unit}{span}: {self.cause}."


@dataclass(frozen=True)
class Document:
    """An open input."""

    name: str  # as the user would name it, for messages
    path: Path | None  # a pipe has none
    suffix: str  # in lower case, and without that of its compression
    content: IO[bytes]  # unpacked and seekable; text is in UTF-8, with any byte order mark that it had
    size: int  # of `content`
    packed_size: int
    revision: int
    source: Source | None  # the user's choice, which overrides what the format or the file says
    encoding: str = "utf-8"  # that its text was saved in
    member: str | None = None  # its name within the zip file at `path`

    def bytes_at(self, start: int, end: int) -> bytes:
        """Read without disturbing a parser that is on its way through the content."""
        parsed = self.content.tell()
        self.content.seek(start)
        found = self.content.read(end - start)
        self.content.seek(parsed)
        return found

    def limit(self, size: int, kind: str) -> None:
        """For a format that is read whole."""
        if self.size > size:
            raise InputError(self.name, f"it is over the limit of {size >> 20} MiB for {kind}. Split it into several")


class TextRun(NamedTuple):
    """A piece of a page's text, and the bytes that hold it: as they are, or as one entity or stretch of white space."""

    text: str
    start: int
    end: int
    editable: bool
    role: str | None = None  # of the page's span that it is in
    style: bytes = b""  # in Word, its run's `w:rPr` element

    def byte_at(self, offset: int) -> int:
        return self.end if offset == len(self.text) else self.start + len(self.text[:offset].encode())


@dataclass(frozen=True)
class Markup:
    """A page's part of its file, for writing edits back. The parts join to the file, and a page's runs to its text.

    In a zip file, which a Word file is, the parts with one `member` join to that member.
    """

    content: bytes  # in UTF-8, whatever the file's encoding
    runs: Sequence[TextRun]  # their bytes count from the start of `content`
    prefix: str  # that the file gives its elements, such as `tei:`
    format: MarkupFormat = "tei"
    path: Path | None = None
    member: str | None = None
    copies: Sequence[Sequence[TextRun]] = ()  # like `runs`, for the words and regions that repeat PAGE-XML's lines


@dataclass(frozen=True, kw_only=True)
class SourceSpan:
    """Where a page stands in its input. In plain text, `prefix + text + suffix` over a file is the file."""

    size: int  # the bytes of input it stands for
    line: int = 1  # where it begins, in a format with lines of its own
    is_record: bool = False  # it came with an id or fields of its own, which plain text could not hold
    continues: bool = False  # it follows on from the page before, with nothing between
    prefix: str = ""
    suffix: str = ""
    is_tei: bool = False
    is_plain: bool = False  # it is part of a file of plain text
    markup: Markup | None = None  # in a format that edits can be written into, unless its text has been converted
    encoding: str = "utf-8"  # of the file


@dataclass(frozen=True)
class RawPage(SourceSpan):
    """A page that has no id yet."""

    text: str
    source: Source
    fields: dict[str, Any] = field(default_factory=dict)  # any others of `Page`
    key: str | None = None  # what tells it from the volume's other pages, if not its number
    may_be_page_file: bool = False  # its format is often saved with one file for each page
    has_image: bool = False  # a PDF's page that may be a scan


@dataclass(frozen=True)
class InputPage(SourceSpan):
    page: Page
    name: str  # its document's


# A reader yields an error in place of a bad page, and raises one where the rest of the document is of no use.
Reader = Callable[[Document], Iterator[RawPage | InputPage | InputError]]


def decoded(name: str, content: IO[bytes]) -> Iterator[str]:
    """The text from its start, in chunks, with any byte order mark."""
    content.seek(0)
    line = 1
    try:
        for chunk in codecs.iterdecode(iter(lambda: content.read(CHUNK_BYTES), b""), "utf-8"):
            line += chunk.count("\n")
            yield chunk
    except UnicodeDecodeError as error:
        raise InputError(name, NOT_UTF8, line + error.object.count(b"\n", 0, error.start)) from None
