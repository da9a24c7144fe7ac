"""Finds mantras. Much of one is legal Tibetan, syllable by syllable: it is the run that gives it away."""

import re
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from zhudag.rules.spelling import Verdict, could_be_sanskrit, verdict
from zhudag.text.view import Gap, Mask, View

# Sanskrit is written a stack at a time, and Tibetan prose does not go far without a closed syllable or a particle.
_OPEN = re.compile("(?!(?:[ཀག]ྱི|སྟེ|ལྟ|བྱ|ཀྱེ|ལྷ|རྡོ|རྗེ|སྐུ|བླ|བློ|རྒྱུ|སྐྱེ|ལྔ|ཚེ)$).[\u0f71-\u0fbc]*")
_WITH_SANSKRIT = 4  # syllables that make a mantra of a run with a Sanskrit sign in it
_WITHOUT = 9
_REACH = 3  # whatever could be Sanskrit belongs to a mantra if it has a Sanskrit syllable this near on both sides


@lru_cache(maxsize=1 << 17)
def _fits(syllable: str) -> bool:
    judged = verdict(syllable)
    if judged == Verdict.LEGAL:
        return could_be_sanskrit(syllable) and _OPEN.fullmatch(syllable) is not None
    if judged == Verdict.ILLEGAL:
        return could_be_sanskrit(syllable) and len(syllable) <= 4
    return judged in (Verdict.SHAD, Verdict.SANSKRIT) or could_be_sanskrit(syllable)


def in_mantra(view: View, verdicts: NDArray[np.uint8]) -> Mask:
    sanskrit = verdicts == Verdict.SANSKRIT
    fits = np.frombuffer(bytearray(map(_fits, view.tokens)), bool).copy()
    reach = _to_farther(sanskrit, view)
    fits |= reach <= 1
    goes_on = fits & ~view.is_shad & (view.gap != Gap.END)
    follows_sanskrit = np.roll(sanskrit & (view.gap != Gap.END), 1) & (view.gap != Gap.END) & np.roll(goes_on, -1)
    no_tsheg = (view.gap != Gap.TSHEG) & (view.gap != Gap.LINE)
    spaced = no_tsheg & np.roll(no_tsheg | view.is_shad, 1)  # Pali and Sanskrit are also written a word at a time
    between = np.flatnonzero(((reach <= _REACH) | follows_sanskrit | spaced) & ~fits)
    fits[between] = [could_be_sanskrit(view.tokens[t]) for t in between.tolist()]

    run = np.cumsum(~fits | ~np.roll(fits, 1) | (np.roll(view.gap, 1) == Gap.END))
    syllables, signs = np.bincount(run, fits & ~view.is_shad)[run], np.bincount(run, sanskrit)[run]
    inside: Mask = fits & ((syllables >= np.where(signs, _WITH_SANSKRIT, _WITHOUT)) | (signs > 1))
    return inside


def _to_farther(sanskrit: Mask, view: View) -> NDArray[np.int64]:
    """Each token's distance to the nearest Sanskrit syllable on the page before it or after it, whichever is more."""
    place = np.arange(len(view)) + view.page * _REACH  # pages lie out of each other's reach
    far = len(view) + (view.page.max(initial=0) + 2) * _REACH
    before = np.maximum.accumulate(np.where(sanskrit, place, -far))
    after = np.minimum.accumulate(np.where(sanskrit, place, 2 * far)[::-1])[::-1]
    distance: NDArray[np.int64] = np.maximum(place - before, after - place)
    return distance
