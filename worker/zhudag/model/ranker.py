"""Chooses among each slot's candidates, and re-checks each choice in its repaired context.

Slots take turns, so that two of them never mend the same fault at once. A slot is judged again whenever its context
has changed, which drops the edits that no longer hold and finds those that the first errors hid.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from zhudag.model.candidates import Candidates, Op
from zhudag.model.config import ModelConfig
from zhudag.model.encoder import Encoding
from zhudag.model.features.candidates import PageStatistics, ScorerInput
from zhudag.model.hypothesis import Hypothesis, steps_around
from zhudag.model.judge import CandidateScores, Judge
from zhudag.model.tensors import take, where
from zhudag.model.tokens import REACH

_HOPELESS = 0.01  # a candidate once judged so unlikely is not judged again


@dataclass(frozen=True)
class Ranking:
    # For each slot that has candidates and is not used up by its neighbour's edit:
    chosen: Candidates
    probability: Tensor  # that the chosen candidate is right
    wrong: Tensor  # the probability that the slot is wrong as it stands

    candidates: Candidates  # all of them, the chosen ones too
    candidate_probability: Tensor  # [C] as each was last judged
    scores: list[CandidateScores]  # of every turn, for training


def rank(encoding: Encoding, candidates: Candidates, judge: Judge, config: ModelConfig) -> Ranking:
    tokens = encoding.input.tokens
    hypothesis, statistics = Hypothesis(tokens), PageStatistics(encoding.input, candidates)
    slot = take(candidates.slot, candidates.keeps)  # [S]
    cell = take(hypothesis.cell, slot)
    page_start = torch.searchsorted(tokens.page, take(tokens.page, slot // 2))
    slot_class = (slot - 2 * page_start) % 4  # by its place in the page, whatever the batch
    turns = [torch.stack([slot_class == each for each in turn]).any(0) for turn in config.turns]
    sharing_an_ngram = steps_around(2 * REACH, slot.device)

    probability = candidates.prior.sum(1).exp()  # [C]
    choice = candidates.best(probability)  # [S]
    hypothesis.choose(candidates[choice], take(probability, choice))
    stale = torch.ones_like(hypothesis.page, dtype=torch.bool)  # [cells] whose context changed since they were judged
    scores = []
    for sweep in range(config.sweeps):
        statistics.update(hypothesis, probability)
        hopeful = (probability > _HOPELESS) | (candidates.op == Op.KEEP) | (sweep == 0)
        for in_turn in turns:
            due = in_turn & take(stale & ~hypothesis.used_up(), cell)
            index = where(take(due, candidates.group) & hopeful)
            if not len(index):
                continue
            judged = candidates[index]
            group = take(candidates.group, take(index, judged.keeps))
            due_cell = take(cell, group)
            hypothesis.release(due_cell)
            given = encoding.input, encoding.state, hypothesis, statistics, judge.entry, judge.fault
            scores.append(judge(ScorerInput(judged, index, *given)))
            probability[index] = judged_probability = scores[-1].log_p.detach().exp()
            best = take(index, judged.best(judged_probability))
            changed = best != take(choice, group)
            # An unchanged choice marks cell 0, which is an edge and never due.
            stale.index_fill_(0, due_cell, False)
            stale.index_fill_(0, ((due_cell[:, None] + sharing_an_ngram) * changed[:, None]).flatten(), True)
            choice[group] = best
            hypothesis.choose(candidates[best], take(probability, best))
    live = where(~take(hypothesis.used_up(), cell))
    chosen, kept = take(choice, live), take(candidates.keeps, live)
    wrong = 1 - take(probability, kept)
    return Ranking(candidates[chosen], take(probability, chosen), wrong, candidates, probability, scores)
