"""Where `correct` writes. A file appears whole or not at all, and never in place of an input."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import UnsupportedOperation
from itertools import count
from pathlib import Path
from typing import IO

from zhudag.cli.terminal import say
from zhudag.errors import ZhudagError
from zhudag.files import atomic_write
from zhudag.ingest.files import DECOMPRESSORS
from zhudag.ingest.readers.dispatch import SUFFIXES
from zhudag.offline.inputs import Reading
from zhudag.writers.dispatch import BY_SUFFIX


@contextmanager
def open_output(out: Path | None, reading: Reading) -> Iterator[IO[bytes]]:
    """Yield `out`, or else standard output."""
    with _standard_output(reading) if out is None else _file(out, reading) as stream:
        yield stream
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
    with atomic_write(out, lambda target: _spare(out, target) if reading.faults else target) as stream:
        yield stream


def _check(out: Path, reading: Reading) -> None:
    if out.exists() and reading.includes(out.stat()):
        raise ZhudagError(f"{out} is one of the inputs, and an original is never overwritten. Name another file.")
    if out.suffix.lower() in (".sqlite", ".db"):
        raise ZhudagError(f"-o would replace {out} with text. To fill a store, give --store instead.")
    if out.suffix.lower() in SUFFIXES.union(DECOMPRESSORS).difference(BY_SUFFIX):
        raise ZhudagError(f"Cannot write {out.suffix} files. Name a .txt, .jsonl, .parquet or .xml file, or a folder.")


def _spare(out: Path, target: Path) -> Path:
    names = (target.with_stem(f"{target.stem}.partial-{number}") for number in count(1))
    spare = next(name for name in names if not name.exists())
    say(f"{out} is left as it was, because pages are missing from this run. Its result is in {spare}.")
    return spare
