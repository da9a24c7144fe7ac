"""The releases on this machine: the shipped one, those in the models folder, and which of them is current."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path
from pydantic import BaseModel, ValidationError

from zhudag import release
from zhudag.errors import ZhudagError
from zhudag.settings import Settings, load_settings

PROMOTIONS = ".promotions.json"  # no version begins with a dot


def models_folder(settings: Settings | None = None) -> Path:
    """The `models` setting, or else the user's own folder. It may not exist yet."""
    chosen = (settings or load_settings()).models
    return chosen.expanduser() if chosen else user_data_path("zhudag", appauthor=False) / "models"


class _Promotions(BaseModel):
    # Folder names, the current release's last. None is the shipped release, whose version changes with zhudag's.
    history: list[str | None]


@dataclass(frozen=True)
class Catalogue:
    folder: Path

    def releases(self) -> list[Path]:
        """The shipped release, then the others by name."""
        found = (manifest.parent for manifest in self.folder.glob(f"[!.]*/{release.MANIFEST}"))
        return [release.SHIPPED, *sorted(found)]

    def history(self) -> list[Path]:
        """The shipped release, then each promotion that has not been rolled back. The last is current."""
        path = self.folder / PROMOTIONS
        try:
            names = _Promotions.model_validate_json(path.read_bytes()).history
        except FileNotFoundError:
            names = []
        except (OSError, ValidationError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is damaged"
            raise ZhudagError(
                f"{path}, which names the current release, cannot be read: {cause}."
                " Check the `models` setting, or delete the file to return to the shipped release."
            ) from None
        return [release.SHIPPED, *(self.folder / name if name else release.SHIPPED for name in names)]

    def current(self) -> Path:
        folder = self.history()[-1]
        if folder != release.SHIPPED and not folder.is_dir():
            raise ZhudagError(f"The current release, {folder}, is gone. Put it back, or run `zhudag models rollback`.")
        return folder

    def change_history(self, change: Callable[[list[Path]], list[Path]]) -> None:
        """One change at a time, and a reader sees the old history or the new."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / ".promotions.lock"):
            names = [None if folder == release.SHIPPED else folder.name for folder in change(self.history())[1:]]
            draft = self.folder / f"{PROMOTIONS}.new"
            draft.write_text(_Promotions(history=names).model_dump_json() + "\n", "utf-8")
            draft.replace(self.folder / PROMOTIONS)
