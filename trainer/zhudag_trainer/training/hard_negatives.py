"""Hard negatives: clean passages on which the model raises a false alarm, to be trained on again."""

import random
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from zhudag.model.candidates import Op
from zhudag.model.tensors import segment_max
from zhudag_trainer.data.sampler import BatchSampler
from zhudag_trainer.data.workdir import make_once
from zhudag_trainer.pairs import Pair
from zhudag_trainer.training.setup import BATCH, TrainingModel

_ALARM = 0.5
_TYPO = 0.97  # so sure an alarm is mostly a slip in the corpus, and training on it would teach the model to miss slips
_BY_FOLD = TypeAdapter(dict[int, list[Pair]])


def with_negatives(trainee: TrainingModel, sampler: BatchSampler, seed: str, cache: Path) -> BatchSampler:
    """Search as many clean syllables as the stage has for false alarms, and mix their passages in."""
    make_once(cache, lambda path: path.write_bytes(_BY_FOLD.dump_json(_mine(trainee, sampler, seed))))
    return replace(sampler, negatives=_BY_FOLD.validate_json(cache.read_bytes()))


def _mine(trainee: TrainingModel, sampler: BatchSampler, seed: str) -> dict[int, list[Pair]]:
    found: dict[int, list[Pair]] = defaultdict(list)
    for step in range(max(sampler.stage.syllables // BATCH, 1)):
        fold, pairs = sampler.pairs(BATCH, random.Random(f"{seed} mining {step}"))
        pairs = [pair.model_copy(update={"noisy": pair.clean, "confidences": ()}) for pair in pairs]
        with trainee.autocast():
            prediction, _ = trainee.attempt(fold, pairs)
        ranking = prediction.ranking
        page = prediction.pieces.page[ranking.chosen.slot // 2]
        surest = segment_max(ranking.probability * (ranking.chosen.op != Op.KEEP), page, len(pairs)).tolist()
        found[fold] += [pair for pair, alarm in zip(pairs, surest, strict=True) if _ALARM < alarm < _TYPO]
    return found
