"""Open a file or a pipe as a document, unpacking it if it is compressed."""

import gzip
import lzma
import os
import shutil
import stat
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from zhudag.ingest.document import CHUNK_BYTES, STANDARD_INPUT, Document, InputError
from zhudag_events import Source

PACKERS: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".xz": lzma.open}

# Tibetan text packs about 8 to 1, and OCR's JSON 20 to 1.
ALWAYS_UNPACKED_BYTES = 256 << 20
MAX_RATIO = 100


def unpacked_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in PACKERS else path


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
        if packer := PACKERS.get(path.suffix.lower()):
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
