"""What passes between the readers and the rest: a document goes in, entries and errors come out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from zhudag.errors import ZhudagError
from zhudag_events import Page, Source

STANDARD_INPUT = Path("-")
NOT_UTF8 = "this is not UTF-8 text. Save it as UTF-8, or convert it with iconv"


class InputError(ZhudagError):
    """A file, or some of its lines, gave no page."""

    def __init__(self, name: str, cause: str, line: int | None = None, last_line: int | None = None) -> None:
        super().__init__(name, cause, line, last_line)
        self.name, self.cause, self.line, self.last_line = name, cause, line, last_line or line

    def __str__(self) -> str:
        if self.line is None:
            return f"{self.name}: {self.cause}."
        lines = f"line {self.line}" if self.line == self.last_line else f"lines {self.line}-{self.last_line}"
        return f"{self.name}, {lines}: {self.cause}."


@dataclass(frozen=True)
class Document:
    """An open input."""

    name: str  # as the user would name it, for messages
    key: str  # the same in every run and unlike any other document's, for formats whose pages have no ids
    revision: int
    source: Source | None  # the user's choice, which overrides what the format or the file says
    content: IO[bytes]  # seekable


@dataclass(frozen=True)
class Entry:
    """A page and its place in the input. In plain text, `prefix + page.text + suffix` over a file is the file."""

    page: Page
    name: str  # its document's
    line: int  # where it begins
    size: int  # the bytes of input it stands for
    is_record: bool = False  # it came with an id and fields of its own, which plain text could not hold
    prefix: str = ""
    suffix: str = ""


# A reader yields an error and goes on where the rest of the document is still of use.
Reader = Callable[[Document], Iterator[Entry | InputError]]
