"""Fine-tunes a model on a book's own errors, and counts those errors again as it gets better at finding them."""

import copy
import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch import Tensor, nn

from zhudag.corrector.devices import has_bf16
from zhudag.model.network import Network
from zhudag.sequences import chunks
from zhudag_trainer.config import Stage
from zhudag_trainer.data.batches import HostBatch
from zhudag_trainer.data.sampler import size
from zhudag_trainer.learning.examples import Example, some_of
from zhudag_trainer.learning.phrases import table_with_phrases, widen_lexicon
from zhudag_trainer.learning.posteriors import DrawnReading, draw_readings
from zhudag_trainer.learning.sampled_text import TextSampler
from zhudag_trainer.learning.synthetic import BookNoise, real_pair
from zhudag_trainer.pairs import Pair
from zhudag_trainer.releases.writing import round_as_stored
from zhudag_trainer.training.loop import StageSpec, fit
from zhudag_trainer.training.losses import joint_loss

BATCH = 4096  # syllables

_ROUND = 150_000  # syllables of training between two counts of the errors
_FEWEST_ROUNDS = 2
_FEWEST_SECONDS = 5
_COUNTED = 70_000  # characters that one count reads of the pages with something settled, and of the others
_AT_ONCE = 25_000  # characters
_PAGE = 256  # tokens of sampled text
_REUSE = 4  # how often a sampled page is used, with other errors each time
_EPOCHS, _MOST_SETTLED = 12, 0.25  # how often a page with something settled is seen, and their greatest share
_QUICK = {"pruning": 40, "turns": ((0, 3), (2, 1)), "sweeps": 2}  # halves the cost of a step


class Adaptation:
    """`examples` are the book's undecided pages. It will train on about `syllables` in all; `base` is left as it is."""

    def __init__(self, base: Network, examples: Sequence[Example], syllables: int) -> None:
        self._base, self._model = copy.deepcopy(base), copy.deepcopy(base)
        self._model.config = base.config.model_copy(update=_QUICK)
        self._examples, self._rng, self._bf16 = examples, random.Random(0), has_bf16(base.device)
        self._text = TextSampler(base.lexicon, base.ngrams, seed=0).pages(max(syllables // _REUSE // _PAGE, 16), _PAGE)
        self.new_syllables: list[str] = []

    def enter_wording(self, decided: Sequence[Example]) -> None:
        """Into the n-gram table and the lexicon, which needs no training."""
        widen_lexicon(self._base, decided)
        self.new_syllables += widen_lexicon(self._model, decided)
        self._book_table = table_with_phrases(self._base.ngrams, decided)

    def train(
        self, decided: Sequence[Example], stage: Stage, deadline: float, report: Callable[[float, str], None]
    ) -> None:
        """On the book and on `decided`, whose wording is entered too. A second call goes on from the first.

        It ends by `deadline` on the monotonic clock, but gets a few seconds even if that has passed.
        """
        model = self._model
        self.enter_wording(decided)
        self._settled = [*decided, *(each for each in self._examples if each.settled.any())]
        self._settled_share = min(_EPOCHS * sum(size(e.pair) for e in self._settled) / stage.syllables, _MOST_SETTLED)
        rounds, counted = max(stage.syllables // _ROUND, _FEWEST_ROUNDS), 1

        def after_step(done: float, note: str) -> None:
            nonlocal counted
            report(done, note)
            if done * rounds >= counted:
                counted = int(done * rounds) + 1
                self._count()

        self._count()
        stage = stage.model_copy(update={"minutes": max(deadline - time.monotonic(), _FEWEST_SECONDS) / 60})
        part = nn.ModuleList([model.cutter, model.encoder, model.judge])
        with TemporaryDirectory() as folder:
            spec = StageSpec(part, self._loss, self._batch, stage, f"learn {len(decided)}", (), self._bf16)
            fit(model, spec, Path(folder) / "checkpoint.pt", after_step)

    def blended(self, strength: float) -> Network:
        """The model whose weights lie this share of the way from the base's to the trained ones, as it would be stored.

        Sampled text has no sense, metre or Sanskrit. Part of the way, the model has the habits and still knows those.
        """
        model = copy.deepcopy(self._base)
        for own, trained in zip(model.parameters(), self._model.parameters(), strict=True):
            own.data.lerp_(trained.data, strength)
        model.ngrams.buckets = self._book_table
        round_as_stored(model)
        return model.eval()

    def _count(self) -> None:
        """The book is read with its settled wording in the table. Training is not: it would find all of it attested."""
        self._model.ngrams.buckets = self._book_table
        self._settled_readings = self._read(self._settled)
        self._readings = [*self._settled_readings, *self._read([e for e in self._examples if not e.settled.any()])]
        self._model.ngrams.buckets = self._base.ngrams.buckets
        self.noise = BookNoise(self._readings)

    def _read(self, examples: Sequence[Example]) -> list[DrawnReading]:
        batches = chunks(some_of(examples, _COUNTED, self._rng), _AT_ONCE, lambda example: len(example.mended))
        with self._autocast():
            return [reading for batch in batches for reading in draw_readings(self._model, batch, self._rng)]

    def _batch(self, rng: random.Random) -> HostBatch:
        pairs, left = [], BATCH
        while left > 0:
            pairs.append(self._pair(rng))
            left -= size(pairs[-1])
        return HostBatch.of(0, pairs)

    def _pair(self, rng: random.Random) -> Pair:
        if rng.random() < self._settled_share:
            return real_pair(rng.choice(self._settled_readings))
        return self.noise.corrupt(rng.choice(self._text), rng.choice(self._readings), rng)

    def _loss(self, batch: HostBatch) -> Tensor:
        with self._autocast():
            return joint_loss(self._model, batch.to(self._model.device))

    def _autocast(self) -> torch.autocast:
        return torch.autocast("cpu", torch.bfloat16, enabled=self._bf16)
