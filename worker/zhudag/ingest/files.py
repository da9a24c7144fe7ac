"""Find the files that the user means, and open them as documents."""

import hashlib
import os
import re
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from zhudag.ingest.document import STANDARD_INPUT, Document, InputError
from zhudag_events import Source

# Scans often lie beside their text. Any other file in a folder is read or reported.
_NEVER_TEXT = (".tif", ".tiff", ".jpg", ".jpeg", ".jp2", ".png", "thumbs.db", "desktop.ini")


def find_files(paths: Iterable[str | Path]) -> Iterator[Path | InputError]:
    """Yield the files in the order given, and a folder's files at any depth with page 2 before page 10."""
    for path in map(Path, paths):
        found = False
        for file in _walk(path, frozenset()):
            found = True
            yield file
        if not found:
            yield InputError(str(path), "this folder has no .txt or .jsonl files")


def _walk(path: Path, ancestors: frozenset[Path]) -> Iterator[Path | InputError]:
    try:
        if path == STANDARD_INPUT or not path.is_dir():
            yield path
        elif (folder := path.resolve()) not in ancestors:  # a link may lead back up
            for child in sorted(path.iterdir(), key=_natural_order):
                if not child.name.startswith(".") and not child.name.lower().endswith(_NEVER_TEXT):
                    yield from _walk(child, ancestors | {folder})
    except OSError as error:
        yield unreadable(path, error)


def _natural_order(path: Path) -> tuple[str, str]:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path.name.casefold()), path.name


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(str(path), f"{error.strerror or error}. Check the path and its permissions")


@contextmanager
def open_document(path: Path, source: Source | None) -> Iterator[Document]:
    """Open a file. A pipe is first copied to a temporary file, and is known by its content, as it has no place."""
    is_stdin = path == STANDARD_INPUT
    with nullcontext(sys.stdin.buffer) if is_stdin else path.open("rb") as content:
        if not is_stdin and stat.S_ISREG((status := os.fstat(content.fileno())).st_mode):
            yield Document(str(path), _key(path), status.st_mtime_ns // 1_000_000, source, content)
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(content, copy)
            copy.seek(0)
            key = "stdin-" + hashlib.file_digest(copy, "sha256").hexdigest()[:16]
            copy.seek(0)
            yield Document("standard input" if is_stdin else str(path), key, time.time_ns() // 1_000_000, source, copy)


def _key(path: Path) -> str:
    """`I0918-3fa2c1d94be0/001.txt`: the hash of the folder's whole path tells it from others of its name."""
    folder = path.parent.resolve()
    digest = hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]
    return os.fsencode(f"{folder.name}-{digest}/{path.name}").decode(errors="backslashreplace")
