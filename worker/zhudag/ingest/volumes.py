"""Divide the inputs into volumes, without reading more than a file's opening."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from zhudag.ingest.document import InputError, InputPage, RawPage
from zhudag.ingest.files import find_files, names_in, open_document, unpacked_name
from zhudag.ingest.readers.dispatch import read_document
from zhudag.ingest.series import Series, find_series

_NEVER_ONE_PAGE = (".parquet", ".pdf", ".epub", ".csv", ".tsv", ".tei", ".zip", ".docx")


class Volume(NamedTuple):
    path: Path  # of its file; for a series of pages such as `p1.txt` and `p2.txt`, `pN.txt` in their folder
    files: list[Path]


class PageFiles:
    """A series in its folder, and how much of it a run has read. Its files of one page each make a volume."""

    def __init__(self, folder: Path, series: Series) -> None:
        self.folder, self.label, self.positions = folder, series.label, series.positions
        self._unread = dict.fromkeys(self.positions, False)  # and whether each is known to be part of the volume
        self._faulty = False

    def files(self) -> list[Path]:
        return [self.folder / name for name in self.positions]

    def note_read(self, file: Path, faulty: bool) -> None:
        self._unread.pop(file.name, None)
        self._faulty |= faulty

    def is_complete(self) -> bool:
        """Whether every page has been read, and none was bad. Looks from the end, so usually at one file in all."""
        while self._unread and not self._faulty:
            last = next(reversed(self._unread))
            if self._unread[last] or is_page_file(self.folder / last, if_bad=True):
                self._unread[last] = True
                return False
            del self._unread[last]
        return not self._faulty


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def series_of(self, file: Path) -> PageFiles | None:
        return self._series.get(file.name) if any(map(str.isdecimal, file.name)) else None

    @cached_property
    def has_several_series(self) -> bool:
        every = set(self._series.values())
        return len(every) > 1 and sum(any(map(is_page_file, series.files())) for series in every) > 1

    @cached_property
    def _series(self) -> dict[str, PageFiles]:
        try:
            found = [PageFiles(self.path, series) for series in find_series(names_in(self.path))]
        except OSError:  # a file may be readable in a folder that cannot be listed
            found = []
        return {name: series for series in found for name in series.positions}


def is_one_page(opening: Sequence[RawPage | InputPage | InputError]) -> bool:
    """Whether a document may be a page of a series, going by the first two things that its reader found."""
    return len(opening) == 1 and isinstance(opening[0], RawPage) and opening[0].may_be_loose


def is_page_file(file: Path, *, if_bad: bool = False) -> bool:
    if unpacked_name(file).suffix.lower() in _NEVER_ONE_PAGE or not file.is_file():
        return False
    try:
        with open_document(file, None) as document:
            opening = list(islice(read_document(document), 2))
    except (InputError, OSError):  # reported when its turn comes to be read
        return if_bad
    return is_one_page(opening) or (if_bad and len(opening) == 1 and isinstance(opening[0], InputError))


def find_volumes(path: Path) -> Iterator[Volume | InputError]:
    """A bad file in a series is counted to it, so that the series is known to have a page missing."""
    folder = lru_cache(Folder)
    open_series: defaultdict[Path, list[Path]] = defaultdict(list)
    for file in find_files([path]):
        if isinstance(file, InputError):
            yield file
            continue
        # A subfolder may come between a folder's files, so a series is whole only when the walk has left its folder.
        for left in [name for name in open_series if not file.is_relative_to(name.parent)]:
            yield Volume(left, open_series.pop(left))
        if (series := folder(file.parent).series_of(file)) and is_page_file(file, if_bad=True):
            open_series[file.with_name(series.label)].append(file)
        else:
            yield Volume(file, [file])
    yield from (Volume(*whole) for whole in open_series.items())
