"""Whether a release is worse than another: the figures of both on one test set, for each profile."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from zhudag import Corrector
from zhudag.errors import ZhudagError
from zhudag.messages import plural
from zhudag.releases.catalogue import ProfileFolders
from zhudag.releases.manifest import Manifest, ProfileCalibration, check_release, load_release
from zhudag_events import Figures, ProfileName, Source, profile_of
from zhudag_trainer.evaluation.metrics import figures
from zhudag_trainer.evaluation.running import cases, training_hashes
from zhudag_trainer.pairs import Pair, divide, load_pairs
from zhudag_trainer.progress import Progress

PairFiles = Iterable[tuple[Path, Source | None]]  # each with the source that its pairs are taken to have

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


def compare(
    current: ProfileFolders, candidate: Path, pairs: PairFiles, device: str | None, progress: Progress
) -> list[Comparison]:
    """For each profile of `current`. One with pairs is measured on them, and any other is judged by the manifests.

    A profile whose recorded figures cannot be compared is left out, with a message. If all are, that is an error.
    """
    manifests = {folder: check_release(folder) for folder in (*current.values(), candidate)}
    test_sets = _held_out(pairs, manifests.values(), progress)
    load_release(candidate)  # whatever its figures, it has to run here
    corrector = cache(partial(Corrector, device=device))
    comparisons, reasons = [], {}
    for profile, folder in current.items():
        if profile in test_sets:
            old, new = (_measure(corrector(each), test_sets[profile], progress) for each in (folder, candidate))
        else:
            before, after = (_recorded(manifests[each], profile) for each in (folder, candidate))
            if not (before and after and before.test_set == after.test_set):
                reasons[profile] = f"{profile}: {_tested_on(folder, before)}, and {_tested_on(candidate, after)}"
                continue
            old, new = before, after
        comparisons += [Comparison(profile, old.test_set, name, old.metrics[name], new.metrics[name]) for name in GATES]
    if reasons:
        why = f"Figures are comparable only on the same test set ({'; '.join(reasons.values())})."
        pages = f"{' or '.join(reasons)} pages that neither release trained on"
        if not comparisons:
            raise ZhudagError(f"{why} Give --pairs with {pages}, to measure both.")
        progress.say(f"{why} So that profile keeps its release. To promote it too, give --pairs with {pages}.")
    return comparisons


def _recorded(manifest: Manifest, profile: ProfileName) -> Figures | None:
    found = manifest.profiles.get(profile, ProfileCalibration()).figures
    return found if found and GATES.keys() <= found.metrics.keys() else None


def _tested_on(folder: Path, found: Figures | None) -> str:
    return f"{folder.name} {f'was measured on {found.test_set}' if found else 'has no figures'}"


def _held_out(paths: PairFiles, manifests: Iterable[Manifest], progress: Progress) -> dict[ProfileName, list[Pair]]:
    """Each profile's pairs. Of a source that a release trained on, only the test split can judge it."""
    trained_on, test_sets = training_hashes(manifests), defaultdict(list)
    for path, source in paths:
        imported = load_pairs(path, source)
        progress.say(f"{path}: {imported.summary()}")
        pairs = imported.pairs
        if imported.sha256 in trained_on:
            *_, pairs = divide(pairs)
            progress.say(f"{path} was used in training, so only its test split counts: {plural(len(pairs), 'pair')}")
        for pair in pairs:
            test_sets[profile_of(pair.source)].append(pair)
    return test_sets


def _measure(corrector: Corrector, pairs: Sequence[Pair], progress: Progress) -> Figures:
    name, corrected = f"the {plural(len(pairs), 'pair')} given", []
    with progress.tracking(f"Measuring {corrector.version}") as report:
        for case in cases(corrector, name, pairs):
            corrected.append(case)
            report(len(corrected) / len(pairs), plural(len(corrected), "pair"))
    return figures(name, pairs, [case.event for case in corrected], [case.clean_event for case in corrected])
