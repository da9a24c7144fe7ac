"""The releases on this machine, which of them is current, and which one a user means by a name."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import get_args

from filelock import FileLock
from platformdirs import user_data_path
from pydantic import BaseModel, ValidationError

from zhudag.errors import ZhudagError
from zhudag.files import atomic_write
from zhudag.releases import manifest
from zhudag.settings import Settings, load_settings
from zhudag_events import ProfileName

PROFILES: tuple[ProfileName, ...] = get_args(ProfileName)
PROMOTIONS = ".promotions.json"  # no version begins with a dot
_HUB_ID = re.compile(
    r"(?P<scheme>hf://)?(?P<repository>(?P<owner>\w[\w-]*)/\w[\w.-]*)(@(?P<revision>\w[\w.-]*))?", re.ASCII
)

ProfileFolders = dict[ProfileName, Path]  # the release of each profile


def models_folder(settings: Settings | None = None) -> Path:
    """The `models` setting, or else the user's own folder. It may not exist yet."""
    chosen = (settings or load_settings()).models
    return chosen.expanduser() if chosen else user_data_path("zhudag", appauthor=False) / "models"


class _Promotions(BaseModel):
    # The current release after each promotion: a folder's name, or one for each profile. None is the shipped release,
    # whose version changes with zhudag's.
    history: list[str | dict[ProfileName, str | None] | None]


@dataclass(frozen=True)
class Catalogue:
    folder: Path

    def releases(self) -> list[Path]:
        """The shipped release, then the others by name."""
        found = (path.parent for path in self.folder.glob(f"[!.]*/{manifest.MANIFEST}"))
        return [manifest.SHIPPED, *sorted(found)]

    def history(self) -> list[ProfileFolders]:
        """The shipped release, then each promotion that has not been rolled back. The last is current."""
        path = self.folder / PROMOTIONS
        try:
            entries = _Promotions.model_validate_json(path.read_bytes()).history
        except FileNotFoundError:
            entries = []
        except (OSError, ValidationError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is damaged"
            raise ZhudagError(
                f"{path}, which names the current release, cannot be read: {cause}."
                " Check the `models` setting, or delete the file to return to the shipped release."
            ) from None
        named = [entry if isinstance(entry, dict) else dict.fromkeys(PROFILES, entry) for entry in (None, *entries)]
        return [
            {profile: self.folder / name if (name := names.get(profile)) else manifest.SHIPPED for profile in PROFILES}
            for names in named
        ]

    def current(self, profile: ProfileName) -> Path:
        folder = self.history()[-1][profile]
        if folder != manifest.SHIPPED and not folder.is_dir():
            raise ZhudagError(f"The current release, {folder}, is gone. Put it back, or run `zhudag models rollback`.")
        return folder

    def change_history(self, change: Callable[[list[ProfileFolders]], list[ProfileFolders]]) -> None:
        """One change at a time, and a reader sees the old history or the new."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / ".promotions.lock"):
            entries = [_entry(folders) for folders in change(self.history())[1:]]
            with atomic_write(self.folder / PROMOTIONS) as file:
                file.write(f"{_Promotions(history=entries).model_dump_json()}\n".encode())


def _entry(folders: ProfileFolders) -> str | dict[ProfileName, str | None] | None:
    names = {profile: None if folder == manifest.SHIPPED else folder.name for profile, folder in folders.items()}
    return names["ocr"] if len(set(names.values())) == 1 else names


def find_releases(settings: Settings) -> ProfileFolders:
    """The folder of the release that the settings choose for each profile."""
    find = cache(partial(find_release, models=models_folder(settings)))  # a name is looked up once
    return {
        profile: find(name) if (name := settings.model_for(profile)) else find(profile=profile) for profile in PROFILES
    }


def find_release(model: str | Path | None = None, models: Path | None = None, profile: ProfileName = "ocr") -> Path:
    """The folder of a release, by default `profile`'s current one. Only a string like owner/name may be downloaded."""
    if isinstance(model, Path):
        return _existing(model)
    catalogue = Catalogue(models or models_folder())
    if not model:
        return catalogue.current(profile)
    if matches := _local_matches(model, catalogue):
        if len({(folder / manifest.MANIFEST).read_bytes() for folder in matches}) > 1:
            raise ZhudagError(
                f"'{model}' may mean {' or '.join(map(str, matches))}, which differ."
                " Give the folder's whole path, or `shipped` for the release that comes with zhudag."
            )
        return matches[0]
    # Beside a folder `runs`, `runs/v2` is a slip of the pen, and must not fetch a stranger's model.
    if (hub := _HUB_ID.fullmatch(model)) and (hub["scheme"] or not Path(hub["owner"]).is_dir()):
        return _download(hub["repository"], hub["revision"])
    if Path(model).name != model or Path(model).exists():
        return _existing(Path(model))
    names = ", ".join(folder.name for folder in catalogue.releases())
    raise ZhudagError(
        f"There is no release '{model}', here or in {catalogue.folder}."
        f" Name one of: {names}; a release's folder; or a Hugging Face id, as owner/name."
    )


def _local_matches(model: str, catalogue: Catalogue) -> list[Path]:
    matches = [folder for folder in catalogue.releases() if model in _names(folder)]
    with suppress(OSError):  # no path is this long
        if (Path(model) / manifest.MANIFEST).is_file():
            matches.append(Path(model).absolute())
    return matches


def _names(folder: Path) -> set[str]:
    try:
        return {folder.name, manifest.read_manifest(folder).version}
    except ZhudagError:  # one damaged release must not hide the others
        return {folder.name}


def _existing(folder: Path) -> Path:
    if not folder.is_dir():
        raise ZhudagError(
            f"There is no folder {folder}. Name a release's folder, a version from `zhudag models list`,"
            " or a Hugging Face id, as hf://owner/name."
        )
    return folder


def _download(repository: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    files = [manifest.MANIFEST, manifest.CARD, *manifest.MODEL_FILES, manifest.WITNESS_FILE]
    try:
        return Path(snapshot_download(repository, revision=revision, allow_patterns=files))
    except Exception as error:  # the library lets its HTTP client's errors through, and changes clients
        cause = str(error).strip().partition("\n")[0]
        raise ZhudagError(
            f"'{repository}' is not a folder here, and Hugging Face did not give it ({cause})."
            " Check the name and the network, and set HF_TOKEN for a private repository."
        ) from None
