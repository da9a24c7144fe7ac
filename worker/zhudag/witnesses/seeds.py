"""The form in which witnesses are stored and compared, and the seeds by which they are found. Both are index format.

*Packed* text has a byte for each letter, as in a view, and one after each syllable: a shad if the clause ends there,
and otherwise a tsheg. A *seed* is the hash of a run of letters. It ignores tshegs, which OCR loses most of all.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from zhudag.text import alphabet
from zhudag.text.view import Indices, segment

Packed = NDArray[np.uint8]

TSHEG, SHAD = alphabet.encode(alphabet.TSHEG + alphabet.SHAD).tolist()  # every letter is greater than both
FIRST_SIGN = int(alphabet.encode("\u0f71")[0])  # from here on, letters hang on a consonant
SEED_BITS = 36
SHORT, LONG = 12, 32  # letters. Short seeds survive misreadings, and long ones tell formulaic passages apart.

_CHARACTERS = [alphabet.BLOCK + (TSHEG if byte == SHAD else byte) for byte in range(256)]
_ONE_IN = 5, 16  # of the short and the long runs is a seed. The hash chooses, so every text chooses the same ones.
_MULTIPLIERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93], np.uint64)  # arbitrary, odd


def pack(texts: Sequence[str]) -> tuple[Packed, Indices]:
    """The texts end to end, and [texts + 1] where each starts."""
    view = segment(texts)
    if not len(view):
        return np.zeros(0, np.uint8), np.zeros(len(texts) + 1, np.int64)
    syllable = np.flatnonzero(~view.is_shad)
    closes = np.append(view.is_shad[1:] & (np.diff(view.page) == 0), False)[syllable]
    ends = np.cumsum(np.diff(view.first)[syllable] + 1)
    packed = np.zeros(ends[-1] if len(ends) else 0, np.uint8)
    packed[ends - 1] = np.where(closes, SHAD, TSHEG)
    packed[packed == 0] = view.letters[view.letters != SHAD]
    return packed, np.append(0, ends)[np.searchsorted(view.page[syllable], np.arange(len(texts) + 1))]


def unpack(packed: bytes) -> str:
    """The syllables, with a tsheg between them."""
    return packed.decode("latin-1").translate(_CHARACTERS).strip(alphabet.TSHEG)


def find_seeds(packed: Packed) -> tuple[Indices, Indices, Indices]:
    """Each seed's key, and the offsets of its first and last letter."""
    offset = np.flatnonzero(packed > SHAD)
    if len(offset) < SHORT:
        return offset[:0], offset[:0], offset[:0]
    words = np.ndarray(len(offset) - 7, "<u8", packed[offset], strides=(1,))  # eight letters from each one on
    short = _mixed(_mixed(words[: 8 - SHORT] * _MULTIPLIERS[0]) + words[SHORT - 8 :])
    rest = LONG - SHORT
    long = _mixed(short[:-rest] * _MULTIPLIERS[1] + short[rest // 2 : -rest // 2] * _MULTIPLIERS[0] + short[rest:])
    found = []
    for hashes, size, one_in in zip((short, long), (SHORT, LONG), _ONE_IN, strict=True):
        at = np.flatnonzero(hashes < (1 << 64) // one_in)
        keys = (hashes[at] * _MULTIPLIERS[1] >> 64 - SEED_BITS).astype(np.int64)
        found.append((keys, offset[at], offset[at + size - 1]))
    keys, first, last = map(np.concatenate, zip(*found, strict=True))
    return keys, first, last


def ranges(start: Indices, size: Indices) -> tuple[Indices, Indices]:
    """The integers of several ranges end to end: the range that each is from, and the integers."""
    owner = np.repeat(np.arange(len(size)), size)
    return owner, np.arange(len(owner)) + (start - np.cumsum(size) + size)[owner]


def _mixed(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    mixed: NDArray[np.uint64] = (values ^ values >> 32) * _MULTIPLIERS[2]
    return mixed
