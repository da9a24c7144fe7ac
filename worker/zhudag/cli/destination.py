"""Where `export` writes. A file appears whole or not at all, and replaces another only if the user says so."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, cast

from zhudag.cli.terminal import printable
from zhudag.errors import ZhudagError
from zhudag.files import atomic_write


@dataclass
class Destination:
    store: Path
    overwrite: bool

    def check(self, path: Path) -> None:
        if path.is_dir():
            raise ZhudagError(f"{path} is a folder. Name a file for -o.")
        if not path.parent.is_dir():
            raise ZhudagError(f"Cannot write {path}, as there is no folder {path.parent}.")
        if path.resolve() in [Path(f"{self.store.resolve()}{ending}") for ending in ("", "-wal", "-shm")]:
            raise ZhudagError(f"{path} is the store itself. Name another file for -o.")
        if path.is_file() and not self.overwrite:
            raise ZhudagError(f"{path} is there already, and may be an original. Name another, or give --overwrite.")

    @contextmanager
    def open(self, path: Path | None) -> Iterator[BinaryIO]:
        """None is standard output."""
        if path is None and sys.stdout.isatty():
            yield (shown := BytesIO())
            print("\n".join(map(printable, shown.getvalue().decode().splitlines())))
        elif path is None:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        else:
            with atomic_write(path) as draft:
                yield cast(BinaryIO, draft)
