"""The network that scores a slot's candidates, by how the page would read with each."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from zhudag.model.candidates import Candidates, greatest
from zhudag.model.config import TiSpellConfig
from zhudag.model.draft import ECHOES, UNREST, Draft, Echoes
from zhudag.model.encoder import Op
from zhudag.model.habits import HABITS
from zhudag.model.keys import pick
from zhudag.model.lexicon import Lexicon
from zhudag.model.metre import FIT
from zhudag.model.ngrams import EVIDENCE, ORDER, NgramTable
from zhudag.model.tokens import REACH

_READING = ECHOES + EVIDENCE * (ORDER * (ORDER + 1) // 2 + 2 * ORDER)
_SETTING = 2 * REACH * EVIDENCE
_EMBEDDING = 16
_FAULTS = 8192


@dataclass(frozen=True)
class Case:
    """What there is to go on, for C candidates."""

    candidates: Candidates
    fault: Tensor  # [C] see `Habits`
    habits: Tensor  # [C, HABITS]
    state: Tensor  # [T, D] the encoder's
    draft: Draft
    echoes: Echoes


@dataclass(frozen=True)
class Judgement:
    candidates: Candidates
    log_p: Tensor  # [C]
    log_other: Tensor  # [slots] that no candidate is right


class Judge(nn.Module):
    def __init__(self, config: TiSpellConfig) -> None:
        super().__init__()
        width = config.ranker_width
        self.entry = nn.Embedding(config.lexicon_size, _EMBEDDING)
        self.fault = nn.Embedding(_FAULTS, _EMBEDDING)
        self.slot = nn.Linear(config.width + _READING + _SETTING + UNREST + 2 * _EMBEDDING + 1, width)
        self.candidate = nn.Linear(_READING + 2 + len(Op) + 2 * _EMBEDDING + HABITS + 2 * FIT, width)
        self.weigh = nn.Sequential(nn.ReLU(True), nn.Linear(width, width // 2), nn.ReLU(True), nn.Linear(width // 2, 2))
        self.direct = nn.Linear(_READING + 2, 1, bias=False)

    def forward(self, case: Case, lexicon: Lexicon, ngrams: NgramTable) -> Judgement:
        candidates, draft = case.candidates, case.draft
        group, keeps = candidates.group, candidates.keeps
        slot, cell = candidates.slot[keeps], pick(draft.cell, candidates.slot)

        # How each candidate reads between its neighbours, and how the neighbours read without it.
        lines, size, fit = draft.lines(candidates)
        last = (size + REACH - 1)[None, :, None].expand(1, -1, EVIDENCE)
        reading, setting = [case.echoes(lines, size, pick(draft.page, cell), cell)], []
        after = size[keeps] + REACH
        for n, evidence in enumerate(ngrams.evidence(lines)):
            reading += [evidence.sum(0) / 2, *evidence[REACH - n : REACH + 1], evidence.gather(0, last)[0]]
            setting += [evidence[REACH - 1 - n, keeps], evidence[after, keeps]] if n < REACH else []
        read = torch.cat(reading, 1)
        gain = torch.cat([read - read[keeps].index_select(0, group), candidates.prior / 4], 1)

        neighbours = self.entry(lexicon.entry(torch.stack([lines[REACH - 1, keeps], lines[after, keeps]], 1)))
        setting += [case.state[slot // 2], read[keeps], draft.unrest(cell[keeps]), neighbours.flatten(1)]
        facts = [gain, case.habits, nn.functional.one_hot(candidates.op, len(Op)), self.entry(candidates.entry)]
        kept_fit = fit[keeps].index_select(0, group)
        facts += [self.fault(case.fault >> 32 & _FAULTS - 1), fit - kept_fit, kept_fit]
        hidden = self.candidate(torch.cat(facts, 1))
        hidden += self.slot(torch.cat([*setting, slot[:, None] % 2], 1)).index_select(0, group)
        weighed = self.weigh(hidden).float()

        # The encoder's opinion stands until there is evidence against it.
        logit = candidates.prior.sum(1) + 2 * (weighed[:, 0] + self.direct(gain)[:, 0])
        other = (-candidates.prior[keeps, 0].expm1()).clamp(min=1e-6).log() + 2 * weighed[keeps, 1] - 1
        peak = torch.maximum(greatest(logit, group, len(keeps)), other).detach()
        total = (other - peak).exp().index_add(0, group, (logit - pick(peak, group)).exp()).log() + peak
        return Judgement(candidates, logit - pick(total, group), other - total)
