"""What the rest of a page says about a candidate: an engine or typist that errs, errs again, and in the same way."""

import torch
from torch import Tensor

from zhudag.model.candidates import Candidates, Op
from zhudag.model.hashing import extend_hash
from zhudag.model.tensors import segment_sum, take
from zhudag.model.tokens import Tokens

PAGE_ERRORS_WIDTH = 4
_PSEUDOCOUNT = 0.2
_SHORT_PAGE = 50  # tokens


class PageErrorFeatures:
    def __init__(self, tokens: Tokens, candidates: Candidates) -> None:
        token = candidates.slot // 2
        # A sum over letters, so that པ for བ makes the same difference in whichever syllable it stands.
        sums = segment_sum(tokens.letters**5, tokens.token_of, len(tokens))
        powers = torch.arange(256, device=token.device) ** 5
        difference = take(powers, candidates.letters.int()).sum(1) - take(sums, token)
        respells = candidates.op == Op.RESPELL
        self.confusion_id = extend_hash(extend_hash(difference * respells + 1, candidates.op), torch.zeros_like(token))
        self._page, self._group = take(tokens.page, token), candidates.group
        self._is_change = candidates.op != Op.KEEP
        _, self._alike, alike = extend_hash(self.confusion_id, self._page).unique(
            return_inverse=True, return_counts=True
        )
        page_size = segment_sum(torch.ones_like(tokens.page), tokens.page, tokens.pages)
        self._chances = torch.stack([take(alike, self._alike), take(page_size, self._page) / _SHORT_PAGE], 1).log()
        self._groups = len(token) + tokens.pages  # enough for any of the three groupings

    def __call__(self, probability: Tensor) -> Tensor:
        """[C, PAGE_ERRORS_WIDTH] the page's other errors like this one and of any kind, and the chances for each."""
        probability = (probability * self._is_change).double()
        alike, on_page, in_slot = (
            take(segment_sum(probability, group, self._groups), group)
            for group in (self._alike, self._page, self._group)
        )
        elsewhere = torch.stack([alike - probability, on_page - in_slot], 1)
        return torch.cat([(elsewhere.float() + _PSEUDOCOUNT).log(), self._chances], 1) / 2
