"""An EPUB's text in reading order, a line for each paragraph. Each chapter begins a page."""

import lzma
import posixpath
import re
import zlib
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element
from zipfile import BadZipFile, ZipFile

from zhudag.ingest.document import Document, InputError, RawPage, TextRun
from zhudag.ingest.files import check_unpacked_size
from zhudag.ingest.readers.layout import LaidPage, Layout
from zhudag.ingest.readers.markup_events import html_events, xml_tree
from zhudag.ingest.readers.text import BYTE_ORDER_MARK
from zhudag.ingest.readers.text_quality import checked_book

MAX_LIST_BYTES = 16 << 20  # of each file that lists the book's contents

_ENCRYPTION = "META-INF/encryption.xml"
_UNSEEN = frozenset(["head", "script", "style", "rt", "rp"])
_BLOCKS = re.compile(
    "p|div|br|hr|h[1-6]|li|d[dt]|t[dh]|pre|blockquote|(fig)?caption|section|article|aside|header|footer"
)


def read_epub(document: Document) -> Iterator[RawPage]:
    try:
        with ZipFile(document.content) as book:
            chapters = _chapters(document, book)
            yield from checked_book(document.name, _pages(document, book, chapters))
    except (BadZipFile, KeyError, EOFError, RuntimeError, UnicodeError, zlib.error, lzma.LZMAError) as error:
        cause = f"it cannot be read as an EPUB ({str(error).strip(chr(34))}). Check that the file is whole"
        raise InputError(document.name, cause) from None


def _chapters(document: Document, book: ZipFile) -> list[str]:
    def listed(member: str, element: str) -> list[Element]:
        if book.getinfo(member).file_size > MAX_LIST_BYTES:
            raise InputError(document.name, f"its {member} is over the limit of {MAX_LIST_BYTES >> 20} MiB")
        with book.open(member) as content:
            return list(xml_tree(f"{document.name}, {member}", content).iter(element))

    package = next((root.get("full-path", "") for root in listed("META-INF/container.xml", "rootfile")), "a package")
    members = {
        item.get("id"): posixpath.normpath(posixpath.join(posixpath.dirname(package), unquote(item.get("href", ""))))
        for item in listed(package, "item")
        if not item.get("media-type", "").startswith("image/")
    }
    spine = dict.fromkeys(members.get(item.get("idref")) for item in listed(package, "itemref"))
    chapters = [member for member in spine if member]
    if _ENCRYPTION in book.namelist():  # which may be only for its fonts
        locked = {unquote(file.get("URI", "")) for file in listed(_ENCRYPTION, "CipherReference")}
        if not locked.isdisjoint(chapters):
            raise InputError(document.name, "its text is locked with DRM. Ask the publisher for a copy that is not")
    # A member never unpacks to more than the size that it states.
    check_unpacked_size(document.name, sum(book.getinfo(member).file_size for member in chapters), document.packed_size)
    return chapters


def _pages(document: Document, book: ZipFile, chapters: list[str]) -> Iterator[RawPage]:
    for member in chapters:
        for number, page in enumerate(_chapter(f"{document.name}, {member}", book, member)):
            yield RawPage(page.text, "epub", size=0 if number else book.getinfo(member).compress_size)


def _chapter(name: str, book: ZipFile, member: str) -> Iterator[LaidPage]:
    lines, unseen = Layout(), 0
    with book.open(member) as content:
        for event in html_events(name, content):
            if event.kind == "text":
                if not unseen:
                    lines.add(TextRun(event.value.removeprefix(BYTE_ORDER_MARK), 0, 0, False))
                    yield from lines.finished()
            elif event.element == "body":  # which ends a head that was left open
                unseen = 0
            elif event.element in _UNSEEN:
                unseen += 1 if event.kind == "start" else -1
            elif _BLOCKS.fullmatch(event.element):
                lines.end_line()
    yield from lines.finished(last=True)
