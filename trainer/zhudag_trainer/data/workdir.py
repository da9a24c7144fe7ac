"""The folder of a run's caches and checkpoints."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from zhudag.files import atomic_path


class Workdir:
    """A file is named by all that it depends on, so a changed setting redoes that step and those after it."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._history = folder, hashlib.sha256()

    def next(self, name: str, *inputs: object) -> Path:
        self._history.update(repr((name, inputs)).encode())
        return self._folder / f"{self._history.hexdigest()[:12]}-{name}"


def make_once(path: Path, write: Callable[[Path], object]) -> Path:
    if not path.exists():
        with atomic_path(path) as draft:
            write(draft)
    return path
