"""Hard negatives: clean passages on which the model raises a false alarm, to be trained on again."""

import random
from collections import defaultdict
from pathlib import Path

from pydantic import TypeAdapter

from zhudag.model.candidates import greatest
from zhudag.model.encoder import Op
from zhudag_trainer.learner import BATCH, Learner
from zhudag_trainer.mixing import Draw, size
from zhudag_trainer.pairs import Pair
from zhudag_trainer.preparing import make_once

_SHARE = 0.15  # of a batch
_ALARM = 0.5
_TYPO = 0.97  # so sure an alarm is mostly a slip in the corpus, and training on it would teach the model to miss slips
_BY_FOLD = TypeAdapter(dict[int, list[Pair]])


def _mine(learner: Learner, draw: Draw, syllables: int, seed: str) -> dict[int, list[Pair]]:
    found: dict[int, list[Pair]] = defaultdict(list)
    for step in range(max(syllables // BATCH, 1)):
        fold, pairs = draw(BATCH, random.Random(f"{seed} mining {step}"))
        pairs = [pair.model_copy(update={"noisy": pair.clean}) for pair in pairs]
        prediction, _ = learner.attempt(fold, pairs)
        ranking = prediction.ranking
        page = prediction.pieces.page[ranking.chosen.slot // 2]
        surest = greatest(ranking.probability * (ranking.chosen.op != Op.KEEP), page, len(pairs)).tolist()
        found[fold] += [pair for pair, alarm in zip(pairs, surest, strict=True) if _ALARM < alarm < _TYPO]
    return found


def with_negatives(learner: Learner, draw: Draw, syllables: int, seed: str, cache: Path) -> Draw:
    """Search so many clean syllables for false alarms, and return a draw that mixes their passages in."""

    def write(path: Path) -> None:
        path.write_bytes(_BY_FOLD.dump_json(_mine(learner, draw, syllables, seed)))

    found = _BY_FOLD.validate_json(make_once(cache, write).read_bytes())

    def mixed(syllables: int, rng: random.Random) -> tuple[int, list[Pair]]:
        fold, pairs = draw(int(syllables * (1 - _SHARE)) + 1, rng)
        while found.get(fold) and sum(map(size, pairs)) < syllables:
            pairs.append(rng.choice(found[fold]))
        return fold, pairs

    return mixed
