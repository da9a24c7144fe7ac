"""Which letters a page has too few or too many of, and which stand where it reads badly.

An engine that reads པ as ས leaves a page with few པ, many ས, and ས in phrases that the corpus lacks. These counts show
such a habit from the page itself, whether or not any engine in training had it.
"""

import torch
from torch import Tensor

from zhudag.model.features.ngrams import LEVEL_STEP, NgramTable
from zhudag.model.lexicon import Lexicon
from zhudag.model.tensors import segment_sum, take
from zhudag.model.tokens import Tokens
from zhudag.text import alphabet

COMMON_LETTERS = "ཀཁགངཅཆཇཉཏཐདནཔཕབམཙཚཛཝཞཟའཡརལཤསཧཨཱིེོུྐྒྔྗྙྟྡྣྤྦྨྩྱྲླ"
LETTER_CLASSES = len(COMMON_LETTERS) + 2  # class 0 is no letter, and the last is any other

_CLASS_OF = torch.full((256,), LETTER_CLASSES - 1, device="cpu")
_CLASS_OF[[0, *alphabet.encode(COMMON_LETTERS).tolist()]] = torch.arange(LETTER_CLASSES - 1, device="cpu")
_COUNTED = 1024  # the lexicon's commonest syllables are 95% of a text, which is enough to know what to expect
_PSEUDOCOUNT = 4  # so that a short page shows no habit


def letter_class(letters: Tensor) -> Tensor:
    return take(_CLASS_OF.to(letters.device), letters.int())


class PageLetters:
    """`misfit` [T] is how badly each token reads. Both results are [pages, LETTER_CLASSES], and 0 on average."""

    def __init__(self, tokens: Tokens, misfit: Tensor, lexicon: Lexicon, ngrams: NgramTable) -> None:
        common = letter_class(lexicon.letters[1:_COUNTED])
        uses = (ngrams.level(lexicon.keys[1:_COUNTED]) * LEVEL_STEP).exp()[:, None] * (common > 0)
        usual = segment_sum(uses.flatten(), common.flatten(), LETTER_CLASSES)

        # [L] each letter's place in the results
        self.cell = take(tokens.page, tokens.token_of) * LETTER_CLASSES + letter_class(tokens.letters)
        of_letter = take(misfit, tokens.token_of)
        sums = segment_sum(
            torch.stack([torch.ones_like(of_letter), of_letter], 1), self.cell, tokens.pages * LETTER_CLASSES
        )
        count, misfits = sums.view(-1, LETTER_CLASSES, 2).unbind(2)
        total = count.sum(1, keepdim=True).clamp(min=1)
        self.surplus = ((count + _PSEUDOCOUNT) / (total * usual / usual.sum().clamp(min=1) + _PSEUDOCOUNT)).log()
        self.suspicion = 4 * (misfits - count * misfits.sum(1, keepdim=True) / total) / (count + 2 * _PSEUDOCOUNT)
