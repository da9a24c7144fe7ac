"""Find the files that the user means."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from zhudag.ingest.document import STANDARD_INPUT, InputError

# Scans, and the lists that Transkribus and BDRC's jobs write, lie beside the text. Any other file is read or reported.
_NEVER_TEXT = (".tif", ".tiff", ".jpg", ".jpeg", ".jp2", ".png", "thumbs.db", "desktop.ini")
_LISTS = ("mets.xml", "metadata.xml", "success.json")
_BESIDE_PARQUET = re.compile(r"(.+?)(?:-errors\.jsonl|(?:-errors|-gv)?\.jsonl\.(?:gz|zst))")


def find_files(paths: Iterable[str | Path]) -> Iterator[Path | InputError]:
    """Yield the files in the order given, and a folder's files at any depth with page 2 before page 10."""
    for path in map(Path, paths):
        found = False
        for file in _walk(path, frozenset()):
            found = True
            yield file
        if not found:
            yield InputError(str(path), "this folder has no text in it. Page images need OCR first")


def _walk(path: Path, ancestors: frozenset[Path]) -> Iterator[Path | InputError]:
    try:
        if path == STANDARD_INPUT or not path.is_dir():
            yield path
        elif (folder := path.resolve()) not in ancestors:  # a link may lead back up
            for name in names_in(path):
                yield from _walk(path / name, ancestors | {folder})
    except OSError as error:
        yield unreadable(path, error)


def names_in(folder: Path) -> list[str]:
    """What may hold text, in order."""
    names = {child.name for child in folder.iterdir()}

    def is_input(name: str) -> bool:
        if name.startswith(".") or name.lower().endswith(_NEVER_TEXT) or name.lower() in _LISTS:
            return False
        return not ((log := _BESIDE_PARQUET.fullmatch(name)) and f"{log[1]}.parquet" in names)

    return sorted(filter(is_input, names), key=lambda name: (natural_order(name), name))


def natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name.casefold())


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(str(path), f"{error.strerror or error}. Check the path and its permissions")
