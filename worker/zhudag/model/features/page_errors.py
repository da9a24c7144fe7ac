"""What the rest of a page says about a candidate: an engine or typist that errs, errs again, and in the same way."""

import torch
from torch import Tensor

from zhudag.model.candidates import Candidates, Op
from zhudag.model.features.page_letters import LETTER_CLASSES, letter_class
from zhudag.model.hashing import extend_hash
from zhudag.model.tensors import segment_sum, take
from zhudag.model.tokens import Tokens

PAGE_ERRORS_WIDTH = 4
_PSEUDOCOUNT = 0.2
_SHORT_PAGE = 50  # tokens
_COMPARED = 8  # letters of a syllable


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


class LetterConfusions:
    """Each respelling as up to two trades of one letter for another, either of which may be no letter.

    So a page's habit also counts for a syllable that has a second error.
    """

    def __init__(self, tokens: Tokens, candidates: Candidates) -> None:
        token, steps = candidates.slot // 2, torch.arange(_COMPARED, device=tokens.page.device)
        at = tokens.first[:-1, None] + steps
        given = letter_class(take(tokens.letters, at.clamp(max=len(tokens.letters) - 1))) * (
            at < tokens.first[1:, None]
        )
        respells = (candidates.op == Op.RESPELL)[:, None]
        old = (given.index_select(0, token) * respells).byte()  # [C, _COMPARED]
        new = (letter_class(candidates.letters[:, :_COMPARED]) * respells).byte()

        # After their common start, the letters that only one of the two has.
        differs = (old != new).cumsum(1) > 0
        old, new = old * differs, new * differs
        shared = old[:, :, None] == new[:, None]
        old, new = old * ~shared.any(2), new * ~shared.any(1)
        (self.removed, removed), (self.added, added) = (
            _first_and_last(old),
            _first_and_last(new),
        )  # [C, 2] letter classes
        self.sizes = torch.stack([removed, added], 1)
        self.trade = self.removed * LETTER_CLASSES + self.added  # [C, 2]; 0 is none
        self.page = take(tokens.page, token)[:, None]
        self._cell, self._cells = self.page * LETTER_CLASSES**2 + self.trade, tokens.pages * LETTER_CLASSES**2

    def elsewhere(self, probability: Tensor) -> Tensor:
        """[C, 2] the logarithm of how often the rest of the page is expected to need each trade."""
        own = probability[:, None].double().expand(-1, 2)
        others = take(segment_sum(own.flatten(), self._cell.flatten(), self._cells), self._cell) - own
        return (others.float() / _PSEUDOCOUNT).log1p() * (self.trade > 0) / 2


def _first_and_last(letters: Tensor) -> tuple[Tensor, Tensor]:
    """[C, 2] of each row's letters that are not 0, the last being 0 unless there are two; and [C] their number."""
    rank = (letters > 0).cumsum(1)
    count = rank[:, -1:]
    return torch.stack(
        [(letters * (rank == 1)).amax(1), (letters * (rank == count.clamp(min=2))).amax(1)], 1
    ).long(), count[:, 0]
