"""Which files a result may replace. Every command that takes `-o FILE` asks here before it starts its work."""

import codecs
from pathlib import Path

from zhudag.errors import ZhudagError
from zhudag.settings import Settings

_STORE_SUFFIXES = (".sqlite", ".sqlite3", ".db", ".db3", ".s3db")
_JOURNALS = ("-wal", "-shm", "-journal")  # which SQLite keeps beside a database
_SQLITE = b"SQLite format 3\0"
_OPENING_BYTES = 1 << 13


def check_not_in_use(out: Path, settings: Settings, store: str | None = None) -> None:
    """Refuse any store, a release's file, and a file that a setting names, whatever options were given."""
    name = out.resolve().name
    database = out.resolve().with_name(name.rpartition("-")[0] if name[1:].endswith(_JOURNALS) else name)
    if store and _is_same(database, Path(store.removeprefix("sqlite:///")).expanduser()):
        raise ZhudagError(f"{out} is the store itself. Name another file for -o.")
    if database.suffix.lower() in _STORE_SUFFIXES or _opening(database).startswith(_SQLITE):
        raise ZhudagError(f"{out} names a database, which -o never writes. To fill a store, give --store to `correct`.")
    if out.exists() and out.resolve().with_name("release.json").exists():
        raise ZhudagError(f"{out} belongs to a release, and a release is never overwritten. Name another file.")
    for setting, value in settings:
        if isinstance(value, Path) and _is_same(out, value):
            raise ZhudagError(f"{out} is the file of the setting `{setting}`. Name another file for -o.")


def could_be_result(out: Path, form: str) -> bool:
    """Whether nothing is at `out`, or text or Parquet, as is about to be written: the result of an earlier run."""
    opening = _opening(out)
    if not opening or form == "parquet":
        return opening[:4] in (b"", b"PAR1")
    encoding = "utf-16" if opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"
    try:
        text = codecs.getincrementaldecoder(encoding)().decode(opening)
    except UnicodeDecodeError:
        return False
    return not text.startswith(("%PDF", "PK\3\4", "PAR1", "{\\rtf"))


def _is_same(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()


def _opening(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(_OPENING_BYTES)
