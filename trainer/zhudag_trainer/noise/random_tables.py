"""Engines that do not exist: a few letters, each misread in one way all over a page.

A model that has met many of them learns to find a page's confusions from the page, instead of recalling an engine's.
"""

import math
import random
import re

from zhudag.model.features.whole_page import COMMON_LETTERS
from zhudag.rules.spelling import Verdict, verdict
from zhudag.text.alphabet import TSHEG
from zhudag_trainer.noise.operators import LOOK_ALIKES

_CONSONANTS, _VOWELS, _SUBJOINED = COMMON_LETTERS[:30], "ིེོུ", COMMON_LETTERS[35:]
_MISREAD = [*COMMON_LETTERS, *"གངདནཔབམའཡརལསིེོུྱྲ" * 2, TSHEG]  # the commonest letters thrice
_RATES = (0.06, 0.95)  # of a letter's uses
_SCATTERED_RATES = (0.01, 0.1)  # of syllables
_TRIES, _ILLEGAL = 6, 0.2  # at misreading one, and the chance that an illegal result stands
_MOST = 7  # confusions on a page


def misread_by_random_table(units: list[str], rng: random.Random) -> list[str]:
    table = {}
    for letter in rng.choices(_MISREAD, k=rng.randint(1, _MOST)):
        table[letter] = _misreading(letter, rng), log_uniform(*_RATES, rng) / (4 if letter == TSHEG else 1)

    def read(found: re.Match[str]) -> str:
        reading, rate = table[found[0]]
        return reading if rng.random() < rate else found[0]

    return re.sub(f"[{''.join(table)}]", read, "\0".join(units)).split("\0")


def misread_here_and_there(text: str, rng: random.Random) -> str:
    """As a good engine reads, which knows the language: a wrong letter mostly leaves a legal syllable."""
    rate = log_uniform(*_SCATTERED_RATES, rng)

    def read(found: re.Match[str]) -> str:
        syllable = found[0]
        for _ in range(_TRIES if rng.random() < rate else 0):
            at = rng.randrange(len(syllable))
            misread = syllable[:at] + _misreading(syllable[at], rng) + syllable[at + 1 :]
            if misread and (verdict(misread) == Verdict.LEGAL or rng.random() < _ILLEGAL):
                return misread
        return syllable

    return re.sub(f"[{COMMON_LETTERS}]+", read, text)


def _misreading(letter: str, rng: random.Random) -> str:
    if letter == TSHEG:
        return ""
    kind = next((kind for kind in (_CONSONANTS, _SUBJOINED) if letter in kind), _VOWELS)
    look_alike, any_other = rng.choice(LOOK_ALIKES.get(letter, kind)), rng.choice(kind)
    longer = letter + rng.choice(_VOWELS + "ྱྲསད")
    return rng.choices([look_alike, any_other, "", longer], [5, 3, 1 if kind is _CONSONANTS else 3, 0.7])[0]


def log_uniform(low: float, high: float, rng: random.Random) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))
