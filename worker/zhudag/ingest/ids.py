"""Give pages their ids and volumes. docs/volumes.md has the rules.

A volume is named by the user, or else by a hash of its files. So no text takes another's name unless the user says so.
"""

import hashlib
import os
import sqlite3
import time
import weakref
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from io import BufferedReader
from pathlib import Path
from typing import cast

from zhudag.errors import ZhudagError
from zhudag.ingest.document import Document, InputError, InputPage
from zhudag.ingest.files import find_files, unpacked_name
from zhudag.ingest.volumes import Folder, PageFiles, is_page_file
from zhudag_events import NamedBy, Page, VolumeVersion, text_sha256

_OPEN_FOLDERS = 256  # whose series are kept in mind while other folders' files are read


@dataclass
class Placement:
    """Where a document's pages go."""

    volume: str
    key: str  # which their ids begin with
    offset: int = 0  # what is added to their positions
    content_name: str | None = None  # the name that the volume has when the user gives none
    is_whole: bool = True  # whether the run reads all of the volume


@dataclass
class _NamedVolume:
    """What `--volume` has gathered so far."""

    unread: set[Path]
    files: int
    faulty: bool
    last_position: int = 0
    last_page_file: tuple[PageFiles, int] | None = None  # and its position in its series
    content_names: set[str | None] = field(default_factory=set)


class Naming:
    """For one run. `volume` says that the inputs are that one volume; `prefix` names each by its path in the inputs."""

    def __init__(self, inputs: Sequence[Path] = (), prefix: str | None = None, volume: str | None = None) -> None:
        if prefix and volume:
            raise ZhudagError("Give --volume for one volume, or --id-prefix for a collection, but not both.")
        if volume is not None and not volume.strip():
            raise ZhudagError("The name after --volume is empty. Give the volume's name, or leave the option out.")
        self.prefix, self.volume = prefix, volume and _as_text(volume)
        self.named_by: NamedBy = "user" if volume else "path" if prefix else "content"
        self._inputs, self._given = inputs, set(inputs)
        self._roots = [path for path in inputs if path.is_dir()]
        self._time = time.time_ns()
        self._folder = lru_cache(_OPEN_FOLDERS)(Folder)
        self._series_names: weakref.WeakKeyDictionary[PageFiles, tuple[str, bool]] = weakref.WeakKeyDictionary()

    def series_of(self, path: Path | None) -> PageFiles | None:
        return self._folder(path.parent).series_of(path) if path else None

    def place(self, document: Document, series: PageFiles | None) -> Placement:
        """`series` is given if the document is one page of it."""
        path = document.path
        if path and series:
            if series not in self._series_names:
                self._series_names[series] = _name_of_series(series), self._covers(series)
            content_name, is_whole = self._series_names[series]
            position, file = series.positions[path.name], _as_text(unpacked_name(path).name)
        else:
            content_name, is_whole, position, file = _name_of_document(document), True, 1, ""
        if self.volume:
            return self._in_named_volume(self.volume, path, series, position, content_name if is_whole else None)
        key = volume = content_name
        if self.prefix:
            key = volume = f"{self.prefix}/{self._within_inputs(path)}" if path else self.prefix
            if path and series:
                volume = key.rpartition("/")[0]
                if self._folder(path.parent).has_several_series:
                    volume += "/" + _as_text(series.label)
        elif series:
            key += f"/{file}"
        return Placement(volume, key, position - 1, content_name, is_whole)

    def name_record(self, page: Page) -> dict[str, str]:
        """The id and volume of a page that came with an id of its own, where they change."""
        if self.volume:
            is_own = page.volume == self.volume or page.id.startswith((f"{self.volume}/", f"{self.volume}#"))
            return {"id": page.id if is_own else f"{self.volume}/{page.id}", "volume": self.volume}
        if self.prefix:
            volume = f"{self.prefix}/{page.volume}" if page.volume else self.prefix
            return {"id": f"{self.prefix}/{page.id}", "volume": volume}
        return {}

    def position(self, placement: Placement, own: int | None, number: int) -> int:
        """Of a document's page with that number, which may have a position of its own in the document."""
        position = placement.offset + (number if own is None else own)
        if self.volume:
            self._named.last_position = max(self._named.last_position, position)
        return position

    def version(self, placement: Placement, pages: int | None = None) -> VolumeVersion:
        """`pages` is given for the volume's last page."""
        if not placement.is_whole:
            return VolumeVersion(named_by=self.named_by)
        several = self.volume and len(self._named.content_names) > 1  # the files would make several volumes
        content_name = placement.content_name if pages and not several else None
        return VolumeVersion(named_by=self.named_by, time=self._time, pages=pages, content_name=content_name)

    def finish(self, path: Path, faulty: bool, as_page_file: bool) -> bool:
        """Note that a file has been read. Returns whether that completes its volume, with no page missing."""
        if self.volume:
            self._named.unread.discard(path)
            self._named.faulty |= faulty
            return not (self._named.unread or self._named.faulty)
        if series := self.series_of(path):
            series.note_read(path, faulty)
        return series.is_complete() if series and as_page_file else not faulty

    @cached_property
    def _named(self) -> _NamedVolume:
        found = list(find_files(self._inputs))
        files = {each for each in found if isinstance(each, Path)}
        return _NamedVolume(files, len(files), any(isinstance(each, InputError) for each in found))

    def _in_named_volume(
        self, volume: str, path: Path | None, series: PageFiles | None, position: int, content_name: str | None
    ) -> Placement:
        """Each file follows the one before. Successive files of a series keep the gaps between them."""
        named = self._named
        named.content_names.add(content_name)
        previous, named.last_page_file = named.last_page_file, (series, position) if series else None
        gap = max(position - previous[1] - 1, 0) if previous and previous[0] is series else 0
        key = f"{volume}/{self._within_inputs(path)}" if path and (series or named.files > 1) else volume
        return Placement(volume, key, named.last_position + gap, content_name)

    def _within_inputs(self, path: Path) -> str:
        root = next((root for root in self._roots if path.is_relative_to(root)), path.parent)
        within = unpacked_name(path).relative_to(root).as_posix()
        several = self.volume and len(self._roots) > 1 and root in self._roots
        return _as_text(f"{root.resolve().name}/{within}" if several else within)

    def _covers(self, series: PageFiles) -> bool:
        if any(series.folder.is_relative_to(root) for root in self._roots):
            return True
        if self.prefix and len(series.positions) == 1:  # it says nothing of the other pages under that prefix
            return False
        return not any(is_page_file(file) for file in series.files() if file not in self._given)


