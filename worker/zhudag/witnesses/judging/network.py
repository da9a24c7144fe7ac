"""The second stage: small networks that judge the readings in rounds, each knowing what the last one thought."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
import torch
from torch import Tensor, nn

from zhudag.model.tensors import segment_sum
from zhudag.releases.manifest import WitnessShape
from zhudag.witnesses.base_text import Floats
from zhudag.witnesses.judging.contest import MOST_SLIPS, Contest
from zhudag.witnesses.judging.features import READING, SLIP_BUCKETS, SYLLABLE_BUCKETS, TESTIMONY, symbols
from zhudag.witnesses.judging.proposing import narrow
from zhudag.witnesses.judging.readings import Readings

_CHUNK = 512  # readings
_EMBEDDING_SCALE = 0.05  # of the initial weights


class Claim(IntEnum):
    """What is predicted of each reading, as log-odds."""

    RIGHT = 0  # it is just what the print has there
    SOUND = 1  # the print has all its syllables, and perhaps more
    MATCHED = 2  # the share of its syllables that the print has
    SURPLUS = 3  # the share by which it has more syllables than the print
    BOUNDARY = 4  # a syllable of the print ends with its last cell


@dataclass(frozen=True)
class JudgeInput:
    readings: Tensor  # [C, features]
    symbols: Tensor  # [C, MOST_SLIPS + 2]
    testimonies: Tensor  # [R, features] in the order of their readings
    counts: Tensor  # [C] of each reading's testimonies

    @classmethod
    def of(cls, contest: Contest, features: Sequence[str]) -> "JudgeInput":
        own, testimonies = (
            torch.cat([registry[name].compute(contest) for name in features if name in registry], 1)
            for registry in (READING, TESTIMONY)
        )
        counts = np.bincount(contest.testimonies[0], minlength=len(contest.readings))
        return cls(own, symbols(contest), testimonies, torch.from_numpy(counts))


class ReadingJudge(nn.Module):
    """Reads each testimony alone and pools them, so it takes any number of witnesses in any order."""

    def __init__(self, shape: WitnessShape) -> None:
        super().__init__()
        own, heard = (sum(r[name].width for name in shape.features if name in r) for r in (READING, TESTIMONY))  # type: ignore[misc]
        width, narrow, embedded = shape.width, shape.testimony_width, shape.symbol_width
        self.symbols = nn.Embedding(1 + SLIP_BUCKETS + 2 * SYLLABLE_BUCKETS, embedded, padding_idx=0)
        self.symbols.weight.data.mul_(_EMBEDDING_SCALE)
        self.reading = nn.Linear(own + 3 * embedded, width)
        self.question = nn.Linear(width, narrow, bias=False)  # what a testimony should know of its reading
        self.testimony = nn.Linear(heard, narrow)
        self.weigh = nn.Linear(narrow, narrow)
        self.pooled = nn.Linear(2 * narrow, width, bias=False)
        self.blocks = nn.ModuleList(nn.Linear(width, width) for _ in range(2))
        self.claims = nn.Linear(width, len(Claim))

    def forward(self, given: JudgeInput) -> Tensor:
        """[C, claims]"""
        embedded = self.symbols(given.symbols.int())
        slips, syllables = embedded[:, :MOST_SLIPS].sum(1), embedded[:, MOST_SLIPS:].flatten(1)
        x = self.reading(torch.cat([given.readings, slips, syllables], 1))
        reading = torch.repeat_interleave(given.counts, output_size=len(given.testimonies))
        heard = self.testimony(given.testimonies).add_(self.question(x.relu()).index_select(0, reading)).relu_()
        total = segment_sum(self.weigh(heard).relu_(), reading, len(x))
        x = x + self.pooled(torch.cat([total / 2, total / given.counts.clamp(min=1)[:, None]], 1))
        for block in self.blocks:
            x = x + block(x.relu()).relu_()
        logits: Tensor = self.claims(x.relu_())
        return logits

    @torch.no_grad()
    def predict(self, given: JudgeInput) -> Floats:
        """As `forward`, but a few readings at a time, which is twice as fast as they then stay in the cache."""
        counts = given.counts.split(_CHUNK)
        testimonies = given.testimonies.split([int(some.sum()) for some in counts])
        chunks = zip(given.readings.split(_CHUNK), given.symbols.split(_CHUNK), testimonies, counts, strict=True)
        with torch.autocast("cpu", enabled=False):
            return torch.cat([self(JudgeInput(*chunk)) for chunk in chunks]).numpy()


class WitnessNetwork(nn.Module):
    """It runs on the CPU wherever the first stage runs, as its inputs are made there and it is small."""

    def __init__(self, shape: WitnessShape) -> None:
        super().__init__()
        if unknown := {*shape.features} - {*READING, *TESTIMONY}:
            raise ValueError(f"this zhudag has no witness feature named '{min(unknown)}'")
        self.shape = shape
        self.rounds = nn.ModuleList(ReadingJudge(shape) for _ in range(shape.rounds))

    def forward(self, contest: Contest) -> tuple[Contest, Floats]:
        """The contest with the last round's choice, and [C, claims] that round's log-odds."""
        for number, judge in enumerate(self.rounds):
            assert isinstance(judge, ReadingJudge)
            if number and not len((contest := next_round(contest)).readings):
                return contest, np.zeros((0, len(Claim)), np.float32)
            logits = judge.predict(JudgeInput.of(contest, self.shape.features))
            contest = replace(contest, readings=choose(contest.readings, logits))
        return contest, logits


def choose(readings: Readings, logits: Floats) -> Readings:
    """The choice that leaves the fewest wrong, missing and extra syllables to be expected."""
    p = torch.from_numpy(logits).sigmoid().numpy()
    value = readings.syllables * (p[:, Claim.MATCHED] - p[:, Claim.SURPLUS])
    return readings.judged(p[:, Claim.RIGHT], value.astype(np.float32))


def next_round(contest: Contest) -> Contest:
    return replace(contest, readings=narrow(contest.collation, contest.readings, contest.ngrams))
