"""Pairs as the model reads them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from zhudag.model.tokens import Tokens
from zhudag.rules.checking import Checked, check
from zhudag.text.view import segment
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
    noisy: Checked
    clean: Checked
    is_ocr: list[bool]

    @classmethod
    def of(cls, fold: int, pairs: Sequence[Pair]) -> "Segmented":
        texts, clean = [pair.noisy for pair in pairs], segment([pair.clean for pair in pairs])
        unasked = np.zeros(len(clean), np.uint8)  # the proofread side is only aligned with
        is_ocr = [pair.source == "ocr" for pair in pairs]
        return cls(fold, check(segment(texts), texts), Checked(clean, unasked, unasked), is_ocr)

    def to(self, device: torch.device) -> Batch:
        return Batch(
            Tokens.of(self.noisy, device), Tokens.of(self.clean, device), torch.tensor(self.is_ocr, device=device)
        )
