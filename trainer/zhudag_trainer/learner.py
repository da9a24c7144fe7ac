"""The model under training, with the n-gram tables that keep each page's own document out of its sight."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from zhudag.model.tispell import Prediction, TiSpell
from zhudag_trainer.batches import Batch, Segmented
from zhudag_trainer.labels import Labels, label
from zhudag_trainer.mixing import by_fold
from zhudag_trainer.pairs import Pair

BATCH = 8192  # syllables, where nothing is learnt


@dataclass(frozen=True)
class Learner:
    model: TiSpell
    tables: Tensor  # [folds + 1, buckets] without each fold, then of the whole corpus
    bf16: bool

    @property
    def folds(self) -> int:
        return len(self.tables) - 1

    def leave_out(self, fold: int | None) -> None:
        self.model.ngrams.buckets = self.tables[-1 if fold is None else fold]

    def take(self, segmented: Segmented) -> Batch:
        self.leave_out(segmented.fold)
        return segmented.to(self.model.device)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.model.device.type, torch.bfloat16, enabled=self.bf16)

    @torch.no_grad()
    def attempt(self, fold: int, pairs: list[Pair]) -> tuple[Prediction, Labels]:
        """What the model makes of these pairs, and what it should have."""
        batch = self.take(Segmented.of(fold, pairs))
        prediction = self.model(batch.noisy, batch.is_ocr)
        return prediction, label(prediction.pieces, batch.clean, len(pairs))

    def batches(self, pairs: Iterable[Pair]) -> Iterator[tuple[int, list[Pair]]]:
        return by_fold(pairs, self.folds, BATCH)
