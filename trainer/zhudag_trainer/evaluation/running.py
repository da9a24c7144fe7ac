"""Loads the release to measure, and runs a corrector over both sides of each pair."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from zhudag.corrector import PageCorrector, loading
from zhudag.releases.manifest import Manifest
from zhudag.rewriter.opinion import Report
from zhudag.settings import Settings
from zhudag_events import ProfileName
from zhudag_trainer.evaluation.page_counts import CorrectedPair, Unseen, unseen_by
from zhudag_trainer.pairs import Pair


@dataclass(frozen=True)
class SystemUnderTest:
    corrector: PageCorrector
    unseen: dict[ProfileName, Unseen]
    trained_on: set[str]  # the hashes of its training data
    witnesses: str | None  # the identity of its index


def load_system(settings: Settings, report: Report | None = None) -> SystemUnderTest:
    """The corrector that the worker would use. `report` hears what its rewriter answers, if it has one."""
    corrector = loading.load_releases(settings)
    releases = {profile: corrector.release_for(profile) for profile in corrector.releases}
    return SystemUnderTest(
        loading.add_rewriter(corrector, settings, report),
        {profile: unseen_by(release.model.ngrams) for profile, release in releases.items()},
        training_hashes(release.manifest for release in releases.values()),
        corrector.witnesses.identity if corrector.witnesses else None,
    )


def training_hashes(manifests: Iterable[Manifest]) -> set[str]:
    return {source.get("sha256") for manifest in manifests for source in manifest.training.get("data", ())}


def cases(corrector: PageCorrector, test_set: str, pairs: Sequence[Pair]) -> Iterator[CorrectedPair]:
    """Lazily, in order. A pair without errors is corrected once."""

    def sides(pair: Pair) -> list[str]:
        return list(dict.fromkeys([pair.noisy, pair.clean]))

    events = corrector.correct_pages(pair.page(text) for pair in pairs for text in sides(pair))
    for pair in pairs:
        found = [next(events) for _ in sides(pair)]
        yield CorrectedPair(test_set, pair, found[0], found[-1])
