"""The stage from end to end: index the witnesses, read the pairs, fit the network, and calibrate it."""

import random
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import get_args

import numpy as np
import torch

from zhudag.errors import ZhudagError
from zhudag.releases.manifest import CalibrationTarget, ProfileCalibration, WitnessPart, WitnessShape
from zhudag.witnesses.edits import MOST_RISK, risks, targets
from zhudag.witnesses.judging.features import READING, VOTE
from zhudag.witnesses.judging.network import Head, WitnessNetwork
from zhudag_events import ProfileName
from zhudag_trainer.calibration.platt import ClaimOutcomes, fit_profile
from zhudag_trainer.calibration.profiles import thinned
from zhudag_trainer.config import Policy, WitnessTraining
from zhudag_trainer.data.sources import TrainingData
from zhudag_trainer.progress import Progress
from zhudag_trainer.training.setup import TrainingModel
from zhudag_trainer.witnesses.examples import Sample, TrainingIndexes, choose_pairs, read_samples, synthetic_pairs
from zhudag_trainer.witnesses.fitting import fit_rounds, lean

_PAGES = 500  # of a source for which the stage names no number
_CLEAN_ONE_IN = 4  # of the pages trained on is also read from its proofread side, where every difference is a variant
_TARGETS: tuple[CalibrationTarget, ...] = get_args(CalibrationTarget)


def train_witnesses(
    trainee: TrainingModel, data: TrainingData, stage: WitnessTraining, progress: Progress
) -> tuple[WitnessNetwork, WitnessPart]:
    """The first stage is trained, and is left as it is."""
    rng, splits = random.Random(f"{data.config.seed} witnesses"), data.splits
    torch.manual_seed(data.config.seed)
    trainee.model.train(False)
    with tempfile.TemporaryDirectory(dir=data.config.workdir, ignore_cleanup_errors=True) as scratch:
        with progress.tracking("Indexing the witnesses"):
            indexes = TrainingIndexes.build([source.path for source in stage.sources], splits, Path(scratch))
        counts = [stage.pages.get(split.source.name, _PAGES) for split in splits]
        with progress.tracking("Collating the pairs with their witnesses") as report:
            chosen = [choose_pairs(s.train, n, indexes.editions, rng) for s, n in zip(splits, counts, strict=True)]
            sides = [(pairs, False) for pairs in (*chosen, synthetic_pairs(chosen, stage.synthetic, rng))]
            for split, pairs in zip(splits, chosen, strict=True):
                sides.append((pairs[: stage.proofread.get(split.source.name, len(pairs) // _CLEAN_ONE_IN)], True))
            examples = []
            for number, (pairs, clean) in enumerate(sides):
                report(number / len(sides), "")
                for sample in read_samples(trainee, pairs, clean=clean):
                    examples += [(lean(lattice), sample.proofread)] if (lattice := indexes.lattice(sample, rng)) else []
        if not examples:
            raise ZhudagError("[witnesses]: no witness has any of the pairs' text. Name other editions of their works.")

        network = WitnessNetwork(WitnessShape(features=(*READING, *VOTE)))
        with progress.tracking("Training (witnesses)") as report:
            fit_rounds(network, examples, stage.epochs, report)
        del examples

        profiles = {}
        for profile in get_args(ProfileName):
            with progress.tracking(f"Calibrating {profile} with witnesses"):
                sets = [
                    choose_pairs(split.validation, min(count, len(thinned(split.validation))), indexes.editions, rng)
                    for split, count in zip(splits, counts, strict=True)
                    if count and split.source.profile == profile and split.source.measured
                ]
                noisy, clean_sides = ([list(read_samples(trainee, p, clean=c)) for p in sets] for c in (False, True))
                profiles[profile] = calibrate(network, indexes, noisy, clean_sides, getattr(stage, profile), rng)
    return network, WitnessPart(shape=network.shape, profiles=profiles)


def calibrate(
    network: WitnessNetwork,
    indexes: TrainingIndexes,
    noisy: Sequence[Sequence[Sample]],
    clean: Sequence[Sequence[Sample]],
    policy: Policy,
    rng: random.Random,
) -> ProfileCalibration:
    """For each source of a profile, its validation pages as read from either side."""
    on_noisy, on_clean = ([_outcomes(network, indexes, some, rng) for some in side] for side in (noisy, clean))
    return fit_profile(on_noisy, on_clean, [sum(len(sample.base) for sample in some) for some in clean], policy)


def _outcomes(
    network: WitnessNetwork, indexes: TrainingIndexes, samples: Iterable[Sample], rng: random.Random
) -> dict[CalibrationTarget, ClaimOutcomes]:
    nothing = np.zeros(0, np.float32), np.zeros(0, bool), np.zeros(0, bool)
    rows = defaultdict(list, {target: [nothing] for target in _TARGETS})
    for sample in samples:
        if lattice := indexes.lattice(sample, rng):
            lattice, logits = network(lattice)
            readings, p = lattice.readings, torch.from_numpy(logits).sigmoid().numpy()
            true = sample.proofread.label(readings) == 1
            spoilt = lattice.by_cell(readings.keeps, (~true[:, Head.RIGHT]).astype(np.float32), 0)
            was_right = np.bincount(readings.cells[0], spoilt[readings.cells[1]]) == 0
            # An edit that is too risky ever to be confident does no harm.
            was_right &= risks(lattice, p)[readings.first] <= MOST_RISK
            # An edit of a protected form is never confident, and to join the cutter's pieces again is no edit.
            base, (reading, cell) = lattice.base, readings.cells
            guarded = np.bincount(reading, base.guard[cell]) > 0
            inner = cell < readings.last[reading] - 1
            as_written = (np.bincount(reading, inner & ~base.is_cut[cell]) == 0) & (readings.syllables == 1)
            as_written &= sum(lattice.unshared) == 0
            for target, among in targets(readings).items():
                at = among & readings.chosen & ~as_written & ~guarded
                rows[target].append((p[at, Head.SOUND], true[at, Head.SOUND], was_right[at]))
            at = readings.keeps
            rows["doubt"].append((1 - p[at, Head.SOUND], ~true[at, Head.SOUND], true[at, Head.SOUND]))
            at = (
                at
                & base.is_cut[readings.first]
                & ~guarded
                & ~np.isin(readings.first, cell[inner & readings.chosen[reading]])
            )
            rows["cut"].append((p[at, Head.BOUNDARY], true[at, Head.BOUNDARY], ~true[at, Head.BOUNDARY]))
    return {target: ClaimOutcomes(*map(np.concatenate, zip(*found, strict=True))) for target, found in rows.items()}
