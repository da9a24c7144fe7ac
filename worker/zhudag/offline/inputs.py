"""The files and folders of one run. Each fault in them is logged as it is met, and kept for the exit status."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from zhudag.errors import ZhudagError
from zhudag.ingest import STANDARD_INPUT, InputError, InputPage, Naming, find_files, read_entries
from zhudag.ingest.ids import UniqueIds
from zhudag.messages import log, plural
from zhudag_events import Source


class InputSet:
    """One pass over the inputs.

    `keyed` is for pages that will be kept by their ids, in a topic or a store: ids may not repeat. `alone` is as for
    `read_entries`.
    """

    def __init__(
        self,
        paths: Iterable[str | Path],
        source: Source | None,
        *,
        wylie: bool = False,
        id_prefix: str | None = None,
        volume: str | None = None,
        keyed: bool = True,
        alone: bool = False,
    ) -> None:
        self.paths, self.source, self.wylie = [Path(path) for path in paths], source, wylie
        self.naming = Naming(self.paths, id_prefix, volume)
        self._ids = UniqueIds() if keyed else None
        self._alone = alone
        self.faults: list[str] = []
        self._partly_read: set[str] = set()

    def read(self, part: Sequence[Path] = ()) -> Iterator[InputPage]:
        """The pages of all the inputs, or of some of their files."""
        paths = part or self.paths

        def report(error: InputError) -> None:
            self._partly_read.add(error.name)
            self.report(error)

        return read_entries(
            paths, self.source, report=report, wylie=self.wylie, naming=self.naming, ids=self._ids, alone=self._alone
        )

    def was_read_whole(self, name: str) -> bool:
        """Whether no page of that file, or of a member of that zip file, has been left out so far."""
        return not any(faulty == name or faulty.startswith(f"{name}, ") for faulty in self._partly_read)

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

    def report(self, error: InputError) -> None:
        self.faults.append(str(error))
        log.error(str(error))

    def _statuses(self) -> Iterator[os.stat_result]:
        for path in find_files(self.paths):
            try:
                if isinstance(path, Path):
                    yield os.fstat(sys.stdin.fileno()) if path == STANDARD_INPUT else path.stat()
            except OSError:
                continue  # reported when its turn comes to be read


def check_faults(faults: Sequence[str]) -> None:
    """For a command to call once everything that was read has been delivered."""
    if faults:
        raise ZhudagError(f"{plural(len(faults), 'fault')} (see above). All other pages were read.")
