"""A view and the rules' verdicts on it, as tensors on the model's device."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from zhudag.model.keys import EDGE, Speller
from zhudag.model.ngrams import ORDER
from zhudag.rules.spelling import Verdict, verdicts
from zhudag.text.view import Mask, View

REACH = ORDER - 1  # tokens on each side that share an n-gram with a token


@dataclass(frozen=True)
class Tokens:
    view: View
    letters: Tensor  # [L]
    first: Tensor  # [T + 1]
    gap: Tensor  # [T]
    page: Tensor  # [T]
    verdict: Tensor  # [T]
    editable: Tensor  # [T]
    speller: Speller

    @classmethod
    def of(cls, view: View, protected: Mask, device: torch.device) -> "Tokens":
        letters, first, gap, page, verdict = (
            torch.from_numpy(array).to(device).long()
            for array in (view.letters, view.first, view.gap, view.page, verdicts(view))
        )
        editable = torch.from_numpy(~protected).to(device) & (verdict < Verdict.SANSKRIT)
        return cls(view, letters, first, gap, page, verdict, editable, Speller(letters))

    def __len__(self) -> int:
        return len(self.gap)

    @cached_property
    def key(self) -> Tensor:
        return self.speller(self.first[:-1], self.first[1:])

    def cut(self, before: Tensor) -> "Tokens":
        """Start a token at each of these letters. A piece that turns out to be, say, an old spelling is protected."""
        view = self.view.cut(before.cpu().numpy())
        was_editable = self.editable.cpu().numpy()[self.view.token_of[view.first[:-1]]]
        return Tokens.of(view, ~was_editable, self.letters.device)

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
