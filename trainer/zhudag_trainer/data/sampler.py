"""Which pages make a batch: each source's real pairs by its share, and synthetic pairs for the rest."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from zhudag.sequences import chunks
from zhudag.text.alphabet import TSHEG
from zhudag_events import ProfileName
from zhudag_trainer.config import Stage, TrainingConfig
from zhudag_trainer.data.batches import HostBatch
from zhudag_trainer.data.corpus import Corpus, fold_of
from zhudag_trainer.noise.confusions import Confusions
from zhudag_trainer.noise.corrupter import Corrupter
from zhudag_trainer.pairs import Pair, Split

FEWEST_TO_TRAIN = 500  # pairs; fewer would be memorised, and serve better to count confusions and to measure
_EPOCHS = 3
_MOST_REAL = 0.5
_SYNTHETIC_SYLLABLES = 270  # on an average page
_OCR_SHARE = 0.6  # of synthetic pages
_NEGATIVE_SHARE = 0.15  # of a batch


def size(pair: Pair) -> int:
    return 1 + pair.clean.count(TSHEG)


def shares(config: TrainingConfig, splits: Sequence[Split]) -> list[float]:
    """Of the pages drawn. Unless the configuration says, the encoder sees each real pair about three times."""
    stages = config.encoder, config.ranker, config.joint, config.refinement, config.rewriter
    budget = max((stage.syllables for stage in stages if stage), default=1)
    trained = [s.train if s.source.share is None and len(s.train) >= FEWEST_TO_TRAIN else [] for s in splits]
    syllables = _EPOCHS * sum(size(pair) for pairs in trained for pair in pairs)
    real = min(syllables, _MOST_REAL * budget)
    pages = [_EPOCHS * len(pairs) * real / max(syllables, 1) for pairs in trained]
    room = 1 - sum(split.source.share or 0 for split in splits)
    total = sum(pages) + (budget - real) / _SYNTHETIC_SYLLABLES
    return [split.source.share or room * count / total for split, count in zip(splits, pages, strict=True)]


def by_fold(pairs: Iterable[Pair], folds: int, syllables: int) -> Iterator[tuple[int, list[Pair]]]:
    """Each pair once, in batches."""
    grouped = defaultdict(list)
    for pair in pairs:
        grouped[fold_of(pair.doc, folds)].append(pair)
    return ((fold, batch) for fold, group in sorted(grouped.items()) for batch in chunks(group, syllables, size))


class PairPool:
    """The real pairs and the clean pages that suit each fold."""

    def __init__(self, config: TrainingConfig, corpus: Corpus, splits: Sequence[Split]) -> None:
        channels = []
        for split in splits:
            for engine in dict.fromkeys(pair.engine for pair in split.train):
                channels.append((split.source.profile, Confusions([p for p in split.train if p.engine == engine])))
        self.corrupter = Corrupter(corpus, channels)
        page_fold = np.where(np.diff(corpus.bounds) > 0, corpus.doc_folds(config.folds)[corpus.doc], -1)
        weight = np.array([source.weight for source in config.clean] or [1])[corpus.source]
        self._pages = [np.flatnonzero(page_fold == fold).tolist() for fold in range(config.folds)]
        self._weights = [list(accumulate(weight[pages].tolist())) for pages in self._pages]
        self.folds = [fold for fold, pages in enumerate(self._pages) if pages]

        # A document that the corpus lacks is in no table, so it suits every fold.
        counted = set(corpus.docs.tolist())
        self.real = {
            fold: [[p for p in s.train if p.doc not in counted or fold_of(p.doc, config.folds) == fold] for s in splits]
            for fold in self.folds
        }
        self.shares = dict(zip((split.source.name for split in splits), shares(config, splits), strict=True))
        # A source's share is divided among the folds as its pages are, so that each page is drawn equally often.
        held = np.array([[len(pairs) for pairs in real] for real in self.real.values()])
        self.portion = dict(zip(self.folds, held / held.mean(0).clip(min=1e-9), strict=True))

    def clean_page(self, fold: int, rng: random.Random) -> tuple[int, ProfileName]:
        profile: ProfileName = "ocr" if rng.random() < _OCR_SHARE else "typed"
        return rng.choices(self._pages[fold], cum_weights=self._weights[fold])[0], profile


@dataclass(frozen=True)
class BatchSampler:
    """Draws one stage's batches. It can be pickled, for loader processes."""

    pool: PairPool
    stage: Stage
    masked: bool = False  # only clean text with syllables taken out, for pretraining
    negatives: Mapping[int, Sequence[Pair]] = field(default_factory=dict)  # by fold, to be mixed in

    def __call__(self, rng: random.Random) -> HostBatch:
        return HostBatch.of(*self.pairs(self.stage.batch, rng))

    def pairs(self, syllables: int, rng: random.Random) -> tuple[int, list[Pair]]:
        """A fold, and about so many syllables of pairs from it."""
        pool, fold = self.pool, rng.choice(self.pool.folds)
        real = pool.portion[fold] * list((pool.shares | self.stage.shares).values())
        pairs, left = [], syllables
        while left > 0:
            if self.negatives.get(fold) and left < syllables * _NEGATIVE_SHARE:
                pairs.append(rng.choice(self.negatives[fold]))
            elif self.masked:
                pairs.append(pool.corrupter.masked(*pool.clean_page(fold, rng), rng))
            elif source := rng.choices([*pool.real[fold], None], [*real, max(1 - real.sum(), 0)])[0]:
                pairs.append(rng.choice(source))
            else:
                pairs.append(pool.corrupter.noisy(*pool.clean_page(fold, rng), rng, self.stage.imitated))
            left -= size(pairs[-1])
        return fold, pairs
