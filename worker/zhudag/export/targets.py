"""Which file each volume of an export goes to, and what it is called."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Literal

from zhudag.errors import ZhudagError
from zhudag.files import names_a_folder
from zhudag.ingest import STANDARD_INPUT, InputError, find_files
from zhudag.ingest.files import unpacked_name
from zhudag.store.keys import key_of
from zhudag.writers.dispatch import check_suffix, format_of

ExportFormat = Literal["text", "tei", "jsonl", "pairs", "terms", "archive"]
Target = Path | BinaryIO

DELIMITERS = {".csv": ",", ".tsv": "\t"}

_SUFFIXES = {"text": ".txt", "tei": ".xml", "jsonl": ".jsonl", "pairs": ".jsonl", "terms": ".txt"}
_PLAIN_NAME = re.compile(r"[^\x00-\x20<>:\"/\\|?*.~-][^\x00-\x1f<>:\"/\\|?*]{0,59}")


def is_folder(out: str | Path | BinaryIO) -> bool:
    """A new name with no ending is one too."""
    return isinstance(out, str | Path) and (names_a_folder(out) or not (Path(out).suffix or Path(out).exists()))


def format_for_file(out: Path, form: ExportFormat | None) -> ExportFormat:
    """`.txt` suits every format, and any other ending only its own."""
    suffix, named = out.suffix.lower(), format_of(out)
    if not form:
        if (named := named if suffix else "text") not in ("text", "tei", "jsonl"):
            raise ZhudagError(f"Cannot tell the format from {suffix}. Use .txt, .xml or .jsonl, or give --format.")
        return named
    if (form == "pairs" and suffix in DELIMITERS) or (suffix == ".json" and _SUFFIXES[form] == ".jsonl"):
        return form
    if suffix in DELIMITERS or named not in (None, "text", format_of(out.with_suffix(_SUFFIXES[form]))):
        raise ZhudagError(f"The format {form} is not written as {suffix}. Name a {_SUFFIXES[form]} file.")
    check_suffix(out)
    return form


def volume_files(folder: Path, form: ExportFormat, names: list[str]) -> list[Path]:
    folded = Counter(name.casefold() for name in names)
    return [folder / (_file_name(name, folded[name.casefold()] == 1) + _SUFFIXES[form]) for name in names]


def copies_of(root: Path, out: Target, folder: Path | None) -> Iterator[tuple[Path, Target]]:
    """The file `root`, or each file in that folder, with where its copy goes. No copy takes an original's place."""
    if root == STANDARD_INPUT or (root.exists() and not (root.is_file() or root.is_dir())):
        raise ZhudagError("The original is read twice, so it cannot be a pipe. Give --into a file.")
    if root.is_dir() and (not folder or folder.resolve().is_relative_to(root.resolve())):
        raise ZhudagError(f"{root} is a folder, so give -o a folder for the copies, outside it.")
    for path in find_files([root]):
        if isinstance(path, InputError):
            raise path
        file = folder / unpacked_name(path.relative_to(root if root.is_dir() else root.parent)) if folder else out
        if isinstance(file, Path) and file.exists():
            is_within = root.is_dir() and file.resolve().is_relative_to(root.resolve())
            if is_within or (path.exists() and file.samefile(path)):
                raise ZhudagError(f"{file} is an original, and an original is never overwritten. Name another for -o.")
        yield path, file


def provenance_file(file: Target) -> Path | None:
    """BDRC's TEI has no place for who made a correction, so that goes beside it."""
    if isinstance(file, Path) and (file.is_file() or not file.exists()):
        return file.with_suffix(".provenance.jsonl")
    return None


def _file_name(volume: str, unique: bool) -> str:
    """A name that is no plain file name gets a hash after it, so that two volumes never share a file."""
    if unique and _PLAIN_NAME.fullmatch(volume):
        return volume
    plain = re.sub(r"[^\w\u0f00-\u0fff]+", "_", volume).strip("_")[-50:]
    return f"{plain}-{key_of(volume).hex()[:12]}".lstrip("-")
