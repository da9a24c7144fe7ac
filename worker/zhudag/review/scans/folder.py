"""The files under `--images`. Nothing else is ever read: a request names a page, never a path."""

import hashlib
import os
import re
import time
from functools import lru_cache
from pathlib import Path

from zhudag.errors import ZhudagError
from zhudag.files import file_sha256
from zhudag.review.scans.files import IMAGE_SUFFIXES, NoScanError, Scan, is_pdf
from zhudag.sequences import natural_order

_FRESH_SECONDS = 5
_SUFFIXES = IMAGE_SUFFIXES | {".pdf"}


def name_key(name: str) -> str:
    """What `P_007a.TIF` shares with `p_7a.jpg`."""
    stem, dot, ending = name.rpartition(".")
    name = stem if dot + ending.lower() in _SUFFIXES else name
    return re.sub(r"\d{1,100}", lambda digits: str(int(digits[0])), name.casefold())


class FolderIndex:
    """The folder's files at one moment."""

    def __init__(self, files: list[Path]) -> None:
        files = sorted(files, key=lambda file: natural_order(file.name))
        self.pdfs = list(filter(is_pdf, files))
        self.folders: dict[Path, dict[str, list[Path]]] = {}  # each one's images by `name_key`, in order
        self.folders_with: dict[str, list[Path]] = {}
        for file in files:
            if not is_pdf(file):
                key = name_key(file.name)
                same = self.folders.setdefault(file.parent, {}).setdefault(key, [])
                if not same:
                    self.folders_with.setdefault(key, []).append(file.parent)
                same.append(file)


class ScanFolder:
    """`path` is a folder, which is searched at any depth, or one PDF or TIFF."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        if not self.path.exists():
            raise ZhudagError(f"There is no {path}. Give --images the folder with the scans, or a PDF.")
        self._list()
        if not (self._index.folders or self._index.pdfs):
            kinds = ", ".join(sorted(_SUFFIXES))
            raise ZhudagError(f"{path} holds no scans. They are files that end in one of {kinds}.")

    def index(self) -> FolderIndex:
        if time.monotonic() > self._stale_at:
            self._list()
        return self._index

    def version(self, scan: Scan) -> str:
        """Changes with the image. Raises if the file has gone, or has become a link that leads outside."""
        if not self._holds(scan.file):
            raise NoScanError(f"{scan.file.name} is no longer in the folder of scans.")
        status = scan.file.stat()
        return hashlib.sha256(ascii((scan, status.st_mtime_ns, status.st_size)).encode()).hexdigest()[:16]

    def sha256(self, file: Path) -> str:
        return _sha256(file, self.version(Scan(file)))

    def _list(self) -> None:
        started = time.monotonic()
        self._stale_at = started + _FRESH_SECONDS  # so that other threads go on with the old index
        files = [self.path] if self.path.suffix.lower() in _SUFFIXES and self.path.is_file() else []
        for parent, folders, names in os.walk(self.path):
            folders[:] = [name for name in folders if not name.startswith(".")]
            found = (Path(parent, name) for name in names if not name.startswith("."))
            files += [f for f in found if f.suffix.lower() in _SUFFIXES and (not f.is_symlink() or self._holds(f))]
        self._index = FolderIndex(files)
        self._stale_at += 100 * (time.monotonic() - started)  # listing takes at most 1% of the server's time

    def _holds(self, file: Path) -> bool:
        return Path(os.path.realpath(file)).is_relative_to(self.path) and file.is_file()


@lru_cache(1024)
def _sha256(file: Path, version: str) -> str:
    try:
        return file_sha256(file)
    except OSError as error:
        raise NoScanError(f"{file.name} cannot be read: {error.strerror}.") from None
