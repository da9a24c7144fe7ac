"""Loads the release to measure, and runs a corrector over both sides of each pair."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from zhudag.catalogue import models_folder
from zhudag.locating import find_release
from zhudag.release import load_release
from zhudag.settings import load_settings
from zhudag.stream.routing import ByProfile, Corrects
from zhudag_events import ProfileName
from zhudag_trainer.evaluation.page_counts import CorrectedPair
from zhudag_trainer.evaluation.zones import Unseen, unseen_by
from zhudag_trainer.pairs import Pair


@dataclass(frozen=True)
class SystemUnderTest:
    corrector: Corrects
    unseen: dict[ProfileName, Unseen]
    trained_on: set[str]  # the hashes of its training data


def load_system(model: str | None, profiles: set[ProfileName]) -> SystemUnderTest:
    """The releases that the worker would use for these profiles."""
    settings = load_settings(model=model)
    folders = {profile: find_release(settings.model_for(profile), models_folder(settings)) for profile in profiles}
    releases = {folder: load_release(folder) for folder in set(folders.values())}

    from zhudag import Corrector  # slow, so a mistyped name is reported first

    correctors = {folder: Corrector(release, device=settings.device) for folder, release in releases.items()}
    return SystemUnderTest(
        ByProfile({profile: correctors[folder] for profile, folder in folders.items()}),
        {profile: unseen_by(releases[folder].model.ngrams) for profile, folder in folders.items()},
        {data.get("sha256") for release in releases.values() for data in release.manifest.training.get("data", ())},
    )


def cases(corrector: Corrects, test_set: str, pairs: Sequence[Pair]) -> Iterator[CorrectedPair]:
    """Lazily, in order. A pair without errors is corrected once."""

    def sides(pair: Pair) -> list[str]:
        return list(dict.fromkeys([pair.noisy, pair.clean]))

    events = corrector.correct_pages(pair.page(text) for pair in pairs for text in sides(pair))
    for pair in pairs:
        found = [next(events) for _ in sides(pair)]
        yield CorrectedPair(test_set, pair, found[0], found[-1])
