"""Chooses among each slot's candidates, and re-checks each choice in its repaired context.

Slots take turns, so that two of them never mend the same fault at once. A slot is judged again whenever its context
has changed, which drops the edits that no longer hold and finds those that the first errors hid.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from zhudag.model.candidates import Candidates
from zhudag.model.draft import Draft, Echoes
from zhudag.model.encoder import Op
from zhudag.model.habits import Habits
from zhudag.model.judge import Case, Judge, Judgement
from zhudag.model.keys import pick
from zhudag.model.lexicon import Lexicon
from zhudag.model.ngrams import NgramTable
from zhudag.model.tokens import REACH, Tokens

SWEEPS = 3
_TURNS = 4  # even tokens, odd tokens, and the gaps after each
_HOPELESS = 0.002  # a candidate once judged so unlikely is not judged again
_NEIGHBOURS = [step for step in range(-2 * REACH, 2 * REACH + 1) if step]  # slots that may share an n-gram


@dataclass(frozen=True)
class Ranking:
    """For each slot that fired and is not used up by its neighbour's edit."""

    chosen: Candidates
    probability: Tensor  # that the chosen candidate is right
    wrong: Tensor  # the probability that the slot is wrong as it stands
    judgements: list[Judgement]  # of every turn, for training


def rank(
    tokens: Tokens, state: Tensor, candidates: Candidates, judge: Judge, lexicon: Lexicon, ngrams: NgramTable
) -> Ranking:
    draft, habits = Draft(tokens), Habits(tokens, candidates, lexicon)
    slot = candidates.slot[candidates.keeps]
    cell, neighbours = draft.cell[slot], slot.new_tensor(_NEIGHBOURS)
    place = slot // 2 - torch.searchsorted(tokens.page, tokens.page[slot // 2])  # in the page, whatever the batch
    turn = slot % 2 * 2 + place % 2

    probability = candidates.prior.sum(1).exp()
    choice = candidates.best(probability)
    draft.choose(candidates[choice], probability[choice])
    stale = torch.ones_like(draft.page, dtype=torch.bool)
    judgements = []
    for step in range(SWEEPS * _TURNS):
        if step % _TURNS == 0:
            echoes, on_page = Echoes(draft), habits(probability)
        due = (turn == step % _TURNS) & (stale & ~draft.used_up())[cell]
        hopeful = (probability > _HOPELESS) | (candidates.op == Op.KEEP) | (step < _TURNS)
        index = (pick(due, candidates.group) & hopeful).nonzero()[:, 0]
        if not len(index):
            continue
        draft.release(cell[due])
        case = Case(candidates[index], pick(habits.fault, index), on_page.index_select(0, index), state, draft, echoes)
        judgements.append(judge(case, lexicon, ngrams))
        probability[index] = judgements[-1].log_p.detach().exp()
        best = index[case.candidates.best(probability[index])]
        stale[cell[due]] = False
        stale[(cell[due][best != choice[due]][:, None] + neighbours).clamp(max=len(stale) - 1)] = True
        choice[due] = best
        draft.choose(candidates[best], probability[best])
    live = ~draft.used_up()[cell]
    wrong = 1 - probability[candidates.keeps[live]]
    return Ranking(candidates[choice[live]], probability[choice[live]], wrong, judgements)
