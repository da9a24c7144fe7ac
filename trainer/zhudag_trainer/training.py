"""A training run from end to end: read, count, fit each stage, calibrate, measure, and write the release."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn

from zhudag.locating import find_release
from zhudag.release import Manifest, file_sha256, load_release
from zhudag_trainer.batches import Segmented
from zhudag_trainer.config import TrainingConfig
from zhudag_trainer.fitting import Lesson, fit
from zhudag_trainer.learner import Learner
from zhudag_trainer.losses import cutter_loss, encoder_loss, joint_loss, ranker_loss
from zhudag_trainer.measuring import tunings
from zhudag_trainer.mixing import Mixer, shares
from zhudag_trainer.negatives import with_negatives
from zhudag_trainer.pairs import Split, read_pairs
from zhudag_trainer.preparing import Show, Workdir, load_corpus, model_config, new_learner
from zhudag_trainer.releases.writing import refuse_existing, write_release

_CHECKED_PAGES = 60  # of each source, for early stopping


def train(
    config: TrainingConfig, output: Path, device: torch.device, show: Show, say: Callable[[str], None]
) -> Manifest:
    """Write a release to `output`. Run again after an interruption, it goes on from its last checkpoint."""
    refuse_existing(output)
    shape = model_config(config)
    base = load_release(find_release(config.base)) if config.base else None
    splits = [read_pairs(source) for source in config.pairs]
    mix = shares(config, splits)
    for split, share in zip(splits, mix, strict=True):
        use = f"{share:.0%} of the pages trained on" if share else "for counting confusions and measuring only"
        say(f"{split.source.name}: {split.report.summary()}; {use}")
    clean_hashes = [file_sha256(source.path) for source in config.clean]

    workdir = Workdir(config.workdir)
    corpus = load_corpus(config, splits, workdir.next("corpus.npz", clean_hashes), show)
    tables = workdir.next("ngrams.safetensors", config.folds, shape.ngram_buckets)
    learner = new_learner(config, base, corpus, tables, device, show)
    pair_hashes = [(split.report.sha256, split.source.profile) for split in splits]
    weights, origin = [source.weight for source in config.clean], base.manifest.sha256 if base else config.model
    workdir.next("model", origin, config.seed, weights, pair_hashes, mix)
    with show("Counting confusions"):
        mixer = Mixer(config, corpus, splits)
    _fit_stages(learner, config, mixer, splits, workdir, show)

    with torch.no_grad():  # measure the weights as they will be stored
        for parameter in learner.model.parameters():
            parameter.copy_(parameter.half())
    profiles = tunings(learner, config, splits, show)
    if base:  # a profile with no pairs of its own here keeps its thresholds, but they are no longer measured
        kept = {name: tuning.model_copy(update={"figures": None}) for name, tuning in base.manifest.profiles.items()}
        profiles = {name: tuning if tuning.figures else kept.get(name, tuning) for name, tuning in profiles.items()}
    learner.leave_out(None)
    inherited = base.manifest.training.get("data", []) if base else []
    training = {"config": _portable(config), "data": inherited + _data(config, clean_hashes, splits)}
    manifest = Manifest(version=config.version, profiles=profiles, training=training)
    write_release(learner.model, manifest, output)
    return manifest


def _fit_stages(
    learner: Learner, config: TrainingConfig, mixer: Mixer, splits: Sequence[Split], workdir: Workdir, show: Show
) -> None:
    model = learner.model
    checked = [pair for split in splits for pair in split.validation[:: 1 + len(split.validation) // _CHECKED_PAGES]]
    validation = [Segmented.of(*batch) for batch in learner.batches(checked)]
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
                seed, checkpoint = f"{config.seed} {name}", workdir.next(f"{name}.pt", stage)
                draw = pages(stage)
                if name == "negatives":
                    draw = with_negatives(learner, draw, stage.syllables, seed, checkpoint.with_suffix(".json"))
                lesson = Lesson(part, loss, draw, stage, seed, validation)
                fit(learner, lesson, checkpoint, report)


def _portable(config: TrainingConfig) -> dict[str, Any]:
    """Without this machine's paths."""
    paths = {"__all__": {"path", "credit"}}
    settings = config.model_dump(exclude={"workdir": True, "clean": paths, "pairs": paths}, exclude_none=True)
    return settings | ({"base": Path(config.base).name} if config.base else {})


def _data(config: TrainingConfig, clean_hashes: Sequence[str], splits: Sequence[Split]) -> list[dict[str, Any]]:
    clean = [
        {"name": source.name, "role": "clean", "file": source.path.name, "sha256": sha256, "credit": source.credit}
        for source, sha256 in zip(config.clean, clean_hashes, strict=True)
    ]
    pairs = [
        {"name": split.source.name, "role": "pairs", "file": split.source.path.name, "sha256": split.report.sha256}
        | {
            "credit": split.source.credit,
            **{part: len(getattr(split, part)) for part in ("train", "validation", "test")},
        }
        for split in splits
    ]
    return [*clean, *pairs]
