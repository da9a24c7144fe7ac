"""Pairs with a book's own errors: its confusions, counted from drawn readings, and applied to clean text."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np

from zhudag.text.alphabet import SHAD, TSHEG
from zhudag_trainer.learning.posteriors import DrawnReading, Unit
from zhudag_trainer.noise.confusions import Confusions
from zhudag_trainer.noise.corrupter import patches
from zhudag_trainer.noise.operators import OPERATORS
from zhudag_trainer.pairs import Pair

_NO_CANDIDATE = "\u0fbc"  # a letter that no syllable of the lexicon has, so that no repair counts as right
_TSHEG_AT_SHAD = re.compile(f"(?<!ང){TSHEG}(?={SHAD})|(?<={SHAD}){TSHEG}")
_CLEAN_SHARE = 0.1  # of pages, left as they are
_SPREAD = 0.35  # of the logarithm of a page's error rate
_GENERIC = 0.1  # slips of any kind, for each error of the book's own kinds
# Where many errors cannot be repaired, many go unnoticed too, and the count falls short.
_HIDDEN, _MOST_HIDDEN = 11, 1  # more errors for each counted one: times the share of unsolved tokens, and at most
_UNSOLVED = 0.25  # of a page's unsolved tokens, which are strewn over sampled text


def _joined(parts: Iterable[str]) -> str:
    return _TSHEG_AT_SHAD.sub("", "".join(parts))


def _target(units: Iterable[Unit], unsolved: str) -> str:
    return _joined(unit.token + unsolved * unit.unsolved + unit.ending for unit in units)


def real_pair(reading: DrawnReading, unsolved: str = _NO_CANDIDATE) -> Pair:
    """The page as it came, with the drawn reading for its proofread side."""
    return reading.example.pair.model_copy(update={"clean": _target(reading.units, unsolved)})


class BookNoise:
    def __init__(self, readings: Sequence[DrawnReading]) -> None:
        self.confusions = confusions = Confusions([real_pair(reading, "") for reading in readings])
        self._error_rate = cache(lambda token: confusions.rate * confusions.relative_error_rate(token + TSHEG))
        unsolved = [unit.unsolved for reading in readings for unit in reading.units]
        self._scale = 1 + min(_HIDDEN * sum(unsolved) / max(len(unsolved), 1), _MOST_HIDDEN)

    def corrupt(self, tokens: Sequence[str], like: DrawnReading, rng: random.Random) -> Pair:
        """A pair of this clean text, as if it were the page `like`."""
        units, draws = list(_laid_out(tokens, like.units, rng)), np.random.default_rng(rng.getrandbits(64))
        noisy = [unit.token and unit.token + unit.ending for unit in units]
        factor = (rng.random() > _CLEAN_SHARE) * rng.lognormvariate(0, _SPREAD) * self._scale
        exposure = factor * patches(len(units), draws) * [not unit.unsolved for unit in units]
        rates = np.array([self._error_rate(unit.token) for unit in units]).clip(max=0.95)
        for at in np.flatnonzero(draws.random(len(units)) > (1 - rates) ** exposure).tolist():
            token, ending, _ = units[at]
            reading = self.confusions.misread(token + TSHEG, rng)
            noisy[at] = reading if ending == TSHEG else reading.removesuffix(TSHEG) + ending
        slips = np.flatnonzero(draws.random(len(units)) < exposure * self.confusions.rate * _GENERIC)
        for at in slips[slips < len(units) - 1].tolist():
            if units[at].token != SHAD:
                rng.choices(list(OPERATORS), list(OPERATORS.values()))[0](noisy, at, rng)
        return like.example.pair.model_copy(update={"noisy": _joined(noisy), "clean": _target(units, _NO_CANDIDATE)})


def _laid_out(tokens: Sequence[str], page: Sequence[Unit], rng: random.Random) -> Iterator[Unit]:
    """With a real page's spaces and line breaks, and some of its errors that nothing can repair."""
    syllables = [unit for unit in page if unit.token != SHAD] or [Unit("")]
    for token, like in zip(tokens, rng.choices(syllables, k=len(tokens)), strict=True):
        if like.unsolved and rng.random() < _UNSOLVED:
            yield like
        yield Unit(token, " " if token == SHAD else like.ending or TSHEG)
