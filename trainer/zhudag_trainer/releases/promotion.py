"""Changes the current release. `comparison` says whether a promotion is deserved."""

from pathlib import Path

from zhudag.errors import ZhudagError
from zhudag.releases.catalogue import PROMOTIONS, Catalogue
from zhudag.releases.manifest import check_release, read_manifest
from zhudag_trainer.releases.writing import copy_release, refuse_existing


def place_for(catalogue: Catalogue, release: Path) -> Path:
    """Where the catalogue holds this release, or else the free folder that it would be copied to."""
    manifest = read_manifest(release)
    if held := [folder for folder in catalogue.releases() if folder.resolve() == release.resolve()]:
        return held[0]
    place = catalogue.folder / manifest.version
    if place not in catalogue.releases() or check_release(place) != manifest:
        refuse_existing(place)
    return place


def make_current(catalogue: Catalogue, release: Path, replacing: Path) -> None:
    """A release from elsewhere is copied in, so that it outlasts its own folder or a download cache."""

    def change(history: list[Path]) -> list[Path]:
        if history[-1] != replacing:
            raise ZhudagError(f"{history[-1].name} became current meanwhile. Promote again, to compare with it.")
        place = place_for(catalogue, release)
        if place not in catalogue.releases():
            copy_release(release, place)
        return [*history, place]

    catalogue.change_history(change)


def roll_back(catalogue: Catalogue) -> None:
    """Undo the last promotion. The release that it made current may be damaged or gone."""

    def change(history: list[Path]) -> list[Path]:
        if len(history) == 1:
            raise ZhudagError("There is no promotion to roll back: the shipped release is current.")
        try:
            check_release(history[-2])
        except ZhudagError as error:
            raise ZhudagError(
                f"Cannot roll back. {error} Or delete {catalogue.folder / PROMOTIONS} to return to the shipped release."
            ) from None
        return history[:-1]

    catalogue.change_history(change)
