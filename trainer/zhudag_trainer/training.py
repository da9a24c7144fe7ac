"""A training run from end to end: read, count, fit each stage, calibrate, measure, and write the release."""

import random
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from zhudag.locating import find_release
from zhudag.release import Manifest, load_release
from zhudag_trainer.batches import Segmented
from zhudag_trainer.config import TrainingConfig
from zhudag_trainer.fitting import Lesson, fit
from zhudag_trainer.learner import Learner
from zhudag_trainer.losses import Loss, cutter_loss, encoder_loss, joint_loss, ranker_loss
from zhudag_trainer.materials import Materials
from zhudag_trainer.measuring import tunings
from zhudag_trainer.mixing import Draw, Mixer
from zhudag_trainer.negatives import with_negatives
from zhudag_trainer.preparing import Show, model_config, new_learner
from zhudag_trainer.releases.writing import refuse_existing, write_release
from zhudag_trainer.trusting import by_engine, try_engine


def train(
    config: TrainingConfig, output: Path, device: torch.device, show: Show, say: Callable[[str], None]
) -> Manifest:
    """Write a release to `output`. Run again after an interruption, it goes on from its last checkpoint."""
    refuse_existing(output)
    shape = model_config(config)
    base = load_release(find_release(config.base)) if config.base else None
    materials = Materials(config, show, say)
    tables = materials.workdir.next("ngrams.safetensors", config.folds, shape.ngram_buckets)
    learner = new_learner(config, base, materials.corpus, tables, device, show)
    materials.workdir.next("model", base.manifest.sha256 if base else config.model, *materials.fingerprint)
    if config.backbone:
        materials.workdir.next("backbone", config.backbone, learner.model.config.tokenizer)
    _fit_stages(learner, materials, show)

    with torch.no_grad():  # measure the weights as they will be stored
        for parameter in learner.model.parameters():
            parameter.copy_(parameter.half())
    profiles = tunings(learner, config, materials.splits, show)
    if base:  # a profile with no pairs of its own here keeps its thresholds, but they are no longer measured
        kept = {name: tuning.model_copy(update={"figures": None}) for name, tuning in base.manifest.profiles.items()}
        profiles = {name: tuning if tuning.figures else kept.get(name, tuning) for name, tuning in profiles.items()}
    trials = {}
    for engine, pairs in by_engine([pair for each in materials.with_confidences for pair in each.pairs]).items():
        with show(f"Fitting the confidences of {engine}"):
            trials[engine] = try_engine(learner, profiles["ocr"], config.ocr, engine, pairs)
        say(f"Confidences of {engine}, {trials[engine]}")
    learner.leave_out(None)
    training = materials.record()
    training["confidences"] = {engine: asdict(trial) for engine, trial in trials.items()}
    training["data"][:0] = base.manifest.training.get("data", []) if base else []
    trusted = {engine: trial.trust for engine, trial in trials.items() if trial.kept}
    manifest = Manifest(version=config.version, profiles=profiles, confidences=trusted, training=training)
    write_release(learner.model, manifest, output)
    return manifest


def _fit_stages(learner: Learner, materials: Materials, show: Show) -> None:
    model, config = learner.model, materials.config
    with show("Counting confusions"):
        mixer = Mixer(config, materials.corpus, materials.splits)
    validation = [Segmented.of(*batch) for batch in learner.batches(materials.checked)]
    for name, part, loss, pages in (
        ("cutter", model.cutter, cutter_loss, mixer.noisy),
        ("pretraining", model.encoder, encoder_loss, mixer.masked),
        ("encoder", model.encoder, encoder_loss, mixer.noisy),
        ("ranker", model.judge, ranker_loss, mixer.noisy),
        ("joint", nn.ModuleList([model.cutter, model.encoder, model.judge]), joint_loss, mixer.noisy),
        ("negatives", model.judge, ranker_loss, mixer.noisy),
    ):
        if stage := getattr(config, name):
            with show(f"Training ({name})") as report:
                seed, checkpoint = f"{config.seed} {name}", materials.workdir.next(f"{name}.pt", stage)
                draw = pages(stage)
                if name == "negatives":
                    draw = with_negatives(learner, draw, stage.syllables, seed, checkpoint.with_suffix(".json"))
                batch = partial(_batch, draw, stage.batch)
                lesson = Lesson(part, partial(_loss, learner, loss), batch, stage, seed, validation)
                fit(model, lesson, checkpoint, report)


def _batch(draw: Draw, syllables: int, rng: random.Random) -> Segmented:
    return Segmented.of(*draw(syllables, rng))


def _loss(learner: Learner, loss: Loss, segmented: Segmented) -> Tensor:
    with learner.autocast():
        return torch.stack(list(loss(learner.model, learner.take(segmented)).values())).sum()
