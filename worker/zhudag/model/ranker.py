"""Chooses among each slot's candidates by how the page would read with them, and re-checks what its neighbours change.

Slots take turns, so that two of them never mend the same fault at once. A slot is judged again whenever its context
has changed, which drops the edits that no longer hold and finds those that the first errors hid.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from zhudag.model.candidates import Candidates
from zhudag.model.config import TiSpellConfig
from zhudag.model.draft import Draft, Echoes
from zhudag.model.encoder import Encoding, Op
from zhudag.model.habits import HABITS, Habits
from zhudag.model.keys import pick
from zhudag.model.ngrams import EVIDENCE, ORDER, NgramTable
from zhudag.model.tokens import REACH, Tokens

SWEEPS = 3
_TURNS = 4  # even tokens, odd tokens, and the gaps after each
_READING = 3 * ORDER * EVIDENCE + 6
_ENTRY_WIDTH = 16
_FAULTS = 8192


@dataclass(frozen=True)
class Turn:
    """One judgement of some slots."""

    candidates: Candidates  # c of them
    group: Tensor  # [c] each one's slot, numbered from 0
    log_p: Tensor  # [c]
    log_other: Tensor  # [slots] that no candidate is right


@dataclass(frozen=True)
class Ranking:
    """For each slot that fired and is not used up by its neighbour's edit."""

    chosen: Candidates
    probability: Tensor  # that the chosen candidate is right
    wrong: Tensor  # the probability that the slot is wrong as it stands
    turns: list[Turn]  # for training


def _greatest(values: Tensor, group: Tensor, groups: int) -> Tensor:
    return values.new_zeros(groups).scatter_reduce_(0, group, values, "amax", include_self=False)


def _best(scores: Tensor, group: Tensor, groups: int) -> Tensor:
    """The index of each group's highest score; the first, if they tie."""
    top = (scores == _greatest(scores, group, groups)[group]).nonzero()[:, 0]
    return -_greatest(-top, group[top], groups)


class Ranker(nn.Module):
    def __init__(self, config: TiSpellConfig) -> None:
        super().__init__()
        width = config.ranker_width
        self.entry = nn.Embedding(config.lexicon_size, _ENTRY_WIDTH)
        self.fault = nn.Embedding(_FAULTS, _ENTRY_WIDTH)
        self.slot = nn.Linear(config.width + _READING + 1, width)
        self.candidate = nn.Linear(_READING + len(Op) + 2 * _ENTRY_WIDTH + HABITS + 6, width)
        self.judge = nn.Sequential(nn.ReLU(True), nn.Linear(width, width // 2), nn.ReLU(True), nn.Linear(width // 2, 2))
        self.direct = nn.Linear(_READING + 2, 1, bias=False)

    def forward(
        self, tokens: Tokens, encoding: Encoding, candidates: Candidates, habits: Habits, ngrams: NgramTable
    ) -> Ranking:
        is_keep = candidates.op == Op.KEEP
        group, keeps = is_keep.cumsum(0) - 1, is_keep.nonzero()[:, 0]
        slot, prior = candidates.slot[keeps], candidates.prior.sum(1)
        draft = Draft(tokens)
        cell = draft.cell[slot]
        place = slot // 2 - torch.searchsorted(tokens.page, tokens.page[slot // 2])  # in the page, whatever the batch
        turn_of = slot % 2 * 2 + place % 2

        probability = prior.exp()
        choice = _best(prior, group, len(keeps))
        draft.choose(candidates[choice])
        draft.doubt[cell] = 1 - probability[choice]
        stale = torch.ones_like(draft.doubt, dtype=torch.bool)
        reach = torch.arange(-2 * REACH, 2 * REACH + 1, device=slot.device)
        reach = reach[reach != 0]
        turns = []
        for step in range(SWEEPS * _TURNS):
            if step % _TURNS == 0:
                echoes, on_page = Echoes(draft), habits(probability)
            due = (turn_of == step % _TURNS) & (stale & ~draft.used_up())[cell]
            index = pick(due, group).nonzero()[:, 0]
            if not len(index):
                continue
            draft.release(cell[due])
            fault = self.fault(pick(habits.fault, index) >> 32 & _FAULTS - 1)
            habit = torch.cat([fault, on_page.index_select(0, index)], 1)
            turn = self._judge(candidates[index], habit, encoding, draft, echoes, ngrams)
            turns.append(turn)
            probability[index] = turn.log_p.detach().exp()
            best = index[_best(turn.log_p.detach(), turn.group, len(turn.log_other))]
            stale[cell[due]] = False
            stale[(cell[due][best != choice[due]][:, None] + reach).clamp(max=len(stale) - 1)] = True
            choice[due] = best
            draft.choose(candidates[best])
            draft.doubt[cell[due]] = 1 - probability[best]
        live = ~draft.used_up()[cell]
        return Ranking(candidates[choice[live]], probability[choice[live]], 1 - probability[keeps[live]], turns)

    def _judge(
        self,
        candidates: Candidates,
        habit: Tensor,
        encoding: Encoding,
        draft: Draft,
        echoes: Echoes,
        ngrams: NgramTable,
    ) -> Turn:
        is_keep = candidates.op == Op.KEEP
        group, keeps = is_keep.cumsum(0) - 1, is_keep.nonzero()[:, 0]
        slot, cell = candidates.slot[keeps], pick(draft.cell, candidates.slot)

        # How each candidate reads: all its n-grams, those that end at its start, and those that start at its end.
        lines, size, doubt = draft.lines(candidates)
        last = (size + REACH - 1)[None, :, None].expand(1, -1, EVIDENCE)
        reading = [echoes(lines, size, pick(draft.page, cell), cell)]
        for n, evidence in enumerate(ngrams.evidence(lines)):
            reading += [evidence.sum(0) / 2, evidence[REACH - n], evidence.gather(0, last)[0]]
        as_given = (read := torch.cat(reading, 1))[keeps]
        gain = read - as_given.index_select(0, group)  # [C, READING]

        writes_entry = (candidates.op == Op.RESPELL) | (candidates.op == Op.INSERT)
        facts = [
            nn.functional.one_hot(candidates.op, len(Op)),
            self.entry(candidates.detail * writes_entry),
            doubt,
            habit,
        ]
        hidden = self.candidate(torch.cat([gain, candidates.prior / 4, *facts], 1))
        hidden += self.slot(torch.cat([encoding.state[slot // 2], as_given, slot[:, None] % 2], 1)).index_select(
            0, group
        )
        judged = self.judge(hidden).float()
        direct = self.direct(torch.cat([gain, candidates.prior / 4], 1))[:, 0]
        logit = candidates.prior.sum(1) + 2 * (judged[:, 0] + direct)
        other = (-candidates.prior[keeps, 0].expm1()).clamp(min=1e-6).log() + 2 * judged[keeps, 1] - 1

        peak = torch.maximum(_greatest(logit, group, len(keeps)), other).detach()
        total = (other - peak).exp().index_add(0, group, (logit - peak[group]).exp()).log() + peak
        return Turn(candidates, group, logit - total.index_select(0, group), other - total)
