"""What the encoder reads of each token, beside its letters. Each block is [T, width]."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from zhudag.model.features.blocks import FeatureRegistry
from zhudag.model.features.metre import METRE_WIDTH, Metre
from zhudag.model.features.ngrams import EVIDENCE, LEVEL_SCALE, ORDER, NgramTable
from zhudag.model.features.whole_page import LETTER_CLASSES, PageLetters
from zhudag.model.hashing import EDGE, extend_hash
from zhudag.model.lexicon import Lexicon
from zhudag.model.tensors import one_hot, segment_max, take
from zhudag.model.tokens import PageInputs, Tokens
from zhudag.rules.spelling import Verdict
from zhudag.text.view import Gap


@dataclass(frozen=True)
class EncoderInput:
    tokens: Tokens  # as the cutter left them
    cut: Tensor  # [T, 2] the cutter's probability of a lost tsheg at each token's end, and inside it
    pages: PageInputs
    lexicon: Lexicon
    ngrams: NgramTable

    @cached_property
    def evidence(self) -> Tensor:
        """[T, n-grams, EVIDENCE] on the n-grams that hold each token, shortest first."""
        by_order, place = self.ngrams.evidence(self.tokens.padded_keys), self.tokens.place
        holding = [by_order[n].index_select(0, place - back) for n in range(ORDER) for back in range(n + 1)]
        return torch.stack(holding, 1)

    @cached_property
    def page_letters(self) -> PageLetters:
        _, surplus, missed = self.evidence[:, 1:6].mean(1).T  # over the token's pairs and triples
        return PageLetters(self.tokens, missed - surplus, self.lexicon, self.ngrams)


TOKEN = FeatureRegistry[EncoderInput]()


@TOKEN.add("ngrams", EVIDENCE * ORDER * (ORDER + 1) // 2)
def _ngrams(x: EncoderInput) -> Tensor:
    return x.evidence.flatten(1)


@TOKEN.add("gaps", 2 * len(Gap))
def _gaps(x: EncoderInput) -> Tensor:
    """What follows the token, and what precedes it."""
    after = one_hot(x.tokens.gap, len(Gap))
    return torch.cat([after, after.roll(1, 0)], 1)


@TOKEN.add("verdict", len(Verdict))
def _verdict(x: EncoderInput) -> Tensor:
    return one_hot(x.tokens.verdict, len(Verdict))


@TOKEN.add("cuts", 2)
def _cuts(x: EncoderInput) -> Tensor:
    return x.cut


@TOKEN.add("is_ocr", 1)
def _is_ocr(x: EncoderInput) -> Tensor:
    return take(x.pages.is_ocr, x.tokens.page)[:, None]


@TOKEN.add("editable", 1)
def _editable(x: EncoderInput) -> Tensor:
    return x.tokens.editable[:, None]


@TOKEN.add("edit_ngrams", 3)
def _edit_ngrams(x: EncoderInput) -> Tensor:
    """How common the text would be with this token joined to the next, swapped with it, or deleted."""
    tokens = x.tokens
    before, after = take(tokens.padded_keys, tokens.place - 1), take(tokens.padded_keys, tokens.place + 1)
    joined = tokens.hash(tokens.first[:-1], tokens.first[1:].roll(-1)) * (after != EDGE)
    edited = torch.stack([joined, extend_hash(after, tokens.key), extend_hash(before, after)], 1)
    return x.ngrams.level(edited) / LEVEL_SCALE


@TOKEN.add("metre", 3 * METRE_WIDTH)
def _metre(x: EncoderInput) -> Tensor:
    """How the token's line fits those around it with a syllable less, as it is, and with one more."""
    metre = Metre(x.tokens.padded_keys)
    return torch.cat([metre.fit(x.tokens.place, more) for more in (-1, 0, 1)], 1)


@TOKEN.add("page_letters", LETTER_CLASSES + 3)
def _page_letters(x: EncoderInput) -> Tensor:
    """Which letters the page lacks or abounds in, and how far that and their company tell against the token's own."""
    letters, tokens = x.page_letters, x.tokens
    own = [letters.surplus, letters.suspicion, letters.surplus + letters.suspicion]
    worst = [segment_max(take(each, letters.cell), tokens.token_of, len(tokens))[:, None] for each in own]
    return torch.cat([letters.surplus.index_select(0, tokens.page), *worst], 1)