def _name_of_document(document: Document) -> str:
    start = document.content.tell()
    document.content.seek(0)
    digest = hashlib.file_digest(cast(BufferedReader, document.content), "sha256").hexdigest()
    document.content.seek(start)
    return _as_text(f"{unpacked_name(document.path).stem}-{digest[:12]}" if document.path else f"stdin-{digest[:16]}")


def _name_of_series(series: PageFiles) -> str:
    digest, files = hashlib.sha256(), series.files()
    for file in filter(Path.is_file, files):
        with suppress(OSError), file.open("rb") as content:  # a fault is reported when its turn comes to be read
            digest.update(os.fsencode(file.name) + hashlib.file_digest(content, "sha256").digest())
    stem = unpacked_name(files[0]).stem if len(files) == 1 else series.folder.resolve().name
    return _as_text(f"{stem}-{digest.hexdigest()[:12]}")


def _as_text(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


class UniqueIds:
    """The ids that a run has met. Topics and stores keep one text for each, so a second would displace the first."""

    def __init__(self) -> None:
        # SQLite's unnamed database spills to a temporary file, so millions of ids take no memory.
        self._seen = sqlite3.connect("", check_same_thread=False)
        self._seen.execute("CREATE TABLE pages (id TEXT PRIMARY KEY, sha256 TEXT, name BLOB, volume) WITHOUT ROWID")
        self._seen.execute("CREATE INDEX by_volume ON pages (volume) WHERE volume IS NOT NULL")
        weakref.finalize(self, self._seen.close)

    def check(self, items: Iterable[InputPage | InputError]) -> Iterable[InputPage | InputError]:
        """The items, with an error in place of each whose id has had another text."""
        return (self._checked(item) if isinstance(item, InputPage) else item for item in items)

    def count(self, volume: str | None) -> int:
        """How many pages of the volume's new version the run has met."""
        return int(self._seen.execute("SELECT count(*) FROM pages WHERE volume = ?", [volume]).fetchone()[0])

    def _checked(self, item: InputPage) -> InputPage | InputError:
        page = item.page
        volume = page.volume if page.volume_version else None
        row = page.id, text_sha256(page.text), item.name.encode(errors="backslashreplace"), volume
        if self._seen.execute("INSERT OR IGNORE INTO pages VALUES (?, ?, ?, ?)", row).rowcount:
            return item
        sha256, name = self._seen.execute("SELECT sha256, name FROM pages WHERE id = ?", row[:1]).fetchone()
        if sha256 == row[1]:
            return item
        cause = f"the id {page.id!r} already has another text in {name.decode()}. Give each page an id of its own"
        return InputError(item.name, cause, item.line if item.is_record else None)
