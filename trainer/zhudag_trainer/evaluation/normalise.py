"""What the measures see of a text. It is apart from the model's view, so that changing the model moves no figure."""

import re
import unicodedata
from functools import cached_property
from itertools import accumulate

import numpy as np

from zhudag.text.alphabet import SHAD, TSHEG, VISARGA, code_points
from zhudag.text.view import Indices

_LETTER = "\u0f39\u0f40-\u0f7e\u0f80-\u0f84\u0f86-\u0fbc"
_SYLLABLE = re.compile(f"[{_LETTER}]+{VISARGA}?")
_REPEATED_TSHEG = re.compile(f"{TSHEG}{{2,}}")


def _one_encoding(text: str) -> str:
    return unicodedata.normalize("NFD", text.replace("ༀ", "ཨོཾ").replace("\u0f0c", TSHEG).replace("༎", 2 * SHAD))


def _unemphasised(text: str) -> str:
    return _one_encoding(text).replace("\u0f35", "").replace("\u0f37", "")


def characters(text: str) -> str:
    """What CER compares: everything but white space and repeated tshegs."""
    return _REPEATED_TSHEG.sub(TSHEG, "".join(_one_encoding(text).split()))


def syllables(text: str) -> list[str]:
    """What every other measure compares: no punctuation, digits, Latin or emphasis marks."""
    return _SYLLABLE.findall(_unemphasised(text))


class NormalisedText:
    """A text as S syllables, whose letters are numbered from 0 to L with nothing between them."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.syllables = syllables(text)
        self.first = [0, *accumulate(map(len, self.syllables))]  # [S + 1] each syllable's first letter

    @cached_property
    def letter_at(self) -> Indices:
        """[len(text) + 1] how many letters stand before each offset."""
        points, which = np.unique(code_points(self.text), return_inverse=True)
        widths = np.array([len(_unemphasised(chr(point))) for point in points], np.int64)
        is_letter = code_points(_SYLLABLE.sub(lambda found: "ཀ" * len(found[0]), _unemphasised(self.text))) == ord("ཀ")
        before: Indices = np.append(0, np.cumsum(is_letter))[np.append(0, np.cumsum(widths[which]))]
        return before
