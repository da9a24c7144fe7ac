"""Changes the current release. `comparison` says whether a promotion is deserved."""

from collections.abc import Sequence
from pathlib import Path

from zhudag.errors import ZhudagError
from zhudag.releases.catalogue import PROMOTIONS, Catalogue, ProfileFolders
from zhudag.releases.manifest import check_release, read_manifest
from zhudag_trainer.releases.comparison import Comparison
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


def refuse_worse(comparisons: Sequence[Comparison], release: str) -> None:
    if worse := [one for one in comparisons if one.is_worse]:
        others = {one.profile for one in comparisons} - {one.profile for one in worse}
        metrics = ", ".join(f"{one.profile} {one.metric}" for one in worse)
        raise ZhudagError(
            f"{release} is worse than the current release in {metrics}, so it was not promoted."
            + "".join(f" To promote it for {profile} pages alone, add --profile {profile}." for profile in others)
            + " To use it all the same, name it with --model or the `model` setting."
        )


def make_current(catalogue: Catalogue, release: Path, replacing: ProfileFolders) -> None:
    """For the profiles of `replacing`, which gives the releases that this one was compared with.

    A release from elsewhere is copied in, so that it outlasts its own folder or a download cache.
    """

    def change(history: list[ProfileFolders]) -> list[ProfileFolders]:
        for profile, folder in replacing.items():
            if (newer := history[-1][profile]) != folder:
                raise ZhudagError(f"{newer.name} became current meanwhile. Promote again, to compare with it.")
        place = place_for(catalogue, release)
        if place not in catalogue.releases():
            copy_release(release, place)
        return [*history, history[-1] | dict.fromkeys(replacing, place)]

    catalogue.change_history(change)


def roll_back(catalogue: Catalogue) -> None:
    """Undo the last promotion. The release that it made current may be damaged or gone."""

    def change(history: list[ProfileFolders]) -> list[ProfileFolders]:
        if len(history) == 1:
            raise ZhudagError("There is no promotion to roll back: the shipped release is current.")
        try:
            for profile, folder in history[-2].items():
                if folder != history[-1][profile]:
                    check_release(folder)
        except ZhudagError as error:
            raise ZhudagError(
                f"Cannot roll back. {error} Or delete {catalogue.folder / PROMOTIONS} to return to the shipped release."
            ) from None
        return history[:-1]

    catalogue.change_history(change)
