"""What each code point is to the model, and which letters it stands for.

A letter is stored as one byte: its code point less U+0F00.
"""

import unicodedata
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from zhudag_events.edit import LINE_BREAKS

BLOCK = 0x0F00
TSHEG = "\u0f0b"
TSHEGS = "\u0f0b\u0f0c"
SHAD = "\u0f0d"
VISARGA = "\u0f7f"
DOTTED_CIRCLE = "\u25cc"
SPACES = " \t\u00a0\u2002\u2003\u2009\u202f\u3000"
# Emphasis marks and invisible hints: ignored for checking, kept in the output.
IGNORED = "\u0f35\u0f37\u00ad\u200b\u200c\u200d\u2060\ufeff"

# Ranges for regular expressions. A consonant starts a stack, and signs (vowels, subjoined letters) hang on it.
CONSONANTS = "\u0f40-\u0f6c"
SIGNS = "\u0f39\u0f71-\u0f84\u0f86\u0f87\u0f8d-\u0fbc"


class Role(IntEnum):
    FOREIGN = 0
    LETTER = 1
    TSHEG = 2
    SHAD = 3
    SPACE = 4
    LINE = 5
    IGNORED = 6


def _span(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


_LETTERS = "\u0f00\u0f39" + _span(0x0F40, 0x0F84) + _span(0x0F86, 0x0FBC)
_SHADS = _span(0x0F01, 0x0F0A) + _span(0x0F0D, 0x0F14)  # head marks also stand between clauses

ROLES = np.zeros(0x110000, np.uint8)
for _role, _characters in {
    Role.LETTER: _LETTERS,
    Role.TSHEG: TSHEGS,
    Role.SHAD: _SHADS,
    Role.SPACE: SPACES,
    Role.LINE: LINE_BREAKS,
    Role.IGNORED: IGNORED,
}.items():
    ROLES[list(map(ord, _characters))] = _role


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def encode(letters: str) -> NDArray[np.uint8]:
    return (code_points(letters) - BLOCK).astype(np.uint8)


def decode(letters: NDArray[np.uint8]) -> str:
    return str((letters.astype("<u2") + BLOCK).tobytes(), "utf-16-le")


# DECOMPOSED[byte] is up to three letters, padded with 0: one spelling for what has several encodings.
DECOMPOSED = np.zeros((256, 3), np.uint8)
for _letter in _LETTERS:
    _parts = encode("ཨོཾ" if _letter == "ༀ" else unicodedata.normalize("NFD", _letter))
    DECOMPOSED[ord(_letter) - BLOCK, : len(_parts)] = _parts
DECOMPOSED[ord(SHAD) - BLOCK, 0] = ord(SHAD) - BLOCK

COMBINING_CLASS = np.array([unicodedata.combining(chr(BLOCK + byte)) for byte in range(256)], np.uint8)
