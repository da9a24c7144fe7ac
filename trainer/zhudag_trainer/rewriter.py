"""Fine-tunes a text-to-text model for `--rewriter`, on the pairs and corruptions that the default model learns from."""

import json
import random
import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModelForSeq2SeqLM

from zhudag.pretrained import load_pretrained
from zhudag.rewriter.passages import LONGEST, on_one_line, passages
from zhudag_trainer.config import RewriterStage, TrainingConfig
from zhudag_trainer.data.alignment import counterparts
from zhudag_trainer.data.sampler import BatchSampler, PairPool, size
from zhudag_trainer.data.sources import TrainingData
from zhudag_trainer.pairs import Pair
from zhudag_trainer.progress import Progress
from zhudag_trainer.releases.writing import new_folder, refuse_existing
from zhudag_trainer.training.loop import StageSpec, fit
from zhudag_trainer.training.setup import use_bf16

_IGNORED = -100  # the label that transformers leaves out of the loss
_DRAWN = 2048  # syllables at least, from which a batch's passages are picked, so that they come from several pages
_CHECKED_BATCHES = 8


def train_rewriter(
    config: TrainingConfig, stage: RewriterStage, output: Path, device: torch.device, progress: Progress
) -> None:
    """Write a transformers folder to `output`. Run again after an interruption, it goes on from its last checkpoint."""
    refuse_existing(output)
    model, tokenizer = load_pretrained(stage.base, AutoModelForSeq2SeqLM, "rewriter's base")
    data, bf16 = TrainingData(config, progress), use_bf16(config, device)
    with progress.tracking("Counting confusions"):
        sampler = BatchSampler(PairPool(config, data.corpus, data.splits), stage)

    def loss(inputs: dict[str, Tensor]) -> Any:
        with torch.autocast(device.type, torch.bfloat16, enabled=bf16):
            return model(**{name: tensor.to(device) for name, tensor in inputs.items()}, use_cache=False).loss

    validation = [_batch(tokenizer, stage.batch, data.checked, random.Random(n)) for n in range(_CHECKED_BATCHES)]
    draw = partial(_draw, tokenizer, sampler)
    spec = StageSpec(model.to(device), loss, draw, stage, f"{config.seed} rewriter", validation, bf16)
    with progress.tracking("Training (rewriter)") as report:
        fit(model, spec, data.workdir.next("rewriter.pt", data.fingerprint, config.folds, stage), report)
    with new_folder(output) as draft:
        model.save_pretrained(draft)
        tokenizer.save_pretrained(draft)
        (draft / "training.json").write_text(json.dumps(data.record(), indent=2) + "\n", "utf-8")
        for weights in draft.glob("*.safetensors"):  # saved for their owner alone, but the worker has its own account
            shutil.copymode(draft / "training.json", weights)


def _draw(tokenizer: Any, sampler: BatchSampler, rng: random.Random) -> dict[str, Tensor]:
    return _batch(tokenizer, sampler.stage.batch, sampler.pairs(max(sampler.stage.batch, _DRAWN), rng)[1], rng)


def _batch(tokenizer: Any, syllables: int, pairs: Sequence[Pair], rng: random.Random) -> dict[str, Tensor]:
    cut = [passage for pair in pairs for passage in in_passages(pair)]
    rng.shuffle(cut)
    cut = cut[: 1 + int(np.searchsorted(np.cumsum([size(passage) for passage in cut]), syllables))]
    noisy, clean = (
        tokenizer(side, padding=True, return_tensors="pt")
        for side in ([passage.noisy for passage in cut], [passage.clean for passage in cut])
    )
    labels = clean.input_ids.masked_fill(clean.attention_mask == 0, _IGNORED)
    return {"input_ids": noisy.input_ids, "attention_mask": noisy.attention_mask, "labels": labels}


def in_passages(pair: Pair) -> Iterator[Pair]:
    """The noisy side as the rewriter will be given it, each passage with its part of the proofread side."""
    reached = np.append(0, np.maximum.accumulate(counterparts(pair.noisy, pair.clean)) + 1)
    reached[-1] = len(pair.clean)
    for start, end in passages(pair.noisy, 0, len(pair.noisy)):
        noisy, clean = pair.noisy[start:end], pair.clean[reached[start] : reached[end]]
        yield Pair(noisy=on_one_line(noisy), clean=on_one_line(clean)[: 2 * LONGEST])
