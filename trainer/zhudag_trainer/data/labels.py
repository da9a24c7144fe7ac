"""What the model should do to each token to reach the proofread page."""

from dataclasses import dataclass

import torch
from torch import Tensor

from zhudag.model.candidates import Candidates, Op
from zhudag.model.hashing import EDGE
from zhudag.model.tensors import segment_max
from zhudag.model.tokens import Tokens
from zhudag_trainer.data.batches import DeviceBatch


@dataclass(frozen=True)
class Labels:
    op: Tensor  # [T]
    target: Tensor  # [T] the key of what the op writes first
    missing: Tensor  # [T, 2, 2] the keys of the first two and the last two tokens missing after this one, or EDGE
    boundary: Tensor  # [T] whether a syllable ends here

    def allow(self, candidates: Candidates) -> Tensor:
        """[C] which candidates are right. Of a missing run, either end will do, but only the longest on offer."""
        token, written = candidates.slot // 2, candidates.keys[:, 0]
        as_labelled = (candidates.op == self.op[token]) & ((candidates.op == Op.KEEP) | (written == self.target[token]))
        missing = self.missing[token]
        two = (candidates.keys[:, None] == missing).all(2).any(1) & (candidates.keys[:, 1] != EDGE)
        one = ((written == missing[:, 0, 0]) | (written == missing[:, 1, 1])) & (candidates.keys[:, 1] == EDGE)
        one &= segment_max(two.long(), candidates.slot, 2 * len(self.op))[candidates.slot] == 0
        return torch.where(candidates.slot % 2 == 0, as_labelled, one | two)

    @property
    def lacks(self) -> Tensor:
        """[T] whether anything is missing after each token."""
        return self.missing[:, 0, 0] != EDGE


def label(noisy: Tokens, batch: DeviceBatch) -> Labels:
    """`noisy` is the batch's noisy side, as the cutter left it."""
    clean, alignment = batch.clean, batch.alignment
    owner, exact, opens, token_of = (
        torch.from_numpy(array).to(noisy.key.device)
        for array in (alignment.owner, alignment.exact, alignment.opens, noisy.view.token_of)
    )
    key = noisy.key
    gold = torch.cat([clean.key, clean.key.new_full((4,), EDGE)])  # so that -1 and past the end match nothing
    match = _match(token_of[owner >= 0], owner[owner >= 0], exact[owner >= 0], len(noisy), len(clean))
    _break_ties(match, key, gold, noisy.page, clean.page)
    op = torch.where(match < 0, Op.DELETE, torch.where(gold[match] == key, Op.KEEP, Op.RESPELL))
    target = gold[match]
    together = noisy.page == noisy.page.roll(-1)
    together[-1] = False

    # Two tokens that are the next two proofread ones, in the other order.
    before = match.roll(1)
    swaps = (before >= 0) & together & together.roll(1) & (key != key.roll(-1)) & (match.roll(-2) == before + 3)
    at = (swaps & (gold[before + 2] == key) & (gold[before + 1] == key.roll(-1))).nonzero()[:, 0]
    op[at], op[at + 1], target[at] = Op.SWAP, Op.KEEP, key[at + 1]
    match[at], match[at + 1] = before[at] + 1, before[at] + 2

    # Two tokens that spell one.
    joined = noisy.hash(noisy.first[:-1], torch.cat([noisy.first[2:], noisy.first[-1:]]))
    either = torch.maximum(match, match.roll(-1))
    at = (together & ((match < 0) != (match.roll(-1) < 0)) & (gold[either] == joined)).nonzero()[:, 0]
    op[at + 1], match[at], match[at + 1] = Op.KEEP, -1, either[at]
    op[at], target[at] = Op.JOIN, joined[at]

    # One token that spells two.
    home = torch.full_like(gold, -1)  # the noisy token that accounts for each proofread one
    home[match[match >= 0]] = (match >= 0).nonzero()[:, 0]
    token, letter = noisy.inner_stacks(op == Op.RESPELL)
    left, right = noisy.hash(noisy.first[token], letter), noisy.hash(letter, noisy.first[token + 1])
    for first, other in ((match[token], match[token] + 1), (match[token] - 1, match[token] - 1)):
        splits = (gold[first] == left) & (gold[first + 1] == right) & (home[other] < 0)
        op[token[splits]], target[token[splits]], home[other[splits]] = Op.SPLIT, left[splits], token[splits]

    boundary = opens[noisy.first[1:].clamp(max=len(opens) - 1)] > 0
    return Labels(op, target, _missing(home[: len(clean)], noisy, clean), boundary)


def _match(token: Tensor, owner: Tensor, exact: Tensor, tokens: int, golds: int) -> Tensor:
    """[T] the proofread token that each noisy one stands for, or -1: those that share most letters with each other."""
    links, link_of = torch.unique_consecutive(token * golds + owner, return_inverse=True)
    token, owner, order = links // golds, links % golds, torch.arange(len(links), device=links.device)
    strength = torch.zeros_like(links).index_add_(0, link_of, 1 + 2 * exact) * len(links) - order
    for side, size in ((owner, golds), (token, tokens)):
        best = strength.new_zeros(size).scatter_reduce_(0, side, strength, "amax")
        strength = strength * (strength == best[side])
    match: Tensor = links.new_full((tokens,), -1)
    match[token[strength > 0]] = owner[strength > 0]
    return match


def _break_ties(match: Tensor, key: Tensor, gold: Tensor, page: Tensor, gold_page: Tensor) -> None:
    """By letters, ན against ནི་ན is as well a misspelt ནི as a right ན. Prefer the whole match."""
    for step in (1, -1):
        taken = torch.zeros_like(gold, dtype=torch.bool).index_fill_(0, match[match >= 0], True)
        wrong = (match >= 0) & (gold[match] != key)
        other = (match + step).clamp(0, len(gold_page) - 1)
        match += step * (wrong & ~taken[match + step] & (gold[match + step] == key) & (gold_page[other] == page))
        wrong = (match >= 0) & (gold[match] != key)
        fits = (match.roll(-step) < 0) & (gold[match] == key.roll(-step)) & (page == page.roll(-step))
        at = (wrong & fits).nonzero()[:, 0]
        match[(at + step) % len(match)], match[at] = match[at], -1


def _missing(home: Tensor, noisy: Tokens, clean: Tokens) -> Tensor:
    lost, after = home < 0, home.cummax(0).values
    lost &= (after >= 0) & (noisy.page[after] == clean.page)
    missing = noisy.key.new_full((len(noisy), 2, 2), EDGE)
    for end, step in enumerate((1, -1)):
        outer = lost & ~lost.roll(step)
        inner = lost & outer.roll(step)
        missing[after[outer], end, end], missing[after[inner], end, 1 - end] = clean.key[outer], clean.key[inner]
    return missing
