"""The training loop of one stage. Batches are seeded by step, so a resumed run goes on as the first would have."""

import copy
import math
import os
import random
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from zhudag.errors import ZhudagError
from zhudag.files import atomic_write
from zhudag_trainer.config import Stage
from zhudag_trainer.training.optimizers import optimizers_for

Batch = TypeVar("Batch")

_CHECKPOINT_SECONDS = 60
_CHECKS = 20  # of the validation loss in a stage
_WARM_UP, _DECAY = 0.01, 0.6  # shares of the stage


@dataclass(frozen=True)
class StageSpec(Generic[Batch]):
    """What one stage trains, and on what."""

    part: nn.Module
    loss: Callable[[Batch], Tensor]
    draw: Callable[[random.Random], Batch]  # for a GPU it runs in other processes, so it must pickle
    stage: Stage
    seed: str
    validation: Sequence[Batch]
    bf16: bool


@dataclass(frozen=True)
class SeededBatches(Dataset[Batch]):
    draw: Callable[[random.Random], Batch]
    seed: str

    def __getitem__(self, step: int) -> Batch:
        return self.draw(random.Random(f"{self.seed} {step}"))


@dataclass
class _LoopState:
    step: int = 0
    seconds: float = 0
    checks: list[float] = field(default_factory=list)  # validation losses
    best: dict[str, Tensor] = field(default_factory=dict)  # the weights at the lowest of them

    def share(self, stage: Stage) -> float:
        if stage.patience and self.checks and len(self.checks) - self.checks.index(min(self.checks)) > stage.patience:
            return math.inf
        steps, minutes = math.ceil(stage.syllables / stage.batch), stage.minutes or math.inf
        return max(self.step / steps, self.seconds / 60 / minutes)


def fit(model: nn.Module, spec: StageSpec[Batch], checkpoint: Path, report: Callable[[float, str], None]) -> None:
    """Train `spec.part` of `model`, going on from `checkpoint` if there is one."""
    part, stage, device = spec.part, spec.stage, next(model.parameters()).device
    model.requires_grad_(False).eval()  # synthetic pages never repeat, so a pretrained model needs no dropout
    optimizers, state = optimizers_for(part.requires_grad_(True), spec.bf16), _LoopState()
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        part.load_state_dict(saved.pop("weights"))
        for optimizer, kept in zip(optimizers, saved.pop("optimizers"), strict=True):
            optimizer.load_state_dict(kept)
        state = _LoopState(**saved)

    def save() -> None:
        states = [optimizer.state_dict() for optimizer in optimizers]
        with atomic_write(checkpoint) as stream:
            torch.save({"weights": part.state_dict(), "optimizers": states, **vars(state)}, stream)

    # On a GPU the spare cores prepare batches. On the CPU they are better spent on the model.
    workers = min((os.cpu_count() or 1) - 1, 12) if device.type == "cuda" else 0
    batches = SeededBatches(spec.draw, spec.seed)
    loader = DataLoader(batches, batch_size=None, sampler=range(state.step, 1 << 62), num_workers=workers)
    began, saved_at = time.monotonic() - state.seconds, state.seconds
    recent: deque[float] = deque(maxlen=200)
    for batch in loader:
        if (done := state.share(stage)) >= 1:
            break
        for group in (group for optimizer in optimizers for group in optimizer.param_groups):
            group["lr"] = stage.learning_rate * group["boost"] * min(done / _WARM_UP + 0.02, 1, (1 - done) / _DECAY)
        part.zero_grad()
        loss = spec.loss(batch)
        loss.backward()
        if not nn.utils.clip_grad_norm_(part.parameters(), 1.0).isfinite():
            raise ZhudagError(f"Training diverged at step {state.step}. Lower the stage's learning_rate.")
        for optimizer in optimizers:
            optimizer.step()

        state.step, state.seconds = state.step + 1, time.monotonic() - began
        if stage.patience and state.share(stage) * _CHECKS >= len(state.checks) + 1:
            with torch.no_grad():
                state.checks.append(fmean(spec.loss(each).item() for each in spec.validation))
            if state.checks[-1] == min(state.checks):
                state.best = copy.deepcopy(part.state_dict())
        recent.append(loss.item())
        report(done, f"loss {fmean(recent):.4f}" + "".join(f", validation {last:.4f}" for last in state.checks[-1:]))
        if state.seconds - saved_at > _CHECKPOINT_SECONDS:
            save()
            saved_at = state.seconds
    if state.best:
        part.load_state_dict(state.best)
    save()
