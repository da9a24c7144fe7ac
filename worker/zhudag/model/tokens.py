"""The model's input: a batch's tokens, the rules' verdicts on them, and the pages that they come from.

Shapes throughout the model: L letters, T tokens, C candidates, S slots with candidates, V lexicon entries, D the width.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from zhudag.model.features.ngrams import ORDER
from zhudag.model.hashing import EDGE, RollingHash
from zhudag.model.tensors import take, where
from zhudag.rules.checking import Checked
from zhudag.rules.protection import Guard
from zhudag.text import alphabet
from zhudag.text.view import View
from zhudag_events import Page, profile_of

REACH = ORDER - 1  # tokens on each side that share an n-gram with a token

_FIRST_CONSONANT, _LAST_CONSONANT = alphabet.encode(alphabet.CONSONANTS[::2]).tolist()


@dataclass(frozen=True)
class PageInputs:
    """The page behind each text of a batch, so that a feature can read its source, engine, spans or confidences."""

    pages: Sequence[Page]
    shift: Sequence[int]  # from an offset in each text to one in its page
    device: torch.device

    @cached_property
    def is_ocr(self) -> Tensor:
        return torch.tensor([profile_of(page.source) == "ocr" for page in self.pages], device=self.device)


@dataclass(frozen=True)
class Tokens:
    """A checked view, as tensors on the model's device."""

    checked: Checked
    letters: Tensor  # [L]
    first: Tensor  # [T + 1] each token's first letter
    gap: Tensor  # [T]
    page: Tensor  # [T]
    verdict: Tensor  # [T]
    guard: Tensor  # [T]
    hash: RollingHash

    @classmethod
    def of(cls, checked: Checked, device: torch.device) -> "Tokens":
        view = checked.view
        arrays = view.letters, view.first, view.gap, view.page, checked.verdict, checked.guard
        sent = torch.from_numpy(np.concatenate(arrays, dtype=np.int64)).to(device)  # in one transfer
        letters, first, gap, page, verdict, guard = sent.split([len(array) for array in arrays])
        return cls(checked, letters, first, gap, page, verdict, guard, RollingHash(letters))

    def __len__(self) -> int:
        return len(self.gap)

    @property
    def view(self) -> View:
        return self.checked.view

    @property
    def pages(self) -> int:
        """How many there are, up to the last that has a token."""
        return int(self.view.page[-1]) + 1

    @cached_property
    def editable(self) -> Tensor:
        return self.guard != Guard.KEEP

    @cached_property
    def key(self) -> Tensor:
        return self.hash(self.first[:-1], self.first[1:])

    @cached_property
    def token_of(self) -> Tensor:
        """[L] the token that each letter is in."""
        return torch.repeat_interleave(self.first.diff(), output_size=len(self.letters))

    @cached_property
    def place(self) -> Tensor:
        """[T] where each token is in `padded_keys`."""
        return torch.arange(len(self), device=self.page.device) + (self.page + 1) * REACH

    @cached_property
    def padded_keys(self) -> Tensor:
        """The keys with REACH edges around each page, so that no n-gram spans two pages."""
        return self.key.new_full((len(self) + (self.pages + 1) * REACH,), EDGE).index_copy_(0, self.place, self.key)

    def cut(self, before: Tensor) -> "Tokens":
        """Start a token at each of these letters."""
        return Tokens.of(self.checked.cut(before.cpu().numpy()), self.letters.device) if len(before) else self

    def inner_stacks(self, chosen: Tensor) -> tuple[Tensor, Tensor]:
        """Where the tokens of the mask `chosen` [T] could be cut: the token and first letter of each later stack."""
        starts_stack = (self.letters >= _FIRST_CONSONANT) & (self.letters <= _LAST_CONSONANT)
        letter = where((starts_stack & take(chosen, self.token_of)).index_fill_(0, self.first[:-1], False))
        return take(self.token_of, letter), letter
