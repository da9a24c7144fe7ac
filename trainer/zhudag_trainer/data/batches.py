"""Pairs as the model reads them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from zhudag.model.tokens import PageInputs, Tokens
from zhudag.rules.checking import Checked, check
from zhudag.text.view import segment
from zhudag_events import Page
from zhudag_trainer.data.alignment import LetterAlignment, align
from zhudag_trainer.pairs import Pair


@dataclass(frozen=True)
class DeviceBatch:
    noisy: Tokens
    clean: Tokens
    pages: PageInputs
    alignment: LetterAlignment


@dataclass(frozen=True)
class HostBatch:
    """The part of a batch that a loader process can make. Its pages are all of one fold, so one n-gram table suits."""

    fold: int
    noisy: Checked
    clean: Checked
    pages: list[Page]
    alignment: LetterAlignment

    @classmethod
    def of(cls, fold: int, pairs: Sequence[Pair]) -> "HostBatch":
        texts = [pair.noisy for pair in pairs]
        noisy, clean = segment(texts), segment([pair.clean for pair in pairs])
        unasked = np.zeros(len(clean), np.uint8)  # the proofread side is only aligned with
        pages = [pair.page(pair.noisy) for pair in pairs]
        return cls(fold, check(noisy, texts), Checked(clean, unasked, unasked), pages, align(noisy, clean, len(pairs)))

    def to(self, device: torch.device) -> DeviceBatch:
        pages = PageInputs(self.pages, [0] * len(self.pages), device)
        return DeviceBatch(Tokens.of(self.noisy, device), Tokens.of(self.clean, device), pages, self.alignment)
