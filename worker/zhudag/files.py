"""The lists that users keep in text files, an entry on each line."""

from pathlib import Path

from zhudag.errors import ZhudagError


def read_lines(path: Path, entries: str) -> list[str]:
    """`entries` says what the file lists, for the messages."""
    try:
        return path.read_text(encoding="utf-8-sig").splitlines()
    except OSError as error:
        raise ZhudagError(f"Cannot read the {entries} in {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ZhudagError(f"The {entries} in {path} are not UTF-8. Save the file as UTF-8.") from None
