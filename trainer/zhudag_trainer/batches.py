"""Pairs as the model reads them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from zhudag.model.tokens import Tokens
from zhudag.rules.protection import protected
from zhudag.text.view import Mask, View, segment
from zhudag_trainer.pairs import Pair


@dataclass(frozen=True)
class Batch:
    noisy: Tokens
    clean: Tokens
    is_ocr: Tensor  # [pages]


@dataclass(frozen=True)
class Segmented:
    """The part of a batch that a loader process can make. Its pages are all of one fold, so one n-gram table suits."""

    fold: int
    noisy: View
    protected: Mask
    clean: View
    is_ocr: list[bool]

    @classmethod
    def of(cls, fold: int, pairs: Sequence[Pair]) -> "Segmented":
        texts = [pair.noisy for pair in pairs]
        noisy, clean = segment(texts), segment([pair.clean for pair in pairs])
        return cls(fold, noisy, protected(noisy, texts), clean, [pair.source == "ocr" for pair in pairs])

    def to(self, device: torch.device) -> Batch:
        return Batch(
            Tokens.of(self.noisy, self.protected, device),
            Tokens.of(self.clean, np.ones(len(self.clean), bool), device),
            torch.tensor(self.is_ocr, device=device),
        )
