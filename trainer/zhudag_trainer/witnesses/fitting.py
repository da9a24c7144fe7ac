"""Fits the rounds of the witness network one after the other, each on what the last one made of the same pages."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from zhudag.witnesses.judging.contest import MOST_SLIPS, Contest
from zhudag.witnesses.judging.network import Claim, JudgeInput, ReadingJudge, WitnessNetwork, choose, next_round
from zhudag.witnesses.seeds import ranges
from zhudag_trainer.training.optimizers import optimizers_for
from zhudag_trainer.witnesses.labels import ProofreadCells

_BATCH = 2048  # readings
_LEARNING_RATE = 6e-3
_WARM_UP = 0.03  # of the steps
# The share of the readings that lose their slips in a step, and their syllables, which are soon learnt by heart.
_FORGOTTEN = torch.tensor([0.25] * MOST_SLIPS + [0.6] * 2)
_WEIGHTS = {Claim.RIGHT: 1, Claim.SOUND: 1, Claim.MATCHED: 1, Claim.SURPLUS: 1, Claim.BOUNDARY: 0.3}

Example = tuple[Contest, ProofreadCells]


def lean(contest: Contest) -> Contest:
    """A copy that shares the data but no cached property, so that thousands of pages fit in memory."""
    collation = replace(contest.collation, base=replace(contest.base), texts=copy(contest.collation.texts))
    return Contest(collation, replace(contest.readings), contest.ngrams)


@dataclass(frozen=True)
class _InputTable:
    """The inputs of many contests end to end, in half precision."""

    inputs: JudgeInput
    first: Tensor  # [C] each reading's first testimony

    @classmethod
    def of(cls, contests: Sequence[Contest], features: Sequence[str]) -> "_InputTable":
        parts = []
        for contest in contests:
            given = JudgeInput.of(lean(contest), features)
            parts.append((given.readings.half(), given.symbols, given.testimonies.half(), given.counts))
        inputs = JudgeInput(*map(torch.cat, zip(*parts, strict=True)))
        return cls(inputs, inputs.counts.cumsum(0) - inputs.counts)

    def __getitem__(self, rows: Tensor) -> JudgeInput:
        readings, symbols, counts = (
            t.index_select(0, rows) for t in (self.inputs.readings, self.inputs.symbols, self.inputs.counts)
        )
        heard = torch.from_numpy(ranges(self.first[rows].numpy(), counts.numpy())[1])
        return JudgeInput(readings.float(), symbols, self.inputs.testimonies.index_select(0, heard).float(), counts)


def fit_rounds(
    network: WitnessNetwork, examples: Sequence[Example], epochs: float, report: Callable[[float, str], None]
) -> None:
    """The weights end as fp16 can store them. Each round starts from the one before, and the last trains longest."""
    rounds = len(network.rounds)
    for number, judge in enumerate(network.rounds):
        assert isinstance(judge, ReadingJudge)
        table, is_last = (
            _InputTable.of([contest for contest, _ in examples], network.shape.features),
            number == rounds - 1,
        )
        labels = [proofread.label(replace(contest.readings)) for contest, proofread in examples]
        if number:
            judge.load_state_dict(network.rounds[number - 1].state_dict())
        steps = int(epochs / (1 if is_last else 2) * len(table.first) / _BATCH) + 50
        for step, loss in enumerate(_steps(judge, table, torch.from_numpy(np.concatenate(labels)), steps)):
            report((number + step / steps) / rounds, f"{len(table.first):,} readings, loss {loss:.3f}")
        judge.half().float()
        if not is_last:
            rows = torch.arange(len(table.first)).split([len(contest.readings) for contest, _ in examples])
            judged = (
                (
                    replace(lean(contest), readings=choose(replace(contest.readings), judge.predict(table[own]))),
                    proofread,
                )
                for (contest, proofread), own in zip(examples, rows, strict=True)
            )
            narrowed = ((lean(next_round(contest)), proofread) for contest, proofread in judged)
            examples = [example for example in narrowed if len(example[0].readings)] or examples
        del table


def _steps(judge: ReadingJudge, table: _InputTable, labels: Tensor, steps: int) -> Iterator[float]:
    """Train, yielding a running mean of the loss after each step."""
    optimizers, weights = optimizers_for(judge, bf16=False), torch.tensor([_WEIGHTS[claim] for claim in Claim])
    order = torch.cat([torch.randperm(len(labels)) for _ in range(steps * _BATCH // len(labels) + 1)])
    mean = 0.0
    for step, rows in enumerate(order[: steps * _BATCH].split(_BATCH)):
        given = table[rows]
        given = replace(given, symbols=given.symbols * (torch.rand(len(rows), 1) > _FORGOTTEN))
        loss = binary_cross_entropy_with_logits(judge(given), labels[rows], weights)
        loss.backward()
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                group["lr"] = _LEARNING_RATE * group["boost"] * min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
            optimizer.step()
            optimizer.zero_grad()
        mean += (loss.item() - mean) / min(step + 1, 100)
        yield mean
