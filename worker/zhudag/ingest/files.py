"""Find the files that the user means, and open each as a document, unpacking it if it is compressed."""

import codecs
import gzip
import lzma
import os
import re
import shutil
import stat
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from zhudag.folders import is_index
from zhudag.ingest.document import CHUNK_BYTES, NOT_UTF8, STANDARD_INPUT, Document, InputError
from zhudag.sequences import natural_order
from zhudag_events import Source

# Scans, and the lists that Transkribus, Google Books and BDRC's jobs write, lie beside the text.
_NEVER_TEXT = (".tif", ".tiff", ".jpg", ".jpeg", ".jp2", ".png", "thumbs.db", "desktop.ini")
_LISTS = ("mets.xml", "metadata.xml", "success.json", "checksum.md5", "__macosx")
_BESIDE_PARQUET = re.compile(r"(.+?)(?:-errors\.jsonl|(?:-errors|-gv)?\.jsonl\.(?:gz|zst))")
_NO_TEXT = "this folder has no text in it. Page images need OCR first"
_INDEX = "this is an index of witnesses, and not a text. Give it after --witnesses"
_INDEXES = "this folder has no text in it, only indexes of witnesses. To use or join them, name the indexes themselves"
_BESIDE_PAGE_XML = ("alto", "txt")  # folders in which Transkribus repeats the pages of its folder `page`

DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".xz": lzma.open}

# Tibetan text packs about 8 to 1, and OCR's JSON 20 to 1.
ALWAYS_UNPACKED_BYTES = 256 << 20
MAX_RATIO = 100

_UTF16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def find_files(paths: Iterable[str | Path]) -> Iterator[Path | InputError]:
    """Yield the files in the order given, and a folder's files at any depth with page 2 before page 10."""
    given = list(map(Path, paths))
    roots, entered = {Path(os.path.realpath(path)) for path in given}, set[Path]()

    def is_read_elsewhere(folder: Path) -> bool:
        """A link may lead to a folder that has its own turn, or that has been entered already."""
        target = folder.resolve()
        if folder.is_symlink():
            for root in roots.intersection([target, *target.parents]):
                if all(map(may_be_text, target.relative_to(root).parts)):
                    return True
        is_repeat = target in entered
        entered.add(target)
        return is_repeat

    def walk(folder: Path) -> Iterator[Path | InputError]:
        for path in (folder / name for name in names_in(folder)):
            try:
                if stat.S_ISREG(mode := path.stat().st_mode):
                    yield path
                elif not stat.S_ISDIR(mode):  # a pipe would wait for ever for a writer
                    yield InputError(str(path), "it is a pipe, a socket or a device. To read it, name it by itself")
                elif not (is_index(path) or is_read_elsewhere(path)):
                    yield from walk(path)
            except OSError as error:
                yield unreadable(path, error)

    for path in given:
        try:
            entered.add(Path(os.path.realpath(path)))
            if path == STANDARD_INPUT or not path.is_dir():
                yield path
            elif is_index(path):
                yield InputError(str(path), _INDEX)
            elif first := next(files := walk(path), None):
                yield first
                yield from files
            else:
                yield InputError(str(path), _INDEXES if any(map(is_index, path.iterdir())) else _NO_TEXT)
        except OSError as error:
            yield unreadable(path, error)


def may_be_text(name: str) -> bool:
    """Not a hidden file, the lock file of a Word file that is open, a scan or a list."""
    return not (name.startswith((".", "~$")) or name.lower().endswith(_NEVER_TEXT) or name.lower() in _LISTS)


def names_in(folder: Path) -> list[str]:
    """What may hold text, in order. Any other file is read or reported."""
    names = {child.name for child in folder.iterdir()}

    def is_repeat(name: str) -> bool:
        if name in _BESIDE_PAGE_XML and "page" in names:
            pages = {file.stem for file in folder.glob("page/*.xml")}
            return (folder / name).is_dir() and all(file.stem in pages for file in (folder / name).iterdir())
        if name == "doc.xml":  # Transkribus's list of the pages
            return "page" in names and "mets.xml" in names
        return bool((log := _BESIDE_PARQUET.fullmatch(name)) and f"{log[1]}.parquet" in names)

    inputs = (name for name in names if may_be_text(name) and not is_repeat(name))
    return sorted(inputs, key=lambda name: (natural_order(name), name))


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(str(path), f"{error.strerror or error}. Check the path and its permissions")


def unpacked_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in DECOMPRESSORS else path


def check_unpacked_size(name: str, size: int, packed_size: int) -> None:
    if size > max(ALWAYS_UNPACKED_BYTES, MAX_RATIO * packed_size):
        limit = f"{ALWAYS_UNPACKED_BYTES >> 20} MiB and {MAX_RATIO} times its size"
        raise InputError(name, f"it unpacks to over the limit of {limit}. If that is right, unpack it first")


@contextmanager
def open_document(path: Path, source: Source | None) -> Iterator[Document]:
    """A pipe or a compressed file is first copied to a temporary file, so that a reader can seek in it."""
    is_stdin = path == STANDARD_INPUT
    name = "standard input" if is_stdin else str(path)
    with ExitStack() as stack:
        content: IO[bytes] = sys.stdin.buffer if is_stdin else stack.enter_context(path.open("rb"))
        place: Path | None = path
        if not is_stdin and stat.S_ISREG((status := os.fstat(content.fileno())).st_mode):
            revision = status.st_mtime_ns // 1_000_000
        else:
            pipe, content = content, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, content)
            place, revision = None, time.time_ns() // 1_000_000
        packed_size = _size(content)
        if unpack := DECOMPRESSORS.get(path.suffix.lower()):
            packed, content = stack.enter_context(unpack(content)), stack.enter_context(tempfile.TemporaryFile())
            for chunk in _unpack(name, packed):
                content.write(chunk)
                check_unpacked_size(name, content.tell(), packed_size)
        suffix = unpacked_name(path).suffix.lower()
        document = Document(name, place, suffix, content, _size(content), packed_size, revision, source)
        yield stack.enter_context(in_utf8(document))


@contextmanager
def in_utf8(document: Document) -> Iterator[Document]:
    """The document itself, or a copy in UTF-8 if it begins with UTF-16's byte order mark."""
    opening = document.content.read(4)
    document.content.seek(0)
    if opening == codecs.BOM_UTF32_LE or not (encoding := _UTF16.get(opening[:2])):
        yield document
        return
    with tempfile.TemporaryFile() as content:
        try:
            chunks = codecs.iterdecode(iter(lambda: document.content.read(CHUNK_BYTES), b""), encoding)
            content.writelines(chunk.encode() for chunk in chunks)
        except UnicodeDecodeError:
            raise InputError(document.name, NOT_UTF8) from None
        yield replace(document, content=content, size=_size(content), encoding=encoding)


def _unpack(name: str, packed: IO[bytes]) -> Iterator[bytes]:
    try:
        yield from iter(lambda: packed.read(CHUNK_BYTES), b"")
    except (gzip.BadGzipFile, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(name, f"it cannot be unpacked ({error}). Check that the file is whole") from None


def _size(content: IO[bytes]) -> int:
    size = content.seek(0, os.SEEK_END)
    content.seek(0)
    return size
