"""How one source of real errors misreads syllables and letters, counted from its pairs."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

import numpy as np

from zhudag.text.alphabet import TSHEG
from zhudag.text.view import segment
from zhudag_trainer.data.alignment import counterparts, spelt_out
from zhudag_trainer.pairs import Pair

_PAGES = 10_000  # enough to count from
_LONGEST = 4  # letters that a misreading may add; more is a stray line, not a misreading


class ReadingCounts:
    """What each unit (a letter, or a token with its tsheg) was read as."""

    def __init__(self, readings: Counter[tuple[str, str]]) -> None:
        self.seen: Counter[str] = Counter()
        self.wrong: Counter[str] = Counter()
        self.misreadings: Counter[tuple[str, str]] = Counter()
        errors = defaultdict(list)
        for (unit, reading), count in readings.items():
            self.seen[unit] += count
            if reading != unit and len(reading) <= len(unit) + _LONGEST:
                self.wrong[unit] += count
                self.misreadings[unit, reading] = count
                errors[unit].append((reading, count))
        self._errors = {unit: ([r for r, _ in e], list(accumulate(c for _, c in e))) for unit, e in errors.items()}

    def misread(self, unit: str, rng: random.Random) -> str:
        readings, weights = self._errors[unit]
        return rng.choices(readings, cum_weights=weights)[0]


class Confusions:
    def __init__(self, pairs: Sequence[Pair]) -> None:
        pairs = pairs[:: 1 + len(pairs) // _PAGES]
        sides = (spelt_out(segment([getattr(pair, side) for pair in pairs]), len(pairs)) for side in ("noisy", "clean"))
        letters: Counter[tuple[str, str]] = Counter()
        tokens: Counter[tuple[str, str]] = Counter()
        for noisy, clean in zip(*sides, strict=True):
            # Where the reading of each clean character starts. A stray character goes with the one before it.
            starts = np.searchsorted(np.maximum.accumulate(counterparts(noisy, clean)), np.arange(len(clean) + 1))
            units = [token + TSHEG for token in clean.split(TSHEG)[:-1]]
            letters.update(_read(clean, noisy, starts.tolist()))
            tokens.update(_read(units, noisy, starts[[0, *accumulate(map(len, units))]].tolist()))
        self.letters, self._tokens = ReadingCounts(letters), ReadingCounts(tokens)
        self.rate = self._tokens.wrong.total() / max(self._tokens.seen.total(), 1)

    def _letter_rates(self, unit: str) -> list[float]:
        return [self.letters.wrong[letter] / (self.letters.seen[letter] + 1) for letter in unit]

    def relative_error_rate(self, unit: str) -> float:
        """How much likelier than the average token this one is to be misread."""
        by_letters = min(sum(self._letter_rates(unit)), 1)
        weight = 3 / max(self.rate, 1e-4)  # of the letters' estimate: as many uses as would show three errors
        return (self._tokens.wrong[unit] + weight * by_letters) / (self._tokens.seen[unit] + weight) * weight / 3

    def misread(self, unit: str, rng: random.Random) -> str:
        """As this very token was misread, if it often was; else as its letters were."""
        known = self._tokens.wrong[unit]
        if rng.random() < 0.85 * known / (known + 10):
            return self._tokens.misread(unit, rng)
        rates, letters = self._letter_rates(unit), list(unit)
        if any(rates):
            for place in rng.choices(range(len(unit)), rates, k=1 + (rng.random() < self.rate / 2)):
                letters[place] = self.letters.misread(unit[place], rng)
        return "".join(letters)


def _read(units: Iterable[str], noisy: str, starts: list[int]) -> Iterable[tuple[str, str]]:
    return zip(units, (noisy[start:end] for start, end in pairwise(starts)), strict=True)
