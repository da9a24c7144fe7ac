"""What a page may really say: one reading, drawn from the model's probabilities.

The likeliest reading would hide every error of which the model is less than half sure, and so the greater part of a
habit that it has not yet learnt. A drawn reading has each kind of error as often as the model expects it.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch

from zhudag.model.candidates import Op
from zhudag.model.network import Network, Prediction
from zhudag.model.tokens import PageInputs, Tokens
from zhudag.rules.checking import check
from zhudag.text.alphabet import SHAD, TSHEG
from zhudag.text.view import Gap, segment
from zhudag_trainer.learning.examples import Example

_ENDINGS = {Gap.SPACE: " ", Gap.LINE: TSHEG + "\n", Gap.BARE_LINE: "\n", Gap.FOREIGN: " (1) "}  # else a tsheg


class Unit(NamedTuple):
    """A token and what follows it. If it is `unsolved`, it is wrong, or if empty missing, and no repair is known."""

    token: str
    ending: str = TSHEG
    unsolved: bool = False


@dataclass(frozen=True)
class DrawnReading:
    example: Example
    units: list[Unit]


class _Draw(NamedTuple):
    op: int | None  # None if no candidate is right
    written: str = ""
    split: int = 0  # letters of the token before the new tsheg


@torch.no_grad()
def draw_readings(model: Network, examples: Sequence[Example], rng: random.Random) -> Iterator[DrawnReading]:
    """One for each example, in one batch. What a reviewer or a witness has settled stays as it is."""
    texts = [example.mended for example in examples]
    pages = PageInputs([example.pair.page(example.mended) for example in examples], [0] * len(texts), model.device)
    prediction = model(Tokens.of(check(segment(texts), texts), model.device), pages)
    view, draws = prediction.pieces.view, _draw(prediction, rng)
    endings = [_ENDINGS.get(gap, TSHEG) for gap in view.gap.tolist()]
    for example, (first, last) in zip(examples, pairwise(view.page_bounds(len(texts)).tolist()), strict=True):
        settled = example.settled[view.start[first:last]].tolist()
        tokens = _uncut(view.tokens[first:last], endings[first:last], settled, view.gap[first:last] == Gap.CUT)
        yield DrawnReading(example, list(_apply(tokens, settled, draws[2 * first : 2 * last])))


def _draw(prediction: Prediction, rng: random.Random) -> list[_Draw]:
    """[2T] for each slot."""
    candidates, view = prediction.ranking.candidates, prediction.pieces.view
    probability, keeps = prediction.ranking.candidate_probability.double().numpy(), candidates.keeps.numpy()
    reached = probability.cumsum()
    lots = (reached - probability)[keeps] + np.random.default_rng(rng.getrandbits(64)).random(len(keeps))
    drawn = np.searchsorted(reached, lots)
    solved = drawn < np.append(keeps[1:], len(reached))
    draws = [_Draw(Op.KEEP)] * (2 * len(view))
    for slot in candidates.slot.numpy()[keeps[~solved]].tolist():
        draws[slot] = _Draw(None)
    chosen = candidates[torch.from_numpy(drawn[solved & (drawn != keeps)])]
    splits = chosen.split.numpy() - view.first[chosen.slot.numpy() // 2]
    made = map(_Draw, chosen.op.tolist(), chosen.written(), splits.tolist())
    for slot, draw in zip(chosen.slot.tolist(), made, strict=True):
        draws[slot] = draw
    return draws


def _uncut(tokens: list[str], endings: list[str], settled: list[bool], is_cut: Sequence[bool]) -> list[Unit]:
    """The cutter's tshegs stand, except in settled text."""
    return [
        Unit(token, "" if sure and cut else ending)
        for token, ending, sure, cut in zip(tokens, endings, settled, is_cut, strict=True)
    ]


def _apply(units: list[Unit], settled: list[bool], draws: list[_Draw]) -> Iterator[Unit]:
    t = 0
    while t < len(units):
        unit, (op, written, split) = units[t], _Draw(Op.KEEP) if settled[t] else draws[2 * t]
        if op in (Op.JOIN, Op.SWAP) and t + 1 < len(units) and not settled[t + 1]:
            t += 1
            following = units[t]
            if op == Op.SWAP:
                yield Unit(following.token, unit.ending)
            yield Unit(unit.token + following.token * (op == Op.JOIN), following.ending)
        elif op == Op.SPLIT:
            yield from (Unit(unit.token[:split]), Unit(unit.token[split:], unit.ending))
        elif op == Op.RESPELL:
            yield Unit(written, unit.ending)
        elif op != Op.DELETE:
            yield unit._replace(unsolved=op is None and unit.token != SHAD)
        op, written, _ = draws[2 * t + 1]
        if op != Op.KEEP and not any(settled[t : t + 2]):
            yield from (Unit(token, " " if token == SHAD else TSHEG, op is None) for token in written.split(TSHEG))
        t += 1
