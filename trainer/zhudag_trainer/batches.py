"""Batches of real and synthetic pairs. A batch's pages are all of one fold, so that one n-gram table suits them."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from zhudag.model.tokens import Tokens
from zhudag.rules.protection import protected
from zhudag.text.alphabet import TSHEG
from zhudag.text.view import segment
from zhudag_events.edit import ProfileName
from zhudag_trainer.config import TrainingConfig
from zhudag_trainer.confusions import Confusions
from zhudag_trainer.corpus import Corpus, fold_of
from zhudag_trainer.corruption import Corrupter
from zhudag_trainer.pairs import Pair, Split

_OCR_SHARE = 0.6  # of synthetic pages


@dataclass(frozen=True)
class Batch:
    noisy: Tokens
    clean: Tokens
    is_ocr: Tensor  # [pages]

    @classmethod
    def of(cls, pairs: Sequence[tuple[Pair, ProfileName]], device: torch.device) -> "Batch":
        texts = [pair.noisy for pair, _ in pairs]
        noisy, clean = segment(texts), segment([pair.clean for pair, _ in pairs])
        return cls(
            Tokens.of(noisy, protected(noisy, texts), device),
            Tokens.of(clean, np.ones(len(clean), bool), device),
            torch.tensor([profile == "ocr" for _, profile in pairs], device=device),
        )


class Mixer:
    def __init__(self, config: TrainingConfig, corpus: Corpus, splits: Sequence[Split]) -> None:
        self._folds = config.folds
        self._splits = splits
        self._corrupter = Corrupter(corpus, [(split.source.profile, Confusions(split.train)) for split in splits])
        page_fold = corpus.doc_folds(config.folds)[corpus.doc]
        weight = np.array([source.weight for source in config.clean])[corpus.source]
        self._pages = [np.flatnonzero(page_fold == fold).tolist() for fold in range(config.folds)]
        self._weights = [list(accumulate(weight[pages].tolist())) for pages in self._pages]
        # A document that the corpus lacks is in no table, so it suits every fold.
        counted = set(corpus.docs.tolist())
        self._real = [
            [
                [pair for pair in split.train if pair.doc not in counted or fold_of(pair.doc, config.folds) == fold]
                for split in splits
            ]
            for fold in range(config.folds)
        ]

    def draw(self, syllables: int, rng: random.Random) -> tuple[int, list[tuple[Pair, ProfileName]]]:
        """A fold, and about so many syllables of pairs from it."""
        fold = rng.choice([fold for fold in range(self._folds) if self._pages[fold]])
        real = self._real[fold]
        # A source's share is divided among the folds as its pages are, so that each page is drawn equally often.
        shares = [
            split.source.share * len(real[s]) * self._folds / max(sum(len(part[s]) for part in self._real), 1)
            for s, split in enumerate(self._splits)
        ]
        pairs: list[tuple[Pair, ProfileName]] = []
        while syllables > 0:
            source = rng.choices([*range(len(shares)), None], [*shares, max(1 - sum(shares), 0)])[0]
            if source is None:
                profile: ProfileName = "ocr" if rng.random() < _OCR_SHARE else "typed"
                page = rng.choices(self._pages[fold], cum_weights=self._weights[fold])[0]
                pairs.append((self._corrupter.pair(page, profile, rng), profile))
            else:
                pairs.append((rng.choice(real[source]), self._splits[source].source.profile))
            syllables -= 1 + pairs[-1][0].clean.count(TSHEG)
        return fold, pairs
