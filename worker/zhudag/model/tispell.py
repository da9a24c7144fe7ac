"""The whole model: cut, encode, propose, rank."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from zhudag.model.candidates import propose
from zhudag.model.config import TiSpellConfig
from zhudag.model.cutter import Cutter
from zhudag.model.encoder import Encoder, Encoding
from zhudag.model.judge import Judge
from zhudag.model.lexicon import Lexicon
from zhudag.model.ngrams import NgramTable
from zhudag.model.ranker import Ranking, rank
from zhudag.model.tokens import Tokens


@dataclass(frozen=True)
class Prediction:
    pieces: Tokens  # the tokens as the cutter left them
    encoding: Encoding
    ranking: Ranking

    @property
    def boundary(self) -> Tensor:
        """[T] the probability that a syllable ends with each piece."""
        return self.encoding.boundary.sigmoid()


class TiSpell(PreTrainedModel):
    config_class = TiSpellConfig

    def __init__(self, config: TiSpellConfig) -> None:
        super().__init__(config)
        self.lexicon = Lexicon(config.lexicon_size)
        self.ngrams = NgramTable(config.ngram_buckets)
        self.cutter = Cutter(config.cutter_width, config.cutter_buckets)
        self.encoder = Encoder(config)
        self.judge = Judge(config)
        self.post_init()  # type: ignore[no-untyped-call]

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Embedding | nn.EmbeddingBag):
            nn.init.normal_(module.weight, std=0.05)
        elif isinstance(module, nn.Linear | nn.LayerNorm):
            module.reset_parameters()

    def forward(self, tokens: Tokens, is_ocr: Tensor) -> Prediction:
        """`tokens` is not empty, and `is_ocr` is [pages]."""
        pieces, encoding = self.encode(tokens, is_ocr)
        with torch.no_grad():
            candidates = propose(pieces, encoding, self.encoder, self.lexicon, self.ngrams)
        ranking = rank(pieces, encoding.state, candidates, self.judge, self.lexicon, self.ngrams)
        return Prediction(pieces, encoding, ranking)

    def encode(self, tokens: Tokens, is_ocr: Tensor) -> tuple[Tokens, Encoding]:
        """Cut the tokens where a tsheg seems lost, and encode the pieces."""
        with torch.no_grad():
            letter, logit = self.cutter(tokens, self.ngrams)
        pieces = tokens.cut(letter[logit > 0])
        probability = logit.float().sigmoid()
        piece = torch.searchsorted(pieces.first, letter) - 1  # the one that ends at this place, or holds it
        cut = probability.new_zeros(2 * len(pieces)).scatter_reduce_(0, 2 * piece + (logit <= 0), probability, "amax")
        return pieces, self.encoder(pieces, cut.view(-1, 2), is_ocr, self.lexicon, self.ngrams)
