"""Hard negatives: clean passages on which the model raises a false alarm, to be trained on again."""

import random
from collections import defaultdict

from zhudag.model.encoder import Op
from zhudag_trainer.learner import BATCH, Learner
from zhudag_trainer.mixing import Draw, size
from zhudag_trainer.pairs import Pair

_SHARE = 0.15  # of a batch


def with_negatives(learner: Learner, draw: Draw, syllables: int, seed: str) -> Draw:
    """Search so many clean syllables for false alarms, and return a draw that mixes their passages in."""
    found: dict[int, list[Pair]] = defaultdict(list)
    for step in range(max(syllables // BATCH, 1)):
        fold, pairs = draw(BATCH, random.Random(f"{seed} mining {step}"))
        pairs = [pair.model_copy(update={"noisy": pair.clean}) for pair in pairs]
        prediction, _ = learner.attempt(fold, pairs)
        ranking = prediction.ranking
        alarms = ranking.chosen.slot[(ranking.chosen.op != Op.KEEP) & (ranking.probability > 0.5)]
        found[fold] += [pairs[page] for page in prediction.pieces.page[alarms // 2].unique().tolist()]

    def mixed(syllables: int, rng: random.Random) -> tuple[int, list[Pair]]:
        fold, pairs = draw(int(syllables * (1 - _SHARE)) + 1, rng)
        while found[fold] and sum(map(size, pairs)) < syllables:
            pairs.append(rng.choice(found[fold]))
        return fold, pairs

    return mixed
