"""The whole model: cut, encode, propose, rank."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from zhudag.model.config import ModelConfig
from zhudag.model.cutter import Cuts, Cutter
from zhudag.model.encoder import Encoder, Encoding
from zhudag.model.features.candidates import CANDIDATE, SLOT
from zhudag.model.features.ngrams import NgramTable
from zhudag.model.features.tokens import TOKEN, EncoderInput
from zhudag.model.judge import Judge
from zhudag.model.lexicon import Lexicon
from zhudag.model.proposers import PROPOSERS, ProposerInput, propose
from zhudag.model.ranker import Ranking, rank
from zhudag.model.tensors import take, where
from zhudag.model.tokens import PageInputs, Tokens

_EMBEDDING_SCALE = 0.05  # of the initial weights


@dataclass(frozen=True)
class Prediction:
    encoding: Encoding
    ranking: Ranking

    @property
    def pieces(self) -> Tokens:
        """The tokens as the cutter left them."""
        return self.encoding.input.tokens

    @property
    def boundary(self) -> Tensor:
        """[T] the probability that a syllable ends with each piece."""
        return self.encoding.boundary.sigmoid()


class Network(nn.Module):
    """`tispell.TiSpell` offers the same model through transformers, which takes seconds to import."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        unknown = {*config.optional_features} - {*TOKEN, *SLOT, *CANDIDATE} | {*config.proposers} - {*PROPOSERS}
        if unknown:
            raise ValueError(f"this zhudag has no feature or proposer named '{min(unknown)}'")
        self.config = config
        self.lexicon = Lexicon(config.lexicon_size)
        self.ngrams = NgramTable(config.ngram_buckets)
        self.cutter = Cutter(config.cutter_width, config.cutter_buckets)
        self.encoder = Encoder(config)
        self.judge = Judge(config)
        for part in (self.cutter, self.encoder, self.judge):
            for layer in part.children():
                if isinstance(layer, nn.Embedding | nn.EmbeddingBag):
                    layer.weight.data.mul_(_EMBEDDING_SCALE)

    @property
    def device(self) -> torch.device:
        return self.lexicon.keys.device

    def forward(self, tokens: Tokens, pages: PageInputs, cuts: Cuts | None = None) -> Prediction:
        """`tokens` is not empty. Pass `cuts` if the cutter has already run."""
        encoding = self.encode(tokens, pages, cuts)
        with torch.no_grad():
            candidates = propose(ProposerInput(encoding, self.encoder, self.config.pruning), self.config.proposers)
        return Prediction(encoding, rank(encoding, candidates, self.judge, self.config))

    def encode(self, tokens: Tokens, pages: PageInputs, cuts: Cuts | None = None) -> Encoding:
        """Cut the tokens where a tsheg seems lost, and encode the pieces."""
        with torch.no_grad():
            cuts = cuts or self.cutter(tokens, self.ngrams)
            pieces = tokens.cut(take(cuts.letter, where(cuts.logit > 0)))
            piece = torch.searchsorted(pieces.first, cuts.letter) - 1  # the one that ends at this place, or holds it
            cut = cuts.logit.new_zeros(2 * len(pieces))
            cut.scatter_reduce_(0, 2 * piece + (cuts.logit <= 0), cuts.logit.sigmoid(), "amax")
        encoding: Encoding = self.encoder(EncoderInput(pieces, cut.view(-1, 2), pages, self.lexicon, self.ngrams))
        return encoding

    def with_features(self, names: Sequence[str]) -> "Network":
        """A copy that also reads these optional features. Their weights are zero, so it predicts as this one does."""
        features = tuple(dict.fromkeys([*self.config.optional_features, *names]))
        grown, weights = Network(self.config.model_copy(update={"optional_features": features})), self.state_dict()
        for name, new in grown.state_dict().items():
            if new.ndim:
                weights[name] = pad(weights[name], (0, new.shape[-1] - weights[name].shape[-1]))
        grown.load_state_dict(weights)
        return grown.to(self.device)
