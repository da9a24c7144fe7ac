"""What the judge reads: SLOT blocks are [S, width], shared by a slot's candidates, and CANDIDATE blocks [C, width]."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn

from zhudag.model.candidates import Candidates, Op
from zhudag.model.features.blocks import FeatureRegistry
from zhudag.model.features.metre import METRE_WIDTH, Metre, is_syllable
from zhudag.model.features.ngrams import EVIDENCE, ORDER
from zhudag.model.features.tokens import EncoderInput
from zhudag.model.features.whole_page import (
    LETTER_CLASSES,
    PAGE_ERRORS_WIDTH,
    PAGE_NGRAMS_WIDTH,
    LetterConfusions,
    PageErrorFeatures,
    PageNgramFeatures,
)
from zhudag.model.hashing import extend_hash
from zhudag.model.hypothesis import UNCERTAINTY_WIDTH, Contexts, Hypothesis
from zhudag.model.tensors import one_hot, take
from zhudag.model.tokens import REACH

EMBEDDING_WIDTH = 16
# For each order: the sum over the n-grams, those that hold the candidate's first token, and the one from its last.
_NGRAM_WIDTH = PAGE_NGRAMS_WIDTH + EVIDENCE * (ORDER * (ORDER + 1) // 2 + 2 * ORDER)
DELTA_WIDTH = _NGRAM_WIDTH + 2


class PageStatistics:
    """What whole pages say about a batch's candidates. The ranker updates it before each sweep."""

    def __init__(self, encoded: EncoderInput, candidates: Candidates) -> None:
        self._encoded, self._candidates = encoded, candidates
        self.errors = PageErrorFeatures(encoded.tokens, candidates)

    def update(self, hypothesis: Hypothesis, probability: Tensor) -> None:
        self.ngrams, self.error_features = PageNgramFeatures(hypothesis), self.errors(probability)
        self._probability = probability.clone()
        vars(self).pop("letter_features", None)

    @cached_property
    def letters(self) -> LetterConfusions:
        return LetterConfusions(self._encoded.tokens, self._candidates)

    @cached_property
    def letter_features(self) -> Tensor:
        """[C, 10] how many letters are traded, and for each trade how often the page needs it and has its letters."""
        letters, page = self.letters, self._encoded.page_letters
        removed, added = (letters.page * LETTER_CLASSES + side for side in (letters.removed, letters.added))
        counts = take(page.surplus, removed), take(page.surplus, added), take(page.suspicion, removed)
        return torch.cat([letters.sizes / 2, letters.elsewhere(self._probability), *counts], 1)


@dataclass(frozen=True)
class ScorerInput:
    """What there is to go on, for the C candidates of one turn."""

    candidates: Candidates
    index: Tensor  # [C] their places among the batch's candidates
    encoded: EncoderInput  # the tokens, their pages, the lexicon and the n-gram table
    state: Tensor  # [T, D] the encoder's
    hypothesis: Hypothesis
    statistics: PageStatistics
    syllable_embedding: nn.Embedding
    confusion_embedding: nn.Embedding

    @cached_property
    def contexts(self) -> Contexts:
        return self.hypothesis.contexts(self.candidates)

    @cached_property
    def evidence(self) -> list[Tensor]:
        return self.encoded.ngrams.evidence(self.contexts.keys)

    @cached_property
    def ngram_features(self) -> Tensor:
        """[C, _NGRAM_WIDTH] how each candidate reads between its neighbours, by the page and by the corpus."""
        last = self.contexts.last[None, :, None].expand(1, -1, EVIDENCE)
        rows = []
        for n, evidence in enumerate(self.evidence):
            rows += [evidence.sum(0, keepdim=True) / 2, evidence[REACH - n : REACH + 1], evidence.gather(0, last)]
        return torch.cat([self.statistics.ngrams(self.contexts), torch.cat(rows).transpose(0, 1).flatten(1)], 1)

    @cached_property
    def delta_vs_keep(self) -> Tensor:
        """[C, DELTA_WIDTH] how much better each candidate reads than its slot as it stands, and the encoder's prior."""
        delta = self.ngram_features - self.of_kept(self.ngram_features)
        return torch.cat([delta, self.candidates.prior / 4], 1)

    def per_slot(self, values: Tensor) -> Tensor:
        """[S, ...] the rows of `values` [C, ...] for keeping each slot."""
        return values.index_select(0, self.candidates.keeps)

    def of_kept(self, values: Tensor) -> Tensor:
        """[C, ...] the same rows, repeated for each of the slot's candidates."""
        return self.per_slot(values).index_select(0, self.candidates.group)

    def embed_confusion(self, confusion_id: Tensor) -> Tensor:
        embedded: Tensor = self.confusion_embedding(confusion_id >> 32 & self.confusion_embedding.num_embeddings - 1)
        return embedded


