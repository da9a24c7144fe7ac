"""Measures releases on the pairs that a user names, where their recorded figures cannot be compared."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from zhudag.cli.terminal import plural
from zhudag.release import Manifest
from zhudag_events import ProfileName, Source, profile_of
from zhudag_trainer.pairs import Pair, divide, load_pairs
from zhudag_trainer.releases.comparing import Measured

TestSets = Mapping[ProfileName, Sequence[Pair]]


def held_out(
    paths: Iterable[tuple[Path, Source | None]], manifests: Iterable[Manifest], say: Callable[[str], None]
) -> TestSets:
    """Each profile's pairs. Of a source that a release trained on, only the test split can judge it."""
    trained_on = {source.get("sha256") for manifest in manifests for source in manifest.training.get("data", ())}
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
    from zhudag import Corrector
    from zhudag_trainer.evaluation.figures import figures
    from zhudag_trainer.evaluation.running import cases

    corrector, measured = Corrector(release, device=device), {}
    for profile, pairs in sets.items():
        name, events, clean_events = f"the {plural(len(pairs), 'pair')} given", [], []
        for case in cases(corrector, name, pairs):
            events.append(case.event)
            clean_events.append(case.clean_event)
            advance(1)
        measured[profile] = figures(name, pairs, events, clean_events)
    return measured
