"""Whether a release is worse than another: the figures of both on one test set, for each profile."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from zhudag import Corrector
from zhudag.errors import ZhudagError
from zhudag.messages import plural
from zhudag.releases.manifest import Manifest, ProfileCalibration
from zhudag_events import Figures, ProfileName, Source, profile_of
from zhudag_trainer.evaluation.metrics import figures
from zhudag_trainer.evaluation.running import cases, training_hashes
from zhudag_trainer.pairs import Pair, divide, load_pairs

Measured = Mapping[ProfileName, Figures]

# What a user gets by default, and whether more of it is better.
GATES = {"ser_cut": True, "cer_cut": True, "harmful": False, "false_alarms_per_10k": False}


@dataclass(frozen=True)
class Comparison:
    profile: ProfileName
    test_set: str
    metric: str
    current: float
    candidate: float

    @property
    def is_worse(self) -> bool:
        """True also for a figure that is not a number."""
        return not (self.candidate >= self.current if GATES[self.metric] else self.candidate <= self.current)


@dataclass(frozen=True)
class StoredRelease:
    folder: Path
    manifest: Manifest

    def recorded(self, profile: ProfileName) -> Figures | None:
        figures = self.manifest.profiles.get(profile, ProfileCalibration()).figures
        return figures if figures and GATES.keys() <= figures.metrics.keys() else None


def recorded_figures(
    current: StoredRelease, candidate: StoredRelease, profiles: Sequence[ProfileName]
) -> tuple[Measured, Measured]:
    """The figures in the two manifests, which must come from the same test pages."""
    before, after, faults = {}, {}, []
    for profile in profiles:
        old, new = current.recorded(profile), candidate.recorded(profile)
        if old and new and old.test_set == new.test_set:
            before[profile], after[profile] = old, new
        else:
            faults.append(f"{profile}: {_tested_on(current, old)}, and {_tested_on(candidate, new)}")
    if faults:
        raise ZhudagError(
            f"Figures are comparable only on the same test set ({'; '.join(faults)})."
            f" Give --pairs with {' and '.join(profiles)} pages that neither release trained on, to measure both."
        )
    return before, after


def _tested_on(release: StoredRelease, figures: Figures | None) -> str:
    return f"{release.folder.name} {f'was measured on {figures.test_set}' if figures else 'has no figures'}"


def compare(current: Measured, candidate: Measured) -> list[Comparison]:
    return [
        Comparison(name, current[name].test_set, metric, current[name].metrics[metric], candidate[name].metrics[metric])
        for name in get_args(ProfileName)
        for metric in GATES
    ]


TestSets = Mapping[ProfileName, Sequence[Pair]]


def held_out(
    paths: Iterable[tuple[Path, Source | None]], manifests: Iterable[Manifest], say: Callable[[str], None]
) -> TestSets:
    """Each profile's pairs. Of a source that a release trained on, only the test split can judge it."""
    trained_on = training_hashes(manifests)
    sets = defaultdict(list)
    for path, source in paths:
        imported = load_pairs(path, source)
        say(f"{path}: {imported.summary()}")
        pairs = imported.pairs
        if imported.sha256 in trained_on:
            *_, pairs = divide(pairs)
            say(f"{path} was used in training, so only its test split counts: {plural(len(pairs), 'pair')}")
        for pair in pairs:
            sets[profile_of(pair.source)].append(pair)
    return sets


def measure(release: Path, sets: TestSets, device: str | None, advance: Callable[[int], None]) -> Measured:
    """Calls `advance(1)` for each pair."""

    corrector, measured = Corrector(release, device=device), {}
    for profile, pairs in sets.items():
        name, events, clean_events = f"the {plural(len(pairs), 'pair')} given", [], []
        for case in cases(corrector, name, pairs):
            events.append(case.event)
            clean_events.append(case.clean_event)
            advance(1)
        measured[profile] = figures(name, pairs, events, clean_events)
    return measured
