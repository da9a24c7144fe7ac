"""Whether a release is worse than another: the figures of both on one test set, for each profile."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from zhudag.errors import ZhudagError
from zhudag.release import Manifest, Tuning
from zhudag_events import Figures, ProfileName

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
class Contender:
    folder: Path
    manifest: Manifest

    def recorded(self, profile: ProfileName) -> Figures | None:
        figures = self.manifest.profiles.get(profile, Tuning()).figures
        return figures if figures and GATES.keys() <= figures.metrics.keys() else None


def recorded_figures(
    current: Contender, candidate: Contender, profiles: Sequence[ProfileName]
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


def _tested_on(contender: Contender, figures: Figures | None) -> str:
    return f"{contender.folder.name} {f'was measured on {figures.test_set}' if figures else 'has no figures'}"


def compare(current: Measured, candidate: Measured) -> list[Comparison]:
    return [
        Comparison(name, current[name].test_set, metric, current[name].metrics[metric], candidate[name].metrics[metric])
        for name in get_args(ProfileName)
        for metric in GATES
    ]
