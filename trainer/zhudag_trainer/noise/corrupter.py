"""Synthetic pairs: a passage of the clean corpus, damaged as some engine or typist might have."""

import random
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from zhudag.text.alphabet import SHAD, TSHEG
from zhudag.text.view import Gap
from zhudag_events.edit import ProfileName
from zhudag_trainer.data.corpus import Corpus
from zhudag_trainer.noise.confusions import Confusions
from zhudag_trainer.noise.operators import OPERATORS, WHOLE_SYLLABLES, Operator
from zhudag_trainer.noise.random_tables import log_uniform, misread_by_random_table, misread_here_and_there
from zhudag_trainer.pairs import Pair

_ENDINGS = {Gap.NONE: "", Gap.SPACE: " ", Gap.FOREIGN: " (1) "}  # the other gaps are written as a tsheg
_CLEAN_SHARE = 0.15  # of pages left as they are: the model must learn to leave a clean page alone
_WHOLE_SHARE = 0.15  # of pages that only lose, gain and swap syllables: these are the hardest faults to learn
_WHOLE_RATES = (0.004, 0.12)
_RANDOM_TABLE_SHARE = 0.35  # of the damaged pages of OCR
_MASKED_SHARE = 0.12
_PATCH = 6  # tokens, on average
_RATES: dict[ProfileName, tuple[float, float]] = {"ocr": (0.004, 0.45), "typed": (0.002, 0.04)}  # of wrong tokens
# When a page imitates one source: factors on its rate. A typist errs too seldom to learn from at the true one.
_IMITATED_RATES: dict[ProfileName, tuple[float, float]] = {"ocr": (0.3, 1.3), "typed": (1, 8)}
_OWN_ERRORS = 0.92  # of such a page's; the rest are the operators'
_GOOD_ENGINE_SHARE = 0.12  # of such pages of OCR

_Mix = NDArray[np.float64]  # each channel's share of a page's errors, and last the operators'


