"""The training loop of one stage. It is seeded by step, so a resumed run goes on as the first would have."""

import random
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor, nn

from zhudag.model.tispell import TiSpell
from zhudag_trainer.batches import Batch, Mixer
from zhudag_trainer.config import Stage
from zhudag_trainer.optimizers import optimizers_for

Loss = Callable[[TiSpell, Batch], dict[str, Tensor]]
Report = Callable[[float, dict[str, float]], None]  # the share done, and each term's running mean

_CHECKPOINT_SECONDS = 60
_WARM_UP, _DECAY = 0.01, 0.6  # shares of the stage


def fit(
    model: TiSpell,
    part: nn.Module,
    loss: Loss,
    *,
    stage: Stage,
    mixer: Mixer,
    tables: Tensor,
    seed: str,
    checkpoint: Path,
    report: Report,
) -> None:
    """Train `part` of `model`, going on from `checkpoint` if there is one."""
    optimizers = optimizers_for(part)
    step, seconds, steps = 0, 0.0, -(-stage.syllables // stage.batch)
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=model.device, weights_only=True)
        part.load_state_dict(saved["weights"])
        for optimizer, state in zip(optimizers, saved["optimizers"], strict=True):
            optimizer.load_state_dict(state)
        step, seconds = saved["step"], saved["seconds"]

    def save() -> None:
        states = [optimizer.state_dict() for optimizer in optimizers]
        state = {"weights": part.state_dict(), "optimizers": states, "step": step, "seconds": seconds}
        torch.save(state, checkpoint.with_suffix(".partial"))
        checkpoint.with_suffix(".partial").replace(checkpoint)

    began, saved_at = time.monotonic() - seconds, seconds
    recent: deque[dict[str, float]] = deque(maxlen=200)
    means: dict[str, float] = {}
    while (done := max(step / steps, seconds / 60 / stage.minutes if stage.minutes else 0)) < 1:
        for group in (group for optimizer in optimizers for group in optimizer.param_groups):
            group["lr"] = stage.learning_rate * group["boost"] * min(done / _WARM_UP + 0.02, 1, (1 - done) / _DECAY)
        fold, pairs = mixer.draw(stage.batch, random.Random(f"{seed} {step}"))
        model.ngrams.buckets = tables[fold]
        terms = loss(model, Batch.of(pairs, model.device))
        part.zero_grad()
        torch.autograd.backward(list(terms.values()))
        nn.utils.clip_grad_norm_(part.parameters(), 1.0)
        for optimizer in optimizers:
            optimizer.step()

        step, seconds = step + 1, time.monotonic() - began
        recent.append({name: term.item() for name, term in terms.items()})
        means = {name: fmean(past[name] for past in recent) for name in terms}
        report(done, means)
        if seconds - saved_at > _CHECKPOINT_SECONDS:
            save()
            saved_at = seconds
    save()
    report(1, means)
