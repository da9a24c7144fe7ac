"""What the rest of a page says about a candidate: an engine or typist that errs, errs again, and in the same way."""

import torch
from torch import Tensor

from zhudag.model.candidates import Candidates
from zhudag.model.encoder import Op
from zhudag.model.keys import chain
from zhudag.model.lexicon import Lexicon
from zhudag.model.tokens import Tokens

HABITS = 4  # numbers for each candidate


class Habits:
    def __init__(self, tokens: Tokens, candidates: Candidates, lexicon: Lexicon) -> None:
        token = candidates.slot // 2
        # A sum over letters, so that པ for བ makes the same difference in whichever syllable it stands.
        sums = torch.cat([tokens.letters[:1] * 0, (tokens.letters**5).cumsum(0)])[tokens.first].diff()
        respells = candidates.op == Op.RESPELL
        difference = (lexicon.letters.long() ** 5).sum(1)[candidates.entry] - sums[token]
        self.fault = chain(chain(difference * respells + 1, candidates.op), torch.zeros_like(token))  # [C] a hash
        self._page, self._is_change = tokens.page[token], candidates.op != Op.KEEP
        self._alike = chain(self.fault, self._page).unique(return_inverse=True)[1]
        self._slot = candidates.slot
        chances = [torch.bincount(self._alike)[self._alike], torch.bincount(tokens.page)[self._page] / 50]
        self._chances = torch.stack(chances, 1).log()

    def __call__(self, probability: Tensor) -> Tensor:
        """[C, HABITS] how many such faults the page has elsewhere, how many of any kind, and the chances for each."""
        probability = probability * self._is_change

        def total(group: Tensor) -> Tensor:
            return torch.bincount(group, probability.double()).index_select(0, group)

        elsewhere = torch.stack([total(self._alike) - probability, total(self._page) - total(self._slot)], 1)
        return torch.cat([(elsewhere.float() + 0.2).log(), self._chances], 1) / 2
