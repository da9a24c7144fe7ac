"""Divide the inputs into volumes, without reading more than a file's opening.

A folder's numbered files form series, going by their names. A series of files with one page each is one volume.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from zhudag.ingest.document import InputError, InputPage, RawPage
from zhudag.ingest.files import find_files, names_in, open_document, unpacked_name
from zhudag.ingest.readers.dispatch import read_document

_NUMBER = re.compile(r"(\d+(?:x?[ab](?![a-z]))?)", re.IGNORECASE)  # a page's or a folio's
_BEFORE_PAGE = re.compile(r"(?<![a-z])(p|pg|page|f|fol|folio|img|image|scan)[\W_]*$", re.IGNORECASE)
_BEFORE_VOLUME = re.compile(r"(?<![a-z])(v|vol|volume|book|tome)[\W_]*$", re.IGNORECASE)
_DIGITS = re.compile(r"\d+")

_NEVER_ONE_PAGE = (".parquet", ".pdf", ".epub", ".csv", ".tsv", ".tei", ".zip", ".docx")


class _Name(NamedTuple):
    name: str
    words: list[str]  # what stands before each number, and after the last
    numbers: list[str]

    @property
    def values(self) -> tuple[str, ...]:
        return tuple(_DIGITS.sub(lambda digits: str(int(digits[0])), each).lower() for each in self.numbers)

    @property
    def pattern(self) -> str:
        return "#".join(self.words).lower()


class Series(NamedTuple):
    label: str  # `pN.txt` for `p12.txt`, `P13a.TXT` and `p14.txt.gz`; no other series in the folder has it
    positions: dict[str, int]  # of its files, in order


def find_series(names: Iterable[str]) -> Iterator[Series]:
    """The series among a folder's files, which are given in order. A file with no number is in none."""
    parsed = ((name, _NUMBER.split(unpacked_name(Path(name)).name)) for name in names)
    numbered = [_Name(name, parts[::2], parts[1::2]) for name, parts in parsed if len(parts) > 1]
    for alike in _grouped(numbered, lambda name: name.pattern):
        sets = [each for spelt in _by_spelling(alike) for each in _by_volume(spelt)]
        for files in sets:
            yield Series(alike[0].pattern.replace("#", "N") if len(sets) == 1 else _label(files), _positions(files))


def _label(files: list[_Name]) -> str:
    """The first file's name, with N for each digit of the numbers that change, as in `vol2_pNNN.txt`."""
    changes = (len(set(column)) > 1 for column in zip(*(file.numbers for file in files), strict=True))
    return _NUMBER.sub(lambda number: "N" * len(number[0]) if next(changes) else number[0], files[0].name)


def _grouped(names: list[_Name], key: Callable[[_Name], Hashable]) -> list[list[_Name]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return list(groups.values())


def _by_spelling(names: list[_Name]) -> list[list[_Name]]:
    """Where a page number occurs twice, as in `1.txt` and `001.txt`, each way of writing the names is a set."""
    if len({name.values for name in names}) == len(names):
        return [names]
    written = {(column, digits) for name in names for column, digits in enumerate(_digits(name))}

    def padding(column: int, digits: str) -> int:
        follows_padded = (column, "0".ljust(len(digits), "9")) in written  # as 100 follows 099
        return len(digits) if len(digits) > 1 and (digits.startswith("0") or follows_padded) else 0

    return _grouped(names, lambda name: (_NUMBER.sub("#", name.name), *(padding(*d) for d in enumerate(_digits(name)))))


def _digits(name: _Name) -> list[str]:
    return _DIGITS.findall(" ".join(name.numbers))


def _by_volume(names: list[_Name]) -> list[list[_Name]]:
    """In `vol2_p7.txt`, one number counts the pages and the other tells the sets apart."""
    words = names[0].words
    counts = [len(set(column)) for column in zip(*(name.values for name in names), strict=True)]
    varying = [column for column, count in enumerate(counts) if count > 1]
    sets = [column for column in varying if _BEFORE_VOLUME.search(words[column])]
    rest = [column for column in varying if column not in sets]
    if not sets and rest and len(names) not in counts:  # no one number runs through all the files
        page = max(rest, key=lambda column: (bool(_BEFORE_PAGE.search(words[column])), column))
        sets = [column for column in rest if column != page]
    return _grouped(names, lambda name: tuple(name.values[column] for column in sets))


def _positions(files: list[_Name]) -> dict[str, int]:
    """From 1, with a gap for each missing file, unless the numbers are too sparse to be counting pages."""
    for column in reversed(list(zip(*(file.numbers for file in files), strict=True))):
        if all(map(str.isdecimal, column)):
            numbers = list(map(int, column))
            if all(a < b for a, b in pairwise(numbers)) and numbers[-1] - numbers[0] < 2 * len(files):
                return {file.name: number - numbers[0] + 1 for file, number in zip(files, numbers, strict=True)}
    return {file.name: position for position, file in enumerate(files, 1)}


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
    return len(opening) == 1 and isinstance(opening[0], RawPage) and opening[0].may_be_page_file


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
