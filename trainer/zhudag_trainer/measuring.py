"""A release's thresholds and figures, from the validation and test pages."""

from collections.abc import Iterator, Sequence
from typing import get_args

from rapidfuzz.distance import Levenshtein

from zhudag.corrector import Corrector
from zhudag.release import Manifest, Release, Tuning
from zhudag_events import EditEvent, Figures, ProfileName
from zhudag_trainer.calibration import tune
from zhudag_trainer.config import TrainingConfig
from zhudag_trainer.evaluation.metrics import figures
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


def corrected(
    learner: Learner, manifest: Manifest, pairs: Sequence[Pair]
) -> Iterator[tuple[Pair, EditEvent, EditEvent]]:
    """Each pair with the events of its two sides, made with counts that leave its document out."""
    corrector = Corrector(Release(learner.model, manifest), device=str(learner.model.device))
    for fold, batch in learner.batches(pairs):
        learner.leave_out(fold)
        noisy = list(corrector.correct_pages(pair.page(pair.noisy) for pair in batch))
        yield from zip(batch, noisy, corrector.correct_pages(pair.page(pair.clean) for pair in batch), strict=True)


def _figures(learner: Learner, profiles: dict[ProfileName, Tuning], splits: Sequence[Split]) -> Figures:
    test = [pair for split in splits for pair in thinned(split.test)]
    pairs, noisy, clean = zip(*corrected(learner, Manifest(version="training", profiles=profiles), test), strict=True)
    name = f"{' + '.join(split.source.name for split in splits)}, test split {Imported(test, []).sha256[:12]}"
    return figures(name, pairs, noisy, clean)
