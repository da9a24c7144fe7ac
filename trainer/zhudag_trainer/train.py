"""A training run from end to end: read, count, fit each stage, calibrate, measure, and write the release."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from zhudag.releases.catalogue import find_release
from zhudag.releases.manifest import Manifest, load_release
from zhudag_trainer.calibration.ocr_confidence import by_engine, try_engine
from zhudag_trainer.calibration.profiles import calibrate_profiles
from zhudag_trainer.config import TrainingConfig
from zhudag_trainer.data.batches import HostBatch
from zhudag_trainer.data.sampler import BatchSampler, PairPool
from zhudag_trainer.data.sources import TrainingData
from zhudag_trainer.progress import Progress
from zhudag_trainer.releases.writing import refuse_existing, round_as_stored, write_release
from zhudag_trainer.training.hard_negatives import with_negatives
from zhudag_trainer.training.loop import StageSpec, fit
from zhudag_trainer.training.losses import Loss, cutter_loss, encoder_loss, joint_loss, ranker_loss
from zhudag_trainer.training.setup import TrainingModel, prepare_model
from zhudag_trainer.witnesses.stage import train_witnesses


def train(config: TrainingConfig, output: Path, device: torch.device, progress: Progress) -> Manifest:
    """Write a release to `output`. Run again after an interruption, it goes on from its last checkpoint."""
    refuse_existing(output)
    base = load_release(find_release(config.base)) if config.base else None
    data = TrainingData(config, progress)
    engines = by_engine(data.with_confidences)
    trainee = prepare_model(data, base, device, progress)
    _fit_stages(trainee, data, progress)

    round_as_stored(trainee.model)
    profiles = calibrate_profiles(trainee, config, data.splits, progress)
    if base:  # a profile with no pairs of its own here keeps its thresholds, but they are no longer measured
        kept = {name: each.model_copy(update={"figures": None}) for name, each in base.manifest.profiles.items()}
        profiles = {name: each if each.figures else kept.get(name, each) for name, each in profiles.items()}
    results = {}
    for engine, pairs in engines.items():
        with progress.tracking(f"Fitting the confidences of {engine}"):
            results[engine] = try_engine(trainee, profiles["ocr"], config.ocr, engine, pairs)
        progress.say(f"Confidences of {engine}, {results[engine]}")
    witnesses, witness_part = (base.witnesses, base.manifest.witnesses) if base else (None, None)
    if config.witnesses:
        witnesses, witness_part = train_witnesses(trainee, data, config.witnesses, progress)
    trainee.leave_out(None)
    training = data.record()
    training["confidences"] = {engine: asdict(result) for engine, result in results.items()}
    training["data"][:0] = base.manifest.training.get("data", []) if base else []
    trusted = {engine: result.trust for engine, result in results.items() if result.kept}
    manifest = Manifest(
        version=config.version,
        profiles=profiles,
        confidences=trusted,
        bf16=trainee.bf16,
        witnesses=witness_part,
        training=training,
    )
    write_release(trainee.model, manifest, output, witnesses)
    return manifest


def _fit_stages(trainee: TrainingModel, data: TrainingData, progress: Progress) -> None:
    model, config = trainee.model, data.config
    with progress.tracking("Counting confusions"):
        pool = PairPool(config, data.corpus, data.splits)
    validation = [HostBatch.of(*batch) for batch in trainee.batches(data.checked)]
    whole = nn.ModuleList([model.cutter, model.encoder, model.judge])
    for name, part, loss in (
        ("cutter", model.cutter, cutter_loss),
        ("pretraining", model.encoder, encoder_loss),
        ("encoder", model.encoder, encoder_loss),
        ("ranker", model.judge, ranker_loss),
        ("joint", whole, joint_loss),
        ("refinement", whole, joint_loss),
        ("negatives", model.judge, ranker_loss),
    ):
        if stage := getattr(config, name):
            with progress.tracking(f"Training ({name})") as report:
                seed, checkpoint = f"{config.seed} {name}", data.workdir.next(f"{name}.pt", stage)
                sampler = BatchSampler(pool, stage, masked=name == "pretraining")
                if name == "negatives":
                    sampler = with_negatives(trainee, sampler, seed, checkpoint.with_suffix(".json"))
                spec = StageSpec(part, partial(_loss, trainee, loss), sampler, stage, seed, validation, trainee.bf16)
                fit(model, spec, checkpoint, report)


def _loss(trainee: TrainingModel, loss: Loss, batch: HostBatch) -> Tensor:
    with trainee.autocast():
        return loss(trainee.model, trainee.take(batch))
