"""What the rest of a page says about a token or a candidate.

Names and turns of phrase recur, though no corpus may hold them. An engine or typist that errs also errs again, and in
the same way: one that reads པ as ས leaves few པ, many ས, and ས in phrases that the corpus lacks. These counts show that
from the page itself, whether or not any engine in training did the same.
"""

import torch
from torch import Tensor

from zhudag.model.candidates import Candidates, Op
from zhudag.model.features.ngrams import LEVEL_STEP, NgramTable
from zhudag.model.hashing import EDGE, extend_hash
from zhudag.model.hypothesis import Contexts, Hypothesis
from zhudag.model.lexicon import Lexicon
from zhudag.model.tensors import find, segment_sum, take, where
from zhudag.model.tokens import REACH, Tokens
from zhudag.text import alphabet

PAGE_NGRAMS_WIDTH = 6

COMMON_LETTERS = "ཀཁགངཅཆཇཉཏཐདནཔཕབམཙཚཛཝཞཟའཡརལཤསཧཨཱིེོུྐྒྔྗྙྟྡྣྤྦྨྩྱྲླ"
LETTER_CLASSES = len(COMMON_LETTERS) + 2  # class 0 is no letter, and the last is any other

_CLASS_OF = torch.full((256,), LETTER_CLASSES - 1, device="cpu")
_CLASS_OF[[0, *alphabet.encode(COMMON_LETTERS).tolist()]] = torch.arange(LETTER_CLASSES - 1, device="cpu")
_COUNTED = 1024  # the lexicon's commonest syllables are 95% of a text, which is enough to know what to expect
_LETTER_PRIOR = 4  # a pseudocount, so that a short page shows no confusion

PAGE_ERRORS_WIDTH = 4
_ERROR_PRIOR = 0.2  # a pseudocount
_SHORT_PAGE = 50  # tokens
_COMPARED = 8  # letters of a syllable


