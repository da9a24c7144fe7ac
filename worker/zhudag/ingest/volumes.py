"""Divide the inputs into volumes, without reading more than a volume's opening."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from zhudag.ingest.binding import loose_in
from zhudag.ingest.document import InputError
from zhudag.ingest.files import find_files, open_document, unpacked_name
from zhudag.ingest.naming import series_of
from zhudag.ingest.readers.dispatch import read_document

_NEVER_LOOSE = (".parquet", ".pdf", ".epub", ".csv", ".tsv", ".tei")


class Volume(NamedTuple):
    path: Path  # of its file; for a series of pages such as `p1.txt` and `p2.txt`, `pN.txt` in their folder
    files: list[Path]


def find_volumes(path: Path) -> Iterator[Volume | InputError]:
    series: defaultdict[Path, list[Path]] = defaultdict(list)
    for file in find_files([path]):
        # A subfolder may come between a folder's files, so a series is whole only when the walk has left its folder.
        for left in [name for name in series if isinstance(file, Path) and not file.is_relative_to(name.parent)]:
            yield Volume(left, series.pop(left))
        if isinstance(file, InputError):
            yield file
        elif pattern := _loose_in(file):
            series[file.with_name(pattern.replace("#", "N"))].append(file)
        else:
            yield Volume(file, [file])
    yield from (Volume(*whole) for whole in series.items())


def _loose_in(file: Path) -> str | None:
    if not series_of(file) or unpacked_name(file).suffix.lower() in _NEVER_LOOSE or not file.is_file():
        return None
    try:
        with open_document(file, None) as document:
            return loose_in(document, list(islice(read_document(document), 2)))
    except (InputError, OSError):  # reported when its turn comes to be read
        return None
