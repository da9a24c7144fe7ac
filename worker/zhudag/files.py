"""Users' lists and spreadsheets, a file's hash, and writing a file whole or not at all."""

import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from zhudag.errors import ZhudagError

_NOT_TAKEN_AS_TEXT = re.compile(r"\s*[-=+@0-9＝＋－＠']")


def read_lines(path: Path, entries: str) -> list[str]:
    """`entries` says what the file lists, for the messages."""
    try:
        return path.read_text(encoding="utf-8-sig").splitlines()
    except OSError as error:
        raise ZhudagError(f"Cannot read the {entries} in {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ZhudagError(f"The {entries} in {path} are not UTF-8. Save the file as UTF-8.") from None


def to_cell(text: str) -> str:
    """For a CSV file: an apostrophe keeps a spreadsheet from taking the text for a formula, a number or a date."""
    return f"'{text}" if _NOT_TAKEN_AS_TEXT.match(text) else text


def from_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NOT_TAKEN_AS_TEXT.match(cell, 1) else cell


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def names_a_folder(out: str | Path) -> bool:
    return str(out).endswith(("/", os.sep)) or Path(out).is_dir()


@contextmanager
def atomic_path(out: Path, instead: Callable[[Path], Path | None] = lambda target: target) -> Iterator[Path]:
    """Yield a name for a file or a folder, which is renamed to `out` if the block ends well, and else removed.

    If `out` exists by then, `instead` says where the draft goes, if anywhere. A folder replaces only an empty one.
    If the block deletes the draft, `out` stays as it is.
    """
    target = out.resolve()
    draft = target.with_name(f".zhudag-{secrets.token_hex(6)}.tmp")  # hidden, so never read as an input
    try:
        yield draft
        if draft.exists() and (final := instead(target) if target.exists() else target):
            if target.is_file():
                shutil.copymode(target, draft)
            draft.replace(final)
    finally:
        shutil.rmtree(draft) if draft.is_dir() else draft.unlink(missing_ok=True)


@contextmanager
def atomic_write(out: Path, instead: Callable[[Path], Path | None] = lambda target: target) -> Iterator[BinaryIO]:
    """Yield a stream whose bytes become `out` once they are all on disk. `instead` is as for `atomic_path`."""
    if out.exists() and not out.is_file():  # a device or a pipe cannot be replaced
        with out.open("wb") as device:
            yield device
        return
    if not os.access(folder := out.resolve().parent, os.W_OK) or not folder.is_dir():
        raise ZhudagError(f"Cannot write {out}. Check that its folder exists and is yours.")
    with atomic_path(out, instead) as draft, draft.open("xb") as stream:
        if out.exists():
            shutil.copymode(out, draft)
        yield stream
        stream.flush()
        os.fsync(stream.fileno())
