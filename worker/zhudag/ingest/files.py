"""Find the files that the user means, and open each as a document, unpacking it if it is compressed."""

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
from pathlib import Path
from typing import IO, Any

from zhudag.ingest.document import CHUNK_BYTES, STANDARD_INPUT, Document, InputError
from zhudag.sequences import natural_order
from zhudag_events import Source

# Scans, and the lists that Transkribus and BDRC's jobs write, lie beside the text. Any other file is read or reported.
_NEVER_TEXT = (".tif", ".tiff", ".jpg", ".jpeg", ".jp2", ".png", "thumbs.db", "desktop.ini")
_LISTS = ("mets.xml", "metadata.xml", "success.json")
_BESIDE_PARQUET = re.compile(r"(.+?)(?:-errors\.jsonl|(?:-errors|-gv)?\.jsonl\.(?:gz|zst))")


def find_files(paths: Iterable[str | Path]) -> Iterator[Path | InputError]:
    """Yield the files in the order given, and a folder's files at any depth with page 2 before page 10."""
    for path in map(Path, paths):
        found = False
        for file in _walk(path, frozenset()):
            found = True
            yield file
        if not found:
            yield InputError(str(path), "this folder has no text in it. Page images need OCR first")


def _walk(path: Path, ancestors: frozenset[Path]) -> Iterator[Path | InputError]:
    try:
        if path == STANDARD_INPUT or not path.is_dir():
            yield path
        elif (folder := path.resolve()) not in ancestors:  # a link may lead back up
            for name in names_in(path):
                yield from _walk(path / name, ancestors | {folder})
    except OSError as error:
        yield unreadable(path, error)


def names_in(folder: Path) -> list[str]:
    """What may hold text, in order."""
    names = {child.name for child in folder.iterdir()}

    def is_input(name: str) -> bool:
        if name.startswith(".") or name.lower().endswith(_NEVER_TEXT) or name.lower() in _LISTS:
            return False
        return not ((log := _BESIDE_PARQUET.fullmatch(name)) and f"{log[1]}.parquet" in names)

    return sorted(filter(is_input, names), key=lambda name: (natural_order(name), name))


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(str(path), f"{error.strerror or error}. Check the path and its permissions")


DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".xz": lzma.open}

# Tibetan text packs about 8 to 1, and OCR's JSON 20 to 1.
ALWAYS_UNPACKED_BYTES = 256 << 20
MAX_RATIO = 100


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
        if packer := DECOMPRESSORS.get(path.suffix.lower()):
            packed, content = stack.enter_context(packer(content)), stack.enter_context(tempfile.TemporaryFile())
            for chunk in _unpack(name, packed):
                content.write(chunk)
                check_unpacked_size(name, content.tell(), packed_size)
        suffix = unpacked_name(path).suffix.lower()
        yield Document(name, place, suffix, content, _size(content), packed_size, revision, source)


def _unpack(name: str, packed: IO[bytes]) -> Iterator[bytes]:
    try:
        yield from iter(lambda: packed.read(CHUNK_BYTES), b"")
    except (gzip.BadGzipFile, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(name, f"it cannot be unpacked ({error}). Check that the file is whole") from None


def _size(content: IO[bytes]) -> int:
    size = content.seek(0, os.SEEK_END)
    content.seek(0)
    return size
