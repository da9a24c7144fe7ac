"""Finds the release that a user means by a version, a folder or a Hugging Face id."""

import re
from contextlib import suppress
from pathlib import Path

from zhudag import release
from zhudag.catalogue import Catalogue, models_folder
from zhudag.errors import ZhudagError

_HUB_ID = re.compile(
    r"(?P<scheme>hf://)?(?P<repository>(?P<owner>\w[\w-]*)/\w[\w.-]*)(@(?P<revision>\w[\w.-]*))?", re.ASCII
)


def find_release(model: str | Path | None = None, models: Path | None = None) -> Path:
    """The folder of a release, by default the current one. Only a string of the form owner/name may be downloaded."""
    if isinstance(model, Path):
        return _existing(model)
    catalogue = Catalogue(models or models_folder())
    if not model:
        return catalogue.current()
    if matches := _local_matches(model, catalogue):
        if len({(folder / release.MANIFEST).read_bytes() for folder in matches}) > 1:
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
        if (Path(model) / release.MANIFEST).is_file():
            matches.append(Path(model).absolute())
    return matches


def _names(folder: Path) -> set[str]:
    try:
        return {folder.name, release.read_manifest(folder).version}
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

    files = [release.MANIFEST, release.CARD, *release.MODEL_FILES]
    try:
        return Path(snapshot_download(repository, revision=revision, allow_patterns=files))
    except Exception as error:  # the library lets its HTTP client's errors through, and changes clients
        cause = str(error).strip().partition("\n")[0]
        raise ZhudagError(
            f"'{repository}' is not a folder here, and Hugging Face did not give it ({cause})."
            " Check the name and the network, and set HF_TOKEN for a private repository."
        ) from None
