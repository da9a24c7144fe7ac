"""A release's thresholds and figures, from the validation and test pages."""

from collections.abc import Sequence
from typing import get_args

from rapidfuzz.distance import Levenshtein

from zhudag.corrector import Corrector
from zhudag.release import Manifest, Release, Tuning
from zhudag_events import EditEvent, Figures, Page, ProfileName
from zhudag_trainer.calibration import tune
from zhudag_trainer.config import TrainingConfig
from zhudag_trainer.evaluation.figures import figures
from zhudag_trainer.learner import Learner
from zhudag_trainer.pairs import Imported, Pair, Split
from zhudag_trainer.preparing import Show

_ERRORS = 100_000  # wrong characters from one source: plenty to measure on, and it cannot drown the other sources


def thinned(pairs: Sequence[Pair]) -> Sequence[Pair]:
    return pairs[:: 1 + sum(Levenshtein.distance(pair.noisy, pair.clean) for pair in pairs) // _ERRORS]


def tunings(learner: Learner, config: TrainingConfig, splits: Sequence[Split], show: Show) -> dict[ProfileName, Tuning]:
    found = {}
    for profile in get_args(ProfileName):
        own = [split for split in splits if split.source.profile == profile and split.source.measured]
        with show(f"Calibrating and measuring {profile}") as report:
            tuning = tune(learner, [thinned(split.validation) for split in own], getattr(config, profile))
            report(0.5, f"confident from {tuning.thresholds.confident}")
            if own:
                tuning = tuning.model_copy(update={"figures": _figures(learner, {profile: tuning}, own)})
        found[profile] = tuning
    return found


def _figures(learner: Learner, profiles: dict[ProfileName, Tuning], splits: Sequence[Split]) -> Figures:
    release = Release(learner.model, Manifest(version="training", profiles=profiles))
    corrector = Corrector(release, device=str(learner.model.device))
    test = [pair for split in splits for pair in thinned(split.test)]
    pairs: list[Pair] = []
    noisy: list[EditEvent] = []
    clean: list[EditEvent] = []
    for fold, batch in learner.batches(test):
        learner.leave_out(fold)
        pairs += batch
        noisy += corrector.correct_pages(Page(id="test", source=pair.source, text=pair.noisy) for pair in batch)
        clean += corrector.correct_pages(Page(id="test", source=pair.source, text=pair.clean) for pair in batch)
    name = f"{' + '.join(split.source.name for split in splits)}, test split {Imported(test, []).sha256[:12]}"
    return figures(name, pairs, noisy, clean)
