"""A folder's hidden record of the volumes that have gone from it into a topic or a store."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from zhudag.ingest.document import InputError

NOTES = ".zhudag-ids"  # a note in JSON on each line; a later one of the same files and volume replaces the earlier


class Note(NamedTuple):
    files: str  # a file's name, or a series' pattern
    volume: str
    pages: int = 0  # the most that the file has had
    sampled: Sequence[str] = ()  # the files that `sample` was taken from
    sample: Sequence[int] = ()


class Notes:
    def __init__(self, folder: Path) -> None:
        self._path = folder / NOTES

    def of(self, files: str) -> dict[str, Note]:
        """By volume, as several may have had these file names in turn."""
        return self._all[files]

    def add(self, note: Note) -> None:
        self._all[note.files][note.volume] = note
        # Where no note can be left, a name lasts as long as the content does.
        with suppress(OSError), self._path.open("a", encoding="utf-8") as notes:
            notes.write(json.dumps(note) + "\n")

    @cached_property
    def _all(self) -> defaultdict[str, dict[str, Note]]:
        found: defaultdict[str, dict[str, Note]] = defaultdict(dict)
        try:
            lines = self._path.read_text("utf-8-sig").splitlines() if self._path.exists() else []
            for line in filter(str.strip, lines):
                files, volume, pages, sampled, sample = Note(*json.loads(line))
                note = Note(str(files), str(volume), int(pages), list(map(str, sampled)), list(map(int, sample)))
                found[note.files][note.volume] = note
        except (ValueError, TypeError, RecursionError):
            cause = "it is damaged. Restore it, or delete it to name the volumes afresh"
            raise InputError(str(self._path), cause) from None
        return found