class Corrupter:
    def __init__(self, corpus: Corpus, channels: Sequence[tuple[ProfileName, Confusions]]) -> None:
        self._corpus = corpus
        self._syllables = corpus.syllables.astype(object)
        self._is_shad = corpus.syllables == SHAD
        self._endings = np.array([_ENDINGS.get(gap, TSHEG) for gap in Gap], object)
        self._channels = [
            (profile, confusions, np.array([confusions.relative_error_rate(s + TSHEG) for s in self._syllables]))
            for profile, confusions in channels
        ]

    def _passage(self, page: int, rng: random.Random) -> tuple[NDArray[np.int32], list[str]]:
        """Some of a page's tokens, and each as a unit: written with what follows it."""
        start, end = self._corpus.bounds[page : page + 2]
        if rng.random() < 0.4:  # users also send single lines
            size = int(log_uniform(6, 200, rng))
            start = rng.randrange(start, max(end - size, start) + 1)
            end = min(end, start + size)
        tokens = self._corpus.tokens[start:end]
        return tokens, (self._syllables[tokens] + self._endings[self._corpus.gaps[start:end]]).tolist()

    def masked(self, page: int, profile: ProfileName, rng: random.Random) -> Pair:
        """For pretraining: some syllables taken out, for the model to find and fill."""
        _, units = self._passage(page, rng)
        noisy = (unit for at, unit in enumerate(units) if at == 0 or rng.random() > _MASKED_SHARE)
        return Pair(noisy="".join(noisy), clean="".join(units), source=profile)

    def noisy(self, page: int, profile: ProfileName, rng: random.Random, imitated: float = 0) -> Pair:
        """`imitated` is the chance that the errors are those of one source, at about its rate."""
        tokens, units = self._passage(page, rng)
        breaks = self._lines(len(units), profile, rng)
        if breaks and rng.random() < 0.3:  # the engine lost a line, which is no fault of the syllables around it
            lost = rng.choice(breaks)
            units[lost + 1 : lost + 1 + rng.randint(5, 30)] = []
            tokens = np.delete(tokens, slice(lost + 1, lost + 1 + len(tokens) - len(units)))
        noisy = units.copy()
        draws, lot = np.random.default_rng(rng.getrandbits(64)), rng.random()
        if imitated and rng.random() < imitated:
            self._imitate(noisy, tokens, profile, draws, rng)
        elif lot < _WHOLE_SHARE:
            self._apply_operators(noisy, tokens, WHOLE_SYLLABLES, log_uniform(*_WHOLE_RATES, rng), draws, rng)
        elif lot < 1 - _CLEAN_SHARE:
            self._damage(noisy, tokens, *self._any_mix(len(noisy), profile, draws, rng), draws, rng)
            if profile == "ocr" and rng.random() < _RANDOM_TABLE_SHARE:
                noisy = misread_by_random_table(noisy, rng)
        for at in breaks:
            if at < len(units):
                bare = profile == "ocr" and rng.random() < 0.15
                noisy[at] = (noisy[at].removesuffix(TSHEG) if bare else noisy[at]) + "\n"
        return Pair(noisy="".join(noisy), clean="".join(units), source=profile)

    def _lines(self, size: int, profile: ProfileName, rng: random.Random) -> list[int]:
        if rng.random() > (0.85 if profile == "ocr" else 0.4):
            return []
        width = int(log_uniform(12, 70, rng))
        return list(range(rng.randrange(width), size, width))

    def _any_mix(self, size: int, profile: ProfileName, draws: Generator, rng: random.Random) -> tuple[float, _Mix]:
        """Each page has a rate and a mix of its own, so that the model learns to judge a page by the page."""
        rate = log_uniform(*_RATES[profile], rng) * (1 + 8 / max(size, 1))
        # An unknown engine may well err like a typist, so every channel has some chance.
        return rate, draws.dirichlet([*(0.5 if own == profile else 0.1 for own, _, _ in self._channels), 0.9])

    def _imitate(
        self, units: list[str], tokens: NDArray[np.int32], profile: ProfileName, draws: Generator, rng: random.Random
    ) -> None:
        """Real pairs are few and mostly canon. This gives each source's errors on any text, and never twice alike."""
        own = [number for number, channel in enumerate(self._channels) if channel[0] == profile]
        if not own or (profile == "ocr" and rng.random() < _GOOD_ENGINE_SHARE):
            units[:] = misread_here_and_there("\0".join(units), self._corpus.uses, rng).split("\0") if units else []
            return
        # A source with more errors has more to teach.
        number = rng.choices(own, [self._channels[each][1].rate ** 0.5 + 1e-3 for each in own])[0]
        mix = np.zeros(len(self._channels) + 1)
        mix[[number, -1]] = _OWN_ERRORS, 1 - _OWN_ERRORS
        rate = self._channels[number][1].rate * log_uniform(*_IMITATED_RATES[profile], rng)
        self._damage(units, tokens, rate, mix, draws, rng)

    def _damage(
        self, units: list[str], tokens: NDArray[np.int32], mean: float, mix: _Mix, draws: Generator, rng: random.Random
    ) -> None:
        rate = mean * patches(len(units), draws)
        for share, (_, confusions, relative_error_rate) in zip(mix, self._channels, strict=False):
            chance = rate * share
            for at in np.flatnonzero(draws.random(len(units)) < chance * relative_error_rate[tokens]).tolist():
                syllable = self._syllables[tokens[at]]
                if units[at].startswith(syllable):
                    reading = confusions.misread(syllable + TSHEG, rng).replace(TSHEG + SHAD, SHAD)
                    ending = units[at][len(syllable) :]
                    units[at] = reading if ending == TSHEG else reading.removesuffix(TSHEG) + ending
        self._apply_operators(units, tokens, OPERATORS, np.minimum(rate * mix[-1], 0.15), draws, rng)

    def _apply_operators(
        self,
        units: list[str],
        tokens: NDArray[np.int32],
        operators: dict[Operator, float],
        rate: float | NDArray[np.float64],
        draws: Generator,
        rng: random.Random,
    ) -> None:
        places = np.flatnonzero((draws.random(len(units)) < rate) & ~self._is_shad[tokens])
        weights = draws.gamma(2, list(operators.values())).tolist()
        for at in places[places < len(units) - 1].tolist():
            rng.choices(list(operators), weights)[0](units, at, rng)


def patches(size: int, draws: Generator) -> NDArray[np.float64]:
    """[size] factors on the error rate, 1 on average. Real errors come in patches, as smudges and worn type do."""
    patch = np.cumsum(draws.random(size) < 1 / _PATCH)
    return draws.gamma(2, 0.5, size + 1)[patch]
