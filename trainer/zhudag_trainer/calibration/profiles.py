"""A release's thresholds and figures, from the validation and test pages."""

from collections.abc import Iterator, Sequence
from typing import get_args

from rapidfuzz.distance import Levenshtein

from zhudag.corrector import Corrector
from zhudag.releases.manifest import Manifest, ProfileCalibration, Release
from zhudag_events import EditEvent, Figures, ProfileName
from zhudag_trainer.calibration.platt import calibrate_profile
from zhudag_trainer.config import TrainingConfig
from zhudag_trainer.evaluation.metrics import figures
from zhudag_trainer.pairs import Imported, Pair, Split
from zhudag_trainer.progress import Progress
from zhudag_trainer.training.setup import TrainingModel

_ERRORS = 100_000  # wrong characters from one source: plenty to measure on, and it cannot drown the other sources


def thinned(pairs: Sequence[Pair]) -> Sequence[Pair]:
    return pairs[:: 1 + sum(Levenshtein.distance(pair.noisy, pair.clean) for pair in pairs) // _ERRORS]


def calibrate_profiles(
    trainee: TrainingModel, config: TrainingConfig, splits: Sequence[Split], progress: Progress
) -> dict[ProfileName, ProfileCalibration]:
    found = {}
    for profile in get_args(ProfileName):
        own = [split for split in splits if split.source.profile == profile and split.source.measured]
        with progress.tracking(f"Calibrating and measuring {profile}") as report:
            fitted = calibrate_profile(trainee, [thinned(split.validation) for split in own], getattr(config, profile))
            report(0.5, f"confident from {fitted.thresholds.confident}")
            if own:
                fitted = fitted.model_copy(update={"figures": _figures(trainee, {profile: fitted}, own)})
        found[profile] = fitted
    return found


def corrected(
    trainee: TrainingModel, manifest: Manifest, pairs: Sequence[Pair]
) -> Iterator[tuple[Pair, EditEvent, EditEvent]]:
    """Each pair with the events of its two sides, made with counts that leave its document out."""
    corrector = Corrector(Release(trainee.model, manifest), device=str(trainee.model.device))
    for fold, batch in trainee.batches(pairs):
        trainee.leave_out(fold)
        noisy = list(corrector.correct_pages(pair.page(pair.noisy) for pair in batch))
        yield from zip(batch, noisy, corrector.correct_pages(pair.page(pair.clean) for pair in batch), strict=True)


def _figures(
    trainee: TrainingModel, profiles: dict[ProfileName, ProfileCalibration], splits: Sequence[Split]
) -> Figures:
    test = [pair for split in splits for pair in thinned(split.test)]
    pairs, noisy, clean = zip(*corrected(trainee, Manifest(version="training", profiles=profiles), test), strict=True)
    name = f"{' + '.join(split.source.name for split in splits)}, test split {Imported(test, []).sha256[:12]}"
    return figures(name, pairs, noisy, clean)
