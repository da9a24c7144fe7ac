"""Where `correct` writes. A file appears whole or not at all, and never in place of an input."""

import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import UnsupportedOperation
from itertools import count
from pathlib import Path
from typing import IO

from zhudag.cli.display import results_console
from zhudag.cli.inputs import Reading
from zhudag.cli.terminal import printable, say
from zhudag.errors import ZhudagError
from zhudag.ingest.formats import UNSUPPORTED

Write = Callable[[str], object]


@contextmanager
def open_output(out: Path | None, reading: Reading) -> Iterator[Write]:
    """Yield a function that writes UTF-8, with line breaks as they are, to `out` or else to standard output."""
    with _standard_output(reading) if out is None else _file(out, reading) as stream:
        if stream.isatty():
            console = results_console()
            yield lambda text: console.print("\n".join(map(printable, text.splitlines())))
        else:
            yield lambda text: stream.write(text.encode())
            stream.flush()


@contextmanager
def _standard_output(reading: Reading) -> Iterator[IO[bytes]]:
    with suppress(UnsupportedOperation):  # an embedding program's stream may have no descriptor
        if reading.includes(os.fstat(sys.stdout.fileno())):
            raise ZhudagError("Standard output is redirected to one of the inputs. Write to another file, with -o.")
    yield sys.stdout.buffer


@contextmanager
def _file(out: Path, reading: Reading) -> Iterator[IO[bytes]]:
    _check(out, reading)
    if out.exists() and not out.is_file():  # a device or a pipe cannot be replaced
        with out.open("wb") as stream:
            yield stream
        return
    target = out.resolve()
    draft = target.with_name(f".zhudag-{secrets.token_hex(6)}.tmp")  # hidden, so never read as an input
    try:
        stream = draft.open("xb")
    except OSError as error:
        raise ZhudagError(f"Cannot write {out}: {error.strerror}. Check that its folder exists and is yours.") from None
    try:
        with stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            os.fsync(stream.fileno())
        if reading.faults and target.exists():
            target = _unused_name(target)
            say(f"{out} is left as it was, because pages are missing from this run. Its result is in {target}.")
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _check(out: Path, reading: Reading) -> None:
    if out.is_dir():
        raise ZhudagError(f"{out} is a folder. Name a file for -o, such as {out / 'corrected.jsonl'}.")
    if out.exists() and reading.includes(out.stat()):
        raise ZhudagError(f"{out} is one of the inputs, and an original is never overwritten. Name another file.")
    if out.suffix.lower() in UNSUPPORTED:
        raise ZhudagError(f"Cannot write {out.suffix} files. Name a .jsonl file for the edits, or .txt for the text.")


def _unused_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.partial-{number}") for number in count(1))
    return next(name for name in names if not name.exists())