class PageNgramFeatures:
    """Counts each page's runs of one to three tokens, as the hypothesis now reads."""

    def __init__(self, hypothesis: Hypothesis) -> None:
        keys, cell, _ = hypothesis.read()
        ones = extend_hash(take(hypothesis.page, cell) + 1, keys)
        twos = extend_hash(ones[:-1], keys[1:])
        ngrams = torch.cat([ones, twos, extend_hash(twos[:-1], keys[2:])])
        cell, real = (torch.cat([each, each[:-1], each[:-2]]) for each in (cell, keys != EDGE))
        # Those that start at an edge are all counted under EDGE, which no candidate asks for.
        self._keys, index, counts = (ngrams * real).unique(return_inverse=True, return_counts=True)
        # A Bloom filter. Most n-grams asked about are absent, and it says so far quicker than a search.
        self._filter = real.new_zeros(16 << len(self._keys).bit_length())
        self._filter.index_fill_(0, self._filter_bit(self._keys), True)
        self._log_count = counts.float().log1p()
        self._first, self._last = (
            counts.scatter_reduce(0, index, cell, end, include_self=False) for end in ("amin", "amax")
        )

    def __call__(self, contexts: Contexts) -> Tensor:
        """[C, PAGE_NGRAMS_WIDTH] for each candidate's first token, and the pairs and triples that it starts or ends."""
        keys = contexts.keys
        ones = extend_hash(contexts.page + 1, keys[: REACH + 2])
        twos = extend_hash(ones, keys[1 : REACH + 3])
        threes = extend_hash(twos, keys[2 : REACH + 4])
        ends = [each.gather(0, contexts.last[None])[0] for each in (twos, threes)]
        ngrams = torch.stack([ones[REACH], twos[REACH - 1], threes[REACH - 2], threes[REACH - 1], *ends], 1)
        at = where(take(self._filter, self._filter_bit(ngrams)))
        index, found = find(self._keys, take(ngrams, at))
        here = take(contexts.cell, at // PAGE_NGRAMS_WIDTH)
        elsewhere = (take(self._first, index) < here - 2 * REACH) | (take(self._last, index) > here + 2)
        log_count = take(self._log_count, index) * (found & elsewhere)
        return log_count.new_zeros(ngrams.numel()).scatter_(0, at, log_count).view(ngrams.shape)

    def _filter_bit(self, keys: Tensor) -> Tensor:
        return keys >> 32 & len(self._filter) - 1


def letter_class(letters: Tensor) -> Tensor:
    return take(_CLASS_OF.to(letters.device), letters.int())


class PageLetters:
    """Which letters a page has too few or too many of (`surplus`), and which stand where it reads badly (`suspicion`).

    `misfit` [T] is how badly each token reads. Both results are [pages, LETTER_CLASSES], and 0 on average.
    """

    def __init__(self, tokens: Tokens, misfit: Tensor, lexicon: Lexicon, ngrams: NgramTable) -> None:
        common = letter_class(lexicon.letters[1:_COUNTED])
        uses = (ngrams.level(lexicon.keys[1:_COUNTED]) * LEVEL_STEP).exp()[:, None] * (common > 0)
        usual = segment_sum(uses.flatten(), common.flatten(), LETTER_CLASSES)

        # [L] each letter's place in the results
        self.cell = take(tokens.page, tokens.token_of) * LETTER_CLASSES + letter_class(tokens.letters)
        of_letter = take(misfit, tokens.token_of)
        columns = torch.stack([torch.ones_like(of_letter), of_letter], 1)
        sums = segment_sum(columns, self.cell, tokens.pages * LETTER_CLASSES)
        count, misfits = sums.view(-1, LETTER_CLASSES, 2).unbind(2)
        total = count.sum(1, keepdim=True).clamp(min=1)
        self.surplus = ((count + _LETTER_PRIOR) / (total * usual / usual.sum().clamp(min=1) + _LETTER_PRIOR)).log()
        self.suspicion = 4 * (misfits - count * misfits.sum(1, keepdim=True) / total) / (count + 2 * _LETTER_PRIOR)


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
        on_its_page = extend_hash(self.confusion_id, self._page)
        _, self._alike, alike = on_its_page.unique(return_inverse=True, return_counts=True)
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
        return torch.cat([(elsewhere.float() + _ERROR_PRIOR).log(), self._chances], 1) / 2


class LetterConfusions:
    """Each respelling as up to two trades of one letter for another, either of which may be no letter.

    So a page's confusion also counts for a syllable that has a second error.
    """

    def __init__(self, tokens: Tokens, candidates: Candidates) -> None:
        token, steps = candidates.slot // 2, torch.arange(_COMPARED, device=tokens.page.device)
        at = tokens.first[:-1, None] + steps
        in_token = at < tokens.first[1:, None]
        given = letter_class(take(tokens.letters, at.clamp(max=len(tokens.letters) - 1))) * in_token
        respells = (candidates.op == Op.RESPELL)[:, None]
        old = (given.index_select(0, token) * respells).byte()  # [C, _COMPARED]
        new = (letter_class(candidates.letters[:, :_COMPARED]) * respells).byte()

        # After their common start, the letters that only one of the two has.
        differs = (old != new).cumsum(1) > 0
        old, new = old * differs, new * differs
        shared = old[:, :, None] == new[:, None]
        old, new = old * ~shared.any(2), new * ~shared.any(1)
        self.removed, removed = _first_and_last(old)  # [C, 2] letter classes, and [C] how many
        self.added, added = _first_and_last(new)
        self.sizes = torch.stack([removed, added], 1)
        self.trade = self.removed * LETTER_CLASSES + self.added  # [C, 2]; 0 is none
        self.page = take(tokens.page, token)[:, None]
        self._cell, self._cells = self.page * LETTER_CLASSES**2 + self.trade, tokens.pages * LETTER_CLASSES**2

    def elsewhere(self, probability: Tensor) -> Tensor:
        """[C, 2] the logarithm of how often the rest of the page is expected to need each trade."""
        own = probability[:, None].double().expand(-1, 2)
        others = take(segment_sum(own.flatten(), self._cell.flatten(), self._cells), self._cell) - own
        return (others.float() / _ERROR_PRIOR).log1p() * (self.trade > 0) / 2


def _first_and_last(letters: Tensor) -> tuple[Tensor, Tensor]:
    """[C, 2] of each row's letters that are not 0, the last being 0 unless there are two; and [C] their number."""
    rank = (letters > 0).cumsum(1)
    count = rank[:, -1:]
    first, last = (letters * (rank == 1)).amax(1), (letters * (rank == count.clamp(min=2))).amax(1)
    return torch.stack([first, last], 1).long(), count[:, 0]
