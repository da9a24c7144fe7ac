"""The pages as they would read with the candidates chosen so far: the context in which each slot is judged."""

import torch
from torch import Tensor

from zhudag.model.candidates import Candidates
from zhudag.model.encoder import Op
from zhudag.model.keys import EDGE, chain, find, pick
from zhudag.model.metre import Metre, is_syllable
from zhudag.model.tokens import REACH, Tokens, spread

_AROUND = [-4, -3, -2, -1, 1, 2, 3, 4]
UNREST = 2 * len(_AROUND)
ECHOES = 6


def takes_next(op: Tensor) -> Tensor:
    """Whether these ops also use up the next token, and the gap before it."""
    return (op == Op.JOIN) | (op == Op.SWAP)


class Draft:
    """Holds a cell for each slot, and for the edges between pages."""

    def __init__(self, tokens: Tokens) -> None:
        keys, place = spread(tokens.key, tokens.page)
        self.cell = torch.stack([2 * place, 2 * place + 1], 1).flatten()  # [2T] of each slot
        self._given = torch.zeros(2 * len(keys), 2, dtype=keys.dtype, device=keys.device)
        self._given[::2, 0] = keys
        self._is_edge = torch.zeros_like(self._given, dtype=torch.bool)
        self._is_edge[::2, 0] = keys == EDGE
        self._keys = self._given.clone()
        self._takes_next = torch.zeros_like(self._is_edge[:, 0])
        self.page = torch.zeros_like(self._given[:, 0]).index_put_((self.cell,), tokens.page.repeat_interleave(2))
        self._unrest = torch.zeros(len(self._given), 2, device=keys.device)

    def choose(self, chosen: Candidates, probability: Tensor) -> None:
        cell = self.cell[chosen.slot]
        self._keys[cell], self._takes_next[cell] = chosen.keys, takes_next(chosen.op)
        self._unrest[cell] = torch.stack([1 - probability, chosen.op != Op.KEEP], 1)

    def release(self, cell: Tensor) -> None:
        """Give back the tokens that these cells use up, to judge them afresh."""
        cell = cell[self._takes_next[cell]]
        self._keys[cell], self._takes_next[cell] = self._given[cell], False

    def used_up(self) -> Tensor:
        """[cells] by a join or swap just before. In a run of them, all but the first give way."""
        return self._takes_next.roll(1) | self._takes_next.roll(2)

    def read(self) -> tuple[Tensor, Tensor, Tensor]:
        """[N] keys in reading order, [N] the cell of each, and [cells] the number of keys to each cell's end."""
        written = ((self._keys != EDGE) | self._is_edge) & ~self.used_up()[:, None]
        at = written.flatten().nonzero()[:, 0]
        return pick(self._keys, at), at // 2, written.sum(1).cumsum(0)

    def lines(self, candidates: Candidates) -> tuple[Tensor, Tensor, Tensor]:
        """[2 REACH + 2, C] each candidate's keys among its neighbours, [C] how many are its own, [C, FIT] metre."""
        keys, _, end = self.read()
        cell, size = pick(self.cell, candidates.slot), (candidates.keys != EDGE).sum(1)
        before, after = pick(end, cell - 1), pick(end, cell + 2 * takes_next(candidates.op))
        steps = torch.arange(REACH + 2, device=keys.device)[:, None]
        left = before - REACH + steps[:REACH]
        right = steps - size
        tail = pick(keys, (after + right).clamp(max=len(keys) - 1)) * (right < REACH)
        tail[:2] = torch.where(right[:2] < 0, candidates.keys.T, tail[:2])
        more = is_syllable(candidates.keys).sum(1) - is_syllable(self._keys.index_select(0, cell)).sum(1)
        fit = Metre(keys).fit(before - 1, more - takes_next(candidates.op).long())
        return torch.cat([pick(keys, left), tail]), size, fit

    def unrest(self, cell: Tensor) -> Tensor:
        """[len(cell), UNREST] for the cells around each: the doubt on its choice, and whether that is a change."""
        return self._unrest[cell[:, None] + cell.new_tensor(_AROUND)].flatten(1)


class Echoes:
    """The n-grams that a page has elsewhere. Its names and turns of phrase recur, though no corpus may hold them."""

    def __init__(self, draft: Draft) -> None:
        keys, cell, _ = draft.read()
        ones = chain(draft.page[cell] + 1, keys)
        twos = chain(ones[:-1], keys[1:])
        ngrams, cell = torch.cat([ones, twos, chain(twos[:-1], keys[2:])]), torch.cat([cell, cell[:-1], cell[:-2]])
        real = keys != EDGE
        real = torch.cat([real, real[:-1], real[:-2]])
        self._keys, index, counts = ngrams[real].unique(return_inverse=True, return_counts=True)
        # Most n-grams asked about are absent, and this says so far quicker than a search.
        self._sieve = real.new_zeros(16 << len(self._keys).bit_length())
        self._sieve[self._keys >> 32 & len(self._sieve) - 1] = True
        self._strength = counts.float().log1p()
        self._first, self._last = (
            counts.scatter_reduce(0, index, cell[real], end, include_self=False) for end in ("amin", "amax")
        )

    def __call__(self, lines: Tensor, size: Tensor, page: Tensor, cell: Tensor) -> Tensor:
        """[C, ECHOES] for each candidate's first token, and the pairs and triples that it starts or ends."""
        ones = chain(page + 1, lines[: REACH + 2])
        twos = chain(ones, lines[1 : REACH + 3])
        threes = chain(twos, lines[2 : REACH + 4])
        last = (size + REACH - 1)[None]
        ends = [twos.gather(0, last)[0], threes.gather(0, last)[0]]
        ngrams = torch.stack([ones[REACH], twos[REACH - 1], threes[REACH - 2], threes[REACH - 1], *ends], 1)
        at = pick(self._sieve, ngrams >> 32 & len(self._sieve) - 1).flatten().nonzero()[:, 0]
        index, found = find(self._keys, pick(ngrams, at))
        here = pick(cell, at // ngrams.shape[1])
        found &= (pick(self._first, index) < here - 2 * REACH) | (pick(self._last, index) > here + 2)
        strength = pick(self._strength, index) * found
        return strength.new_zeros(ngrams.numel()).scatter_(0, at, strength).view(ngrams.shape)
