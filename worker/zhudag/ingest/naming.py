"""Name the volumes whose pages have no ids of their own.

A name holds a hash of the content, so it does not depend on where the files lie, and two volumes never share one.
That alone would make an edited file a new volume. So a name that has gone into a topic or a store is also noted in the
files' folder, and from then on it names whatever there is still much the same text.
"""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from io import BufferedReader
from pathlib import Path
from typing import NamedTuple, cast

from zhudag.ingest.document import Document
from zhudag.ingest.files import names_in, unpacked_name
from zhudag.ingest.likeness import is_like, opening_phrases, sample_of
from zhudag.ingest.notes import Note, Notes

_NUMBER = re.compile(r"\d+(?:x?[ab](?![a-z]))?")  # a page's or a folio's


class Place(NamedTuple):
    volume: str
    key: str  # which the ids of the document's pages begin with
    position: int  # of its first page


def series_of(path: Path) -> str | None:
    """`p#.txt` for `p12.txt`, `P13a.TXT` and `p14.txt.gz`. A file with no number is in no series."""
    pattern, numbers = _NUMBER.subn("#", unpacked_name(path).name.lower())
    return pattern if numbers else None


class Naming:
    """For one run. `prefix` names the inputs in place of a hash; `remember` leaves notes of the names used."""

    def __init__(self, inputs: Sequence[Path] = (), prefix: str | None = None, *, remember: bool = False) -> None:
        self.prefix, self._remember = prefix, remember
        self._roots = [path for path in inputs if path.is_dir()]
        self._folder = _Folder(Path())

    def of_volume(self, document: Document) -> Place:
        """The place of a document that is a volume by itself."""

        def digest() -> str:
            start = document.content.tell()
            document.content.seek(0)
            found = hashlib.file_digest(cast(BufferedReader, document.content), "sha256")
            document.content.seek(start)
            return found.hexdigest()

        if document.path is None:
            key = self.prefix or f"stdin-{digest()[:16]}"
        elif self.prefix:
            key = self._prefixed(unpacked_name(document.path))
        else:
            name = unpacked_name(document.path)
            folder, members = self._enter(name.parent), [document.path.name]
            key = folder.name(name.name, members, lambda: f"{name.stem}-{digest()[:12]}", self._remember)
        return Place(key, key, 1)

    def of_page(self, path: Path, series: str) -> Place:
        """The place of a numbered file of one page, in the volume that it makes with the others of its series."""
        folder = self._enter(path.parent)
        positions = folder.series[series]
        if self.prefix:
            volume = self._prefixed(path).rpartition("/")[0]
        else:
            volume = folder.name(series, positions, lambda: folder.name_by_content(series), self._remember)
        return Place(volume, f"{volume}/{_as_text(unpacked_name(path).name)}", positions.get(path.name, 1))

    def most_pages(self, document: Document, volume: str, pages: int) -> int:
        """Note how many pages a volume by itself has, and give the most that a topic or a store has had of it."""
        if not (document.path and self._remember):
            return pages
        name = unpacked_name(document.path)
        notes = self._enter(name.parent).notes
        if not (note := notes.of(name.name).get(volume)):
            return pages
        if pages > note.pages:
            notes.add(note._replace(pages=pages))
        return max(pages, note.pages)

    def _prefixed(self, path: Path) -> str:
        root = next((root for root in self._roots if path.is_relative_to(root)), path.parent)
        return _as_text(f"{self.prefix}/{path.relative_to(root).as_posix()}")

    def _enter(self, path: Path) -> "_Folder":
        if path != self._folder.path:
            self._folder = _Folder(path)
        return self._folder


class _Folder:
    def __init__(self, path: Path) -> None:
        self.path, self.notes = path, Notes(path)
        self._names: dict[str, str] = {}

    @cached_property
    def series(self) -> defaultdict[str | None, dict[str, int]]:
        """Each series' files, with their positions."""
        found: defaultdict[str | None, dict[str, int]] = defaultdict(dict)
        for name in names_in(self.path):
            files = found[series_of(Path(name))]
            files[name] = len(files) + 1
        return found

    def name(self, files: str, members: Iterable[str], by_content: Callable[[], str], remember: bool) -> str:
        """The noted volume that these files still hold, or else a new one. `members` are their names, in order."""
        if files not in self._names:
            noted, name = self.notes.of(files), _as_text(by_content())
            if name not in noted and (earlier := next(filter(self._holds, reversed(noted.values())), None)):
                name = earlier.volume
            if name not in noted and remember:
                phrases, sampled = opening_phrases(self.path / member for member in members)
                self.notes.add(Note(files, name, 0, sampled, sample_of(phrases)))
            self._names[files] = name
        return self._names[files]

    def _holds(self, note: Note) -> bool:
        return is_like(note.sample, opening_phrases(self.path / name for name in note.sampled)[0])

    def name_by_content(self, series: str) -> str:
        digest = hashlib.sha256()
        for name in self.series[series]:
            with suppress(OSError):  # reported when its turn comes to be read
                if (file := self.path / name).is_file():
                    with file.open("rb") as content:
                        digest.update(os.fsencode(name) + hashlib.file_digest(content, "sha256").digest())
        files = list(self.series[series])
        stem = unpacked_name(Path(files[0])).stem if len(files) == 1 else self.path.resolve().name
        return f"{stem}-{digest.hexdigest()[:12]}"


def _as_text(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")
