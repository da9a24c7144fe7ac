"""The pages as they would read with the candidates chosen so far: the context in which each slot is judged."""

from dataclasses import dataclass

import torch
from torch import Tensor

from zhudag.model.candidates import Candidates, Op
from zhudag.model.hashing import EDGE
from zhudag.model.tensors import take, where
from zhudag.model.tokens import REACH, Tokens

_AROUND = 4  # cells on each side whose uncertainty a slot sees
UNCERTAINTY_WIDTH = 2 * 2 * _AROUND


@dataclass(frozen=True)
class Contexts:
    """C candidates, each among its neighbours."""

    keys: Tensor  # [2 REACH + 2, C] REACH keys before, the candidate's own, REACH after, and EDGE to fill
    last: Tensor  # [C] the row of its last key, or the row before if it has none
    cell: Tensor  # [C]
    page: Tensor  # [C]
    reading: Tensor  # [N] the hypothesis's keys
    start: Tensor  # [C] where in `reading` the candidate would start


class Hypothesis:
    """Holds a cell of up to two keys for each slot, and for the edges between pages."""

    def __init__(self, tokens: Tokens) -> None:
        keys, place = tokens.padded_keys, tokens.place
        self.cell = torch.stack([2 * place, 2 * place + 1], 1).flatten()  # [2T] of each slot
        self._given = keys.new_zeros(2 * len(keys), 2)
        self._given[::2, 0] = keys
        self._is_edge = torch.zeros_like(self._given, dtype=torch.bool)
        self._is_edge[::2, 0] = keys == EDGE
        self._keys = self._given.clone()
        self._takes_next = torch.zeros_like(self._is_edge[:, 0])
        self.page = keys.new_zeros(2 * len(keys)).index_copy_(0, self.cell, tokens.page.repeat_interleave(2))
        self._uncertainty = torch.zeros(len(self._given), 2, device=keys.device)
        self._around = steps_around(_AROUND, keys.device)

    def choose(self, chosen: Candidates, probability: Tensor) -> None:
        cell = take(self.cell, chosen.slot)
        self._keys[cell], self._takes_next[cell] = chosen.keys, chosen.takes_next
        self._uncertainty[cell] = torch.stack([1 - probability, chosen.op != Op.KEEP], 1)

    def chosen(self, cell: Tensor) -> Tensor:
        """[len(cell), 2] the keys that these cells hold."""
        return self._keys.index_select(0, cell)

    def release(self, cell: Tensor) -> None:
        """Give back the tokens that these cells use up, to judge them afresh."""
        self._keys[cell] = torch.where(self._takes_next[cell, None], self._given[cell], self.chosen(cell))
        self._takes_next.index_fill_(0, cell, False)

    def used_up(self) -> Tensor:
        """[cells] by a join or swap just before. In a run of them, all but the first give way."""
        return self._takes_next.roll(1) | self._takes_next.roll(2)

    def read(self) -> tuple[Tensor, Tensor, Tensor]:
        """[N] keys in reading order, [N] the cell of each, and [cells] the number of keys to each cell's end."""
        written = ((self._keys != EDGE) | self._is_edge) & ~self.used_up()[:, None]
        at = where(written)
        return take(self._keys, at), at // 2, written.flatten().cumsum(0)[1::2]

    def contexts(self, candidates: Candidates) -> Contexts:
        reading, _, end = self.read()
        cell, size = take(self.cell, candidates.slot), (candidates.keys != EDGE).sum(1)
        start, after = take(end, cell - 1), take(end, cell + 2 * candidates.takes_next)
        steps = torch.arange(REACH + 2, device=reading.device)[:, None]
        right = steps - size
        tail = take(reading, (after + right).clamp(0, len(reading) - 1)) * (right < REACH)
        tail[:2] = torch.where(right[:2] < 0, candidates.keys.T, tail[:2])
        keys = torch.cat([take(reading, start - REACH + steps[:REACH]), tail])
        return Contexts(keys, size + REACH - 1, cell, take(self.page, cell), reading, start)

    def neighbour_uncertainty(self, cell: Tensor) -> Tensor:
        """[len(cell), UNCERTAINTY_WIDTH] for the cells around each: how unsure its choice is, and if it is a change."""
        return self._uncertainty[cell[:, None] + self._around].flatten(1)


def steps_around(reach: int, device: torch.device) -> Tensor:
    """From -reach to reach, without 0."""
    steps = torch.arange(-reach, reach, device=device)
    return steps + (steps >= 0)
