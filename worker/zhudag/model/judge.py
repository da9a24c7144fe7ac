"""The network that scores a slot's candidates, by how the page would read with each."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from zhudag.model.candidates import Candidates
from zhudag.model.config import CANDIDATE_FEATURES, SLOT_FEATURES, ModelConfig
from zhudag.model.features.blocks import FeatureLayer
from zhudag.model.features.candidates import CANDIDATE, DELTA_WIDTH, EMBEDDING_WIDTH, SLOT, ScorerInput
from zhudag.model.tensors import on_rows, segment_max, segment_sum, take

_CONFUSIONS = 8192  # rows of their hashed embedding
_GAIN = 2  # on the network's output, so that it soon learns to overrule the encoder


@dataclass(frozen=True)
class CandidateScores:
    candidates: Candidates
    log_p: Tensor  # [C]
    log_other: Tensor  # [S] that no candidate is right


class Judge(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        width = config.ranker_width
        self.entry = nn.Embedding(config.lexicon_size, EMBEDDING_WIDTH)
        self.fault = nn.Embedding(_CONFUSIONS, EMBEDDING_WIDTH)
        self.slot = FeatureLayer(SLOT, SLOT_FEATURES, config, width)
        self.candidate = FeatureLayer(CANDIDATE, CANDIDATE_FEATURES, config, width)
        self.weigh = nn.Sequential(nn.ReLU(True), nn.Linear(width, width // 2), nn.ReLU(True), nn.Linear(width // 2, 2))
        self.direct = nn.Linear(DELTA_WIDTH, 1, bias=False)

    def forward(self, x: ScorerInput) -> CandidateScores:
        candidates = x.candidates
        group, slots = candidates.group, len(candidates.keeps)
        hidden = self.candidate.read(x) + self.slot.read(x).index_select(0, group)  # [C, ranker_width]
        own, other = on_rows(self.weigh, hidden).float().T
        direct = (x.delta_vs_keep * self.direct.weight).sum(1)

        # The encoder's opinion stands until there is evidence against it. One softmax covers a slot's candidates and
        # the chance that none is right, which starts at the encoder's probability of an error, over e.
        logit = candidates.prior.sum(1) + _GAIN * (own + direct)
        other = (-x.per_slot(candidates.prior[:, 0]).expm1()).clamp(min=1e-6).log() + _GAIN * x.per_slot(other) - 1
        peak = torch.maximum(segment_max(logit, group, slots), other).detach()
        total = ((other - peak).exp() + segment_sum((logit - take(peak, group)).exp(), group, slots)).log() + peak
        return CandidateScores(candidates, logit - take(total, group), other - total)
