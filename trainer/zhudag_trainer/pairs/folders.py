"""Pairs from a folder that holds `transcribed/` and `reviewed/`, with the same file names in each."""

from collections.abc import Iterator
from pathlib import Path

from zhudag.errors import ZhudagError
from zhudag.ingest import InputError, find_files
from zhudag.ingest.readers.text import FORM_FEED
from zhudag_trainer.pairs.pair import Dropped
from zhudag_trainer.pairs.tables import Row
from zhudag_trainer.records import MAX_LINE_CHARACTERS, plain_suffix, read_lines

_SIDES = ("transcribed", "reviewed")


def read_folders(folder: Path) -> Iterator[Row | Dropped]:
    """A subfolder is a document, and so is a file of several pages at the top."""
    children = {child.name.lower(): child for child in folder.iterdir() if child.is_dir()}
    if missing := [f"{side}/" for side in _SIDES if side not in children]:
        raise ZhudagError(
            f"{folder} has no {' or '.join(missing)}. A folder of pairs holds transcribed/ and reviewed/"
            " (or links to them), with the same file names in each."
        )
    transcribed, reviewed = (_files(children[side]) for side in _SIDES)
    for key, file in (transcribed | reviewed).items():
        if plain_suffix(file) != ".txt":
            yield Dropped(file.relative_to(folder).as_posix(), "not a .txt file")
        elif key not in transcribed or key not in reviewed:
            yield Dropped(file.relative_to(folder).as_posix(), "no partner")
        else:
            yield from _rows(file.relative_to(children["reviewed"]), transcribed[key], file)


def _files(side: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for file in find_files([side]):
        if isinstance(file, InputError):
            raise file
        if (other := files.setdefault(file.relative_to(side).as_posix().casefold(), file)) != file:
            raise ZhudagError(f"{other} and {file} differ only in letter case, so neither has one partner. Rename one.")
    return files


def _rows(relative: Path, transcribed: Path, reviewed: Path) -> Iterator[Row | Dropped]:
    name = relative.as_posix().encode(errors="backslashreplace").decode()
    noisy, clean = _pages(transcribed), _pages(reviewed)
    if noisy is None or clean is None:
        yield Dropped(name, "too large")
    elif len(noisy) != len(clean):
        yield Dropped(name, "sides do not align")
    else:
        doc = name.rpartition("/")[0] or (name if len(noisy) > 1 else "")
        for number, sides in enumerate(zip(noisy, clean, strict=True), 1):
            place = f"{name}#{number}" if len(noisy) > 1 else name
            yield place, {"id": place, "doc": doc, "noisy": sides[0], "clean": sides[1]}


def _pages(file: Path) -> list[str] | None:
    if file.stat().st_size > MAX_LINE_CHARACTERS:
        return None
    text = "".join(read_lines(file)).rstrip("\n").removesuffix(FORM_FEED)
    return [page.strip() for page in text.split(FORM_FEED)]
