"""Fits the rounds of the witness network one after the other, each on what the last one made of the same pages."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from zhudag.witnesses.judging.lattice import MOST_CONFUSIONS, Lattice
from zhudag.witnesses.judging.network import Head, JudgeInput, ReadingJudge, WitnessNetwork, choose, next_round
from zhudag.witnesses.seeds import ranges
from zhudag_trainer.training.optimizers import optimizers_for
from zhudag_trainer.witnesses.labels import ProofreadCells

_BATCH = 2048  # readings
_LEARNING_RATE = 6e-3
_WARM_UP = 0.03  # of the steps
# The share of the readings that lose their confusions in a step, and their syllables, which are soon learnt by heart.
_FORGOTTEN = torch.tensor([0.25] * MOST_CONFUSIONS + [0.6] * 2)
_WEIGHTS = {Head.RIGHT: 1, Head.SOUND: 1, Head.MATCHED: 1, Head.SURPLUS: 1, Head.BOUNDARY: 0.3}

Example = tuple[Lattice, ProofreadCells]


def lean(lattice: Lattice) -> Lattice:
    """A copy that shares the data but no cached property, so that thousands of pages fit in memory."""
    collation = replace(lattice.collation, base=replace(lattice.base), texts=copy(lattice.collation.texts))
    return Lattice(collation, replace(lattice.readings), lattice.ngrams)


@dataclass(frozen=True)
class _InputTable:
    """The inputs of many lattices end to end, in half precision."""

    inputs: JudgeInput
    first: Tensor  # [C] each reading's first vote

    @classmethod
    def of(cls, lattices: Sequence[Lattice], features: Sequence[str]) -> "_InputTable":
        parts = []
        for lattice in lattices:
            given = JudgeInput.of(lean(lattice), features)
            parts.append((given.readings.half(), given.symbols, given.votes.half(), given.counts))
        inputs = JudgeInput(*map(torch.cat, zip(*parts, strict=True)))
        return cls(inputs, inputs.counts.cumsum(0) - inputs.counts)

    def __getitem__(self, rows: Tensor) -> JudgeInput:
        readings, symbols, counts = (
            t.index_select(0, rows) for t in (self.inputs.readings, self.inputs.symbols, self.inputs.counts)
        )
        heard = torch.from_numpy(ranges(self.first[rows].numpy(), counts.numpy())[1])
        return JudgeInput(readings.float(), symbols, self.inputs.votes.index_select(0, heard).float(), counts)


def fit_rounds(
    network: WitnessNetwork, examples: Sequence[Example], epochs: float, report: Callable[[float, str], None]
) -> None:
    """The weights end as fp16 can store them. Each round starts from the one before, and the last trains longest."""
    rounds = len(network.rounds)
    for number, judge in enumerate(network.rounds):
        assert isinstance(judge, ReadingJudge)
        table, is_last = (
            _InputTable.of([lattice for lattice, _ in examples], network.shape.features),
            number == rounds - 1,
        )
        labels = [proofread.label(replace(lattice.readings)) for lattice, proofread in examples]
        if number:
            judge.load_state_dict(network.rounds[number - 1].state_dict())
        steps = int(epochs / (1 if is_last else 2) * len(table.first) / _BATCH) + 50
        for step, loss in enumerate(_steps(judge, table, torch.from_numpy(np.concatenate(labels)), steps)):
            report((number + step / steps) / rounds, f"{len(table.first):,} readings, loss {loss:.3f}")
        judge.half().float()
        if not is_last:
            rows = torch.arange(len(table.first)).split([len(lattice.readings) for lattice, _ in examples])
            judged = (
                (
                    replace(lean(lattice), readings=choose(replace(lattice.readings), judge.predict(table[own]))),
                    proofread,
                )
                for (lattice, proofread), own in zip(examples, rows, strict=True)
            )
            narrowed = ((lean(next_round(lattice)), proofread) for lattice, proofread in judged)
            examples = [example for example in narrowed if len(example[0].readings)] or examples
        del table


def _steps(judge: ReadingJudge, table: _InputTable, labels: Tensor, steps: int) -> Iterator[float]:
    """Train, yielding a running mean of the loss after each step."""
    optimizers, weights = optimizers_for(judge, bf16=False), torch.tensor([_WEIGHTS[head] for head in Head])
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
