"""The second stage: small networks that judge the readings in rounds, each knowing what the last one thought."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
import torch
from torch import Tensor, nn

from zhudag.model.tensors import on_rows, segment_sum
from zhudag.releases.manifest import WitnessShape
from zhudag.witnesses.base_text import Floats
from zhudag.witnesses.judging.features import CONFUSION_BUCKETS, READING, SYLLABLE_BUCKETS, VOTE, symbols
from zhudag.witnesses.judging.lattice import MOST_CONFUSIONS, Lattice
from zhudag.witnesses.judging.proposing import narrow
from zhudag.witnesses.judging.readings import Readings

_CHUNK = 2048  # readings
_RANKER_WEIGHTS = 0.15, 0.5  # in a choice, of its probability for the page's own reading and for a change
_EMBEDDING_SCALE = 0.05  # of the initial weights


class Head(IntEnum):
    """What is predicted of each reading, as log-odds."""

    RIGHT = 0  # it is just what the print has there
    SOUND = 1  # the print has all its syllables, and perhaps more
    MATCHED = 2  # the share of its syllables that the print has
    SURPLUS = 3  # the share by which it has more syllables than the print
    BOUNDARY = 4  # a syllable of the print ends with its last cell


@dataclass(frozen=True)
class JudgeInput:
    readings: Tensor  # [C, features]
    symbols: Tensor  # [C, MOST_CONFUSIONS + 2]
    votes: Tensor  # [R, features] in the order of their readings
    counts: Tensor  # [C] of each reading's votes

    @classmethod
    def of(cls, lattice: Lattice, features: Sequence[str]) -> "JudgeInput":
        own, votes = (
            torch.cat([registry[name].compute(lattice) for name in features if name in registry], 1)
            for registry in (READING, VOTE)
        )
        counts = np.bincount(lattice.votes[0], minlength=len(lattice.readings))
        return cls(own, symbols(lattice), votes, torch.from_numpy(counts))


class ReadingJudge(nn.Module):
    """Reads each vote alone and pools them, so it takes any number of witnesses in any order."""

    def __init__(self, shape: WitnessShape) -> None:
        super().__init__()
        own, heard = (sum(r[name].width for name in shape.features if name in r) for r in (READING, VOTE))  # type: ignore[misc]
        width, narrow, embedded = shape.width, shape.vote_width, shape.symbol_width
        self.symbols = nn.Embedding(1 + CONFUSION_BUCKETS + 2 * SYLLABLE_BUCKETS, embedded, padding_idx=0)
        self.symbols.weight.data.mul_(_EMBEDDING_SCALE)
        self.reading = nn.Linear(own + 3 * embedded, width)
        self.question = nn.Linear(width, narrow, bias=False)  # what a vote should know of its reading
        self.vote = nn.Linear(heard, narrow)
        self.weigh = nn.Linear(narrow, narrow)
        self.pooled = nn.Linear(2 * narrow, width, bias=False)
        self.blocks = nn.ModuleList(nn.Linear(width, width) for _ in range(2))
        self.heads = nn.Linear(width, len(Head))

    def forward(self, given: JudgeInput) -> Tensor:
        """[C, heads]"""
        embedded = self.symbols(given.symbols.int())
        confusions, syllables = embedded[:, :MOST_CONFUSIONS].sum(1), embedded[:, MOST_CONFUSIONS:].flatten(1)
        x = on_rows(self.reading, torch.cat([given.readings, confusions, syllables], 1))
        reading = torch.repeat_interleave(given.counts, output_size=len(given.votes))
        heard = on_rows(self.vote, given.votes).add_(on_rows(self.question, x.relu()).index_select(0, reading)).relu_()
        total = segment_sum(on_rows(self.weigh, heard).relu_().float(), reading, len(x))
        x = x + on_rows(self.pooled, torch.cat([total / 2, total / given.counts.clamp(min=1)[:, None]], 1))
        for block in self.blocks:
            x = x + on_rows(block, x.relu()).relu_()
        return on_rows(self.heads, x.relu_()).float()

    @torch.no_grad()
    def predict(self, given: JudgeInput) -> Floats:
        """As `forward`, but in chunks that are small enough to stay in the cache."""
        counts = given.counts.split(_CHUNK)
        votes = given.votes.split([int(some.sum()) for some in counts])
        chunks = zip(given.readings.split(_CHUNK), given.symbols.split(_CHUNK), votes, counts, strict=True)
        return torch.cat([self(JudgeInput(*chunk)) for chunk in chunks]).numpy()


class WitnessNetwork(nn.Module):
    """It runs on the CPU wherever the first stage runs, as its inputs are made there and it is small."""

    def __init__(self, shape: WitnessShape) -> None:
        super().__init__()
        if unknown := {*shape.features} - {*READING, *VOTE}:
            raise ValueError(f"this zhudag has no witness feature named '{min(unknown)}'")
        self.shape = shape
        self.rounds = nn.ModuleList(ReadingJudge(shape) for _ in range(shape.rounds))

    def forward(self, lattice: Lattice) -> tuple[Lattice, Floats]:
        """The lattice with the last round's choice, and [C, heads] that round's log-odds."""
        for number, judge in enumerate(self.rounds):
            assert isinstance(judge, ReadingJudge)
            if number and not len((lattice := next_round(lattice)).readings):
                return lattice, np.zeros((0, len(Head)), np.float32)
            logits = judge.predict(JudgeInput.of(lattice, self.shape.features))
            lattice = replace(lattice, readings=choose(lattice.readings, logits))
        return lattice, logits


def choose(readings: Readings, logits: Floats) -> Readings:
    """The choice that leaves the fewest wrong, missing and extra syllables to be expected.

    The ranker has learnt from far more errors than this network, so it has a say where the witnesses are undecided.
    """
    p = torch.from_numpy(logits).sigmoid().numpy()
    value = readings.syllables * (p[:, Head.MATCHED] - p[:, Head.SURPLUS])
    value += readings.ranked * (readings.last - readings.first) * np.where(readings.keeps, *_RANKER_WEIGHTS)
    return readings.judged(p[:, Head.RIGHT], value.astype(np.float32))


def next_round(lattice: Lattice) -> Lattice:
    return replace(lattice, readings=narrow(lattice.collation, lattice.readings, lattice.ngrams))
