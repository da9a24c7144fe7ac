"""A view and the rules' verdicts on it, as tensors on the model's device."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from zhudag.model.keys import EDGE, Speller
from zhudag.model.ngrams import ORDER
from zhudag.rules.checking import Checked
from zhudag.rules.protection import Guard
from zhudag.text.view import View

REACH = ORDER - 1  # tokens on each side that share an n-gram with a token


@dataclass(frozen=True)
class Tokens:
    checked: Checked
    letters: Tensor  # [L]
    first: Tensor  # [T + 1]
    gap: Tensor  # [T]
    page: Tensor  # [T]
    verdict: Tensor  # [T]
    guard: Tensor  # [T]
    speller: Speller

    @classmethod
    def of(cls, checked: Checked, device: torch.device) -> "Tokens":
        view = checked.view
        letters, first, gap, page, verdict, guard = (
            torch.from_numpy(array).to(device).long()
            for array in (view.letters, view.first, view.gap, view.page, checked.verdict, checked.guard)
        )
        return cls(checked, letters, first, gap, page, verdict, guard, Speller(letters))

    def __len__(self) -> int:
        return len(self.gap)

    @property
    def view(self) -> View:
        return self.checked.view

    @cached_property
    def editable(self) -> Tensor:
        return self.guard != Guard.KEEP

    @cached_property
    def key(self) -> Tensor:
        return self.speller(self.first[:-1], self.first[1:])

    def cut(self, before: Tensor) -> "Tokens":
        """Start a token at each of these letters."""
        return Tokens.of(self.checked.cut(before.cpu().numpy()), self.letters.device) if len(before) else self

    def inner_stacks(self, token: Tensor) -> tuple[Tensor, Tensor]:
        """Where these tokens could be cut: for each stack but a token's first, an index into `token`, and a letter."""
        start = self.first[token]
        inner = self.first[token + 1] - start - 1
        which = torch.repeat_interleave(inner)
        letter = torch.arange(len(which), device=token.device) + (start + 1 - inner.cumsum(0) + inner)[which]
        starts_stack = (self.letters[letter] >= 0x40) & (self.letters[letter] <= 0x6C)
        return which[starts_stack], letter[starts_stack]


def spread(keys: Tensor, page: Tensor) -> tuple[Tensor, Tensor]:
    """The keys with REACH edges around each page, so that no n-gram spans two; and where each key went."""
    place = torch.arange(len(keys), device=keys.device) + (page + 1) * REACH
    return keys.new_full((int(place[-1]) + REACH + 1,), EDGE).index_put_((place,), keys), place
