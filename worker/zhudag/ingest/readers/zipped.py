"""The members of a zip file, which an EPUB and a Word file are too, as documents of their own."""

import lzma
import posixpath
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import unquote
from xml.etree.ElementTree import Element
from zipfile import BadZipFile, ZipFile

from zhudag.ingest.document import Document, InputError
from zhudag.ingest.files import check_unpacked_size, in_utf8
from zhudag.ingest.readers.markup_events import xml_tree

MAX_MEMBERS = 100_000
MAX_LIST_BYTES = 16 << 20  # of a member that lists the others

_HELD_IN_MEMORY = 1 << 20  # bytes of a member; a larger one goes to a temporary file


class ZipMembers:
    """`kind` says what the file should be, for the messages."""

    def __init__(self, document: Document, kind: str) -> None:
        self._document, self._kind = document, kind
        with self._explained():
            self._zip = ZipFile(document.content)
        self.names = [member.filename for member in self._zip.infolist() if not member.filename.endswith("/")]
        if len(self.names) > MAX_MEMBERS:
            raise InputError(document.name, f"it has over the limit of {MAX_MEMBERS:,} files in it. Unpack it first")

    def check_size(self, names: Iterable[str]) -> None:
        """Call this before opening them. A member never unpacks to more than the size that it states."""
        with self._explained():
            size = sum(self._zip.getinfo(name).file_size for name in names)
        check_unpacked_size(self._document.name, size, self._document.packed_size)

    @contextmanager
    def open(self, name: str) -> Iterator[Document]:
        with tempfile.SpooledTemporaryFile(_HELD_IN_MEMORY) as content:
            with self._explained(), self._zip.open(name) as packed:
                shutil.copyfileobj(packed, content)
            content.seek(0)
            info = self._zip.getinfo(name)
            member = replace(
                self._document,
                name=f"{self._document.name}, {name}",
                suffix=posixpath.splitext(name)[1].lower(),
                content=content,
                size=info.file_size,
                packed_size=info.compress_size,
                member=name,
            )
            with in_utf8(member) as document:
                yield document

    def opening(self, name: str, size: int) -> bytes:
        with self._explained(), self._zip.open(name) as packed:
            return packed.read(size)

    def listed(self, name: str, element: str) -> list[Element]:
        """The elements of one kind in a member that lists the others."""
        with self._explained():
            if self._zip.getinfo(name).file_size > MAX_LIST_BYTES:
                raise InputError(self._document.name, f"its {name} is over the limit of {MAX_LIST_BYTES >> 20} MiB")
        with self.open(name) as member:
            return list(xml_tree(member.name, member.content).iter(element))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (BadZipFile, KeyError, EOFError, RuntimeError, ValueError, zlib.error, lzma.LZMAError) as error:
            cause = f"it cannot be read as {self._kind} ({str(error).strip(chr(34))})"
            raise InputError(self._document.name, f"{cause}. Check that it is whole, and has no password") from None


def member_at(source: str, address: str) -> str:
    """The member that a link in the member `source` leads to."""
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(source), unquote(address))).lstrip("/")
