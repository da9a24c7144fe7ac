"""The INPUT arguments: read with progress, each fault reported as it is met and counted for the exit status."""

import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from zhudag.cli.terminal import plural, progress, say
from zhudag.errors import ZhudagError
from zhudag.ingest import STANDARD_INPUT, InputError, InputPage, Naming, find_files, read_entries
from zhudag.ingest.unique import UniqueIds
from zhudag_events import Page, Source


class Reading:
    """One pass over the inputs. Call `check` once everything that was read has been delivered.

    `keyed` is for pages that will be kept by their ids, in a topic or a store: ids may not repeat, and are remembered.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        source: Source | None,
        *,
        wylie: bool = False,
        id_prefix: str | None = None,
        keyed: bool = True,
    ) -> None:
        self.paths, self.source, self.wylie = paths, source, wylie
        self.naming = Naming(paths, id_prefix, remember=keyed)
        self._ids = UniqueIds() if keyed else None
        self.faults = 0

    def entries(self, part: Sequence[Path] = ()) -> Iterator[InputPage]:
        """Those of all the inputs, or of some of their files."""
        paths = part or self.paths
        return read_entries(paths, self.source, report=self.report, wylie=self.wylie, naming=self.naming, ids=self._ids)

    def size(self) -> int | None:
        """The inputs' bytes, or None if a pipe is among them."""
        total = 0
        for status in self._statuses():
            if not stat.S_ISREG(status.st_mode):
                return None
            total += status.st_size
        return total

    def includes(self, file: os.stat_result) -> bool:
        """Whether this file is an input, under whatever name."""
        return stat.S_ISREG(file.st_mode) and any(os.path.samestat(file, status) for status in self._statuses())

    def check(self) -> None:
        if self.faults:
            raise ZhudagError(f"{plural(self.faults, 'fault')} in the input (see above). All other pages were read.")

    def report(self, error: InputError) -> None:
        self.faults += 1
        say(str(error), "red")

    def _statuses(self) -> Iterator[os.stat_result]:
        for path in find_files(self.paths):
            try:
                if isinstance(path, Path):
                    yield os.fstat(sys.stdin.fileno()) if path == STANDARD_INPUT else path.stat()
            except OSError:
                continue  # reported when its turn comes to be read


@contextmanager
def input_pages(reading: Reading, action: str) -> Iterator[Iterator[Page]]:
    """Yield the inputs' pages, with progress. If any input was bad, the command fails after the block has finished."""
    with progress(action, reading.size()) as advance:

        def pages() -> Iterator[Page]:
            for entry in reading.entries():
                yield entry.page
                advance(entry.size)

        yield pages()
    reading.check()