SLOT, CANDIDATE = FeatureRegistry[ScorerInput](), FeatureRegistry[ScorerInput]()


@SLOT.add("neighbour_ngrams", 2 * REACH * EVIDENCE)
def _neighbour_ngrams(x: ScorerInput) -> Tensor:
    """How the text reads up to the slot, and from it on."""
    keeps, after = x.candidates.keeps, x.per_slot(x.contexts.last) + 1
    return torch.cat([x.evidence[n][row, keeps] for n in range(REACH) for row in (REACH - 1 - n, after)], 1)


@SLOT.add("state", lambda config: config.width)
def _state(x: ScorerInput) -> Tensor:
    return x.state.index_select(0, x.per_slot(x.candidates.slot) // 2)


@SLOT.add("kept_ngrams", _NGRAM_WIDTH)
def _kept_ngrams(x: ScorerInput) -> Tensor:
    return x.per_slot(x.ngram_features)


@SLOT.add("neighbour_uncertainty", UNCERTAINTY_WIDTH)
def _neighbour_uncertainty(x: ScorerInput) -> Tensor:
    return x.hypothesis.neighbour_uncertainty(x.per_slot(x.contexts.cell))


@SLOT.add("neighbours", 2 * EMBEDDING_WIDTH)
def _neighbours(x: ScorerInput) -> Tensor:
    keys, keeps = x.contexts.keys, x.candidates.keeps
    around = torch.stack([keys[REACH - 1, keeps], keys[x.per_slot(x.contexts.last) + 1, keeps]], 1)
    embedded: Tensor = x.syllable_embedding(x.encoded.lexicon.entry(around))
    return embedded.flatten(1)


@SLOT.add("is_gap", 1)
def _is_gap(x: ScorerInput) -> Tensor:
    return x.per_slot(x.candidates.slot)[:, None] % 2


@CANDIDATE.add("delta_vs_keep", DELTA_WIDTH)
def _delta_vs_keep(x: ScorerInput) -> Tensor:
    return x.delta_vs_keep


@CANDIDATE.add("page_errors", PAGE_ERRORS_WIDTH)
def _page_errors(x: ScorerInput) -> Tensor:
    return x.statistics.error_features.index_select(0, x.index)


@CANDIDATE.add("op", len(Op))
def _op(x: ScorerInput) -> Tensor:
    return one_hot(x.candidates.op, len(Op))


@CANDIDATE.add("syllable", EMBEDDING_WIDTH)
def _syllable(x: ScorerInput) -> Tensor:
    embedded: Tensor = x.syllable_embedding(x.candidates.entry)
    return embedded


@CANDIDATE.add("confusion", EMBEDDING_WIDTH)
def _confusion(x: ScorerInput) -> Tensor:
    """Which letters the candidate trades for which."""
    return x.embed_confusion(take(x.statistics.errors.confusion_id, x.index))


@CANDIDATE.add("metre", 2 * METRE_WIDTH)
def _metre(x: ScorerInput) -> Tensor:
    """How much better the slot's line fits those around it with the candidate, and how it fits without."""
    more = is_syllable(x.candidates.keys).sum(1) - is_syllable(x.hypothesis.chosen(x.contexts.cell)).sum(1)
    fit = Metre(x.contexts.reading).fit(x.contexts.start - 1, more - x.candidates.takes_next.long())
    return torch.cat([fit - x.of_kept(fit), x.of_kept(fit)], 1)


@CANDIDATE.add("letter_confusions", 10 + EMBEDDING_WIDTH)
def _letter_confusions(x: ScorerInput) -> Tensor:
    """What the page shows of the letters that a respelling trades, and what training did."""
    trade = x.statistics.letters.trade.index_select(0, x.index)
    learnt = x.embed_confusion(extend_hash(trade, trade)).sum(1)
    return torch.cat([x.statistics.letter_features.index_select(0, x.index), learnt], 1)


@CANDIDATE.add("phrase", 1)
def _phrase(x: ScorerInput) -> Tensor:
    """Whether two syllables would stand in the slot."""
    return is_syllable(x.candidates.keys[:, 1:])
