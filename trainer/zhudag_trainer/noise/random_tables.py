"""Engines that do not exist: a few letters, each misread in one way all over a page.

A model that has met many of them learns to find a page's confusions from the page, instead of recalling an engine's.
"""

import math
import random
import re
from collections.abc import Mapping

from zhudag.model.features.whole_page import COMMON_LETTERS
from zhudag.text.alphabet import TSHEG
from zhudag_trainer.noise.operators import LOOK_ALIKES

_CONSONANTS, _VOWELS, _SUBJOINED = COMMON_LETTERS[:30], "ིེོུ", COMMON_LETTERS[35:]
_MISREAD = [*COMMON_LETTERS, *"གངདནཔབམའཡརལསིེོུྱྲ" * 2, TSHEG]  # the commonest letters thrice
_RATES = (0.06, 0.95)  # of a letter's uses
_SCATTERED_RATES = (0.01, 0.1)  # of syllables
_TRIES = 10  # at misreading one
_SLIPS = (12, 5, 2)  # the weights of one, two and three wrong letters in it
_HABITUAL = 0.3  # of its wrong letters are wrong in the same way all over the page
_FLUENCY = (0.15, 0.7)  # the power of a syllable's count by which an engine favours it
_LOST, _PARTED, _RUN_ON = 0.015, 0.04, 0.04  # of its errors are a lost syllable, a stray tsheg, and a lost one
_MOST = 7  # confusions on a page


def misread_by_random_table(units: list[str], rng: random.Random) -> list[str]:
    table = {}
    for letter in rng.choices(_MISREAD, k=rng.randint(1, _MOST)):
        table[letter] = _misreading(letter, rng), log_uniform(*_RATES, rng) / (4 if letter == TSHEG else 1)

    def read(found: re.Match[str]) -> str:
        reading, rate = table[found[0]]
        return reading if rng.random() < rate else found[0]

    return re.sub(f"[{''.join(table)}]", read, "\0".join(units)).split("\0")


def misread_here_and_there(text: str, uses: Mapping[str, int], rng: random.Random) -> str:
    """As a good engine reads, which knows the language: it mostly takes a syllable for a common one that is like it.

    `uses` counts the syllables of some clean text.
    """
    rate, fluency = log_uniform(*_SCATTERED_RATES, rng), rng.uniform(*_FLUENCY)
    habits: dict[str, str] = {}

    def slip(syllable: str) -> str:
        for at in sorted(rng.choices(range(len(syllable)), k=rng.choices((1, 2, 3), _SLIPS)[0]), reverse=True):
            if letter := syllable[at : at + 1]:
                reading = _misreading(letter, rng)
                reading = habits.setdefault(letter, reading) if rng.random() < _HABITUAL else reading
                syllable = syllable[:at] + reading + syllable[at + 1 :]
        return syllable

    def read(found: re.Match[str]) -> str:
        (syllable, tsheg), lot = found.groups(), rng.random() / rate
        if lot >= 1:
            return found[0]
        if lot < _LOST and tsheg:
            return ""
        if lot < _LOST + _PARTED and len(syllable) > 1 and syllable[-1] in _CONSONANTS:
            return syllable[:-1] + TSHEG + syllable[-1] + tsheg
        if 1 - lot < _RUN_ON:
            return syllable
        tried = [each for each in (slip(syllable) for _ in range(_TRIES)) if each not in ("", syllable)] or [syllable]
        return rng.choices(tried, [(uses.get(each, 0) + 0.01) ** fluency for each in tried])[0] + tsheg

    return re.sub(f"([{COMMON_LETTERS}]+)({TSHEG}?)", read, text)


def _misreading(letter: str, rng: random.Random) -> str:
    if letter == TSHEG:
        return ""
    kind = next((kind for kind in (_CONSONANTS, _SUBJOINED) if letter in kind), _VOWELS)
    look_alike, any_other = rng.choice(LOOK_ALIKES.get(letter, kind)), rng.choice(kind)
    longer = letter + rng.choice(_VOWELS + "ྱྲསད")
    return rng.choices([look_alike, any_other, "", longer], [5, 3, 1 if kind is _CONSONANTS else 3, 0.7])[0]


def log_uniform(low: float, high: float, rng: random.Random) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))
