"""The normalised view of a batch of pages: syllables and shads, with a map back to the text as it arrived.

The text itself is never rewritten, so nothing is lost: whatever lies between two tokens stays where it is, and the
view only records what kind of gap it makes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from zhudag.text import alphabet
from zhudag.text.alphabet import BLOCK, SHAD, TSHEG, VISARGA, Role

Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]

_SHAD, _TSHEG, _VISARGA = alphabet.encode(SHAD + TSHEG + VISARGA)
_STANDS_FOR_SHAD = alphabet.encode("ཀག")  # their long stroke replaces the shad, and a space follows


class Gap(IntEnum):
    """What follows a token."""

    TSHEG = 0
    NONE = 1  # before a shad, or after a visarga
    SPACE = 2
    LINE = 3  # a line break, and a tsheg or shad
    BARE_LINE = 4  # a line break alone
    FOREIGN = 5  # digits, Latin, brackets...
    END = 6  # of the page
    CUT = 7  # nothing in the text: the model thinks that a tsheg was lost here


@dataclass(frozen=True)
class View:
    """T tokens made of L letters. A token is a syllable, or one shad standing for all that separates two clauses."""

    letters: NDArray[np.uint8]  # [L] decomposed and in canonical order
    origin: Indices  # [L] each letter's offset in its page
    first: Indices  # [T + 1] each token's first letter
    gap: NDArray[np.uint8]  # [T]
    page: Indices  # [T]

    def __len__(self) -> int:
        return len(self.gap)

    @cached_property
    def start(self) -> Indices:
        return self.origin[self.first[:-1]]

    @cached_property
    def end(self) -> Indices:
        return self.origin[self.first[1:] - 1] + 1

    @cached_property
    def is_shad(self) -> Mask:
        shad: Mask = self.letters[self.first[:-1]] == _SHAD
        return shad

    @cached_property
    def token_of(self) -> Indices:
        """[L] the token that each letter is in."""
        return np.repeat(np.arange(len(self)), np.diff(self.first))

    @cached_property
    def tokens(self) -> list[str]:
        return alphabet.decode(np.insert(self.letters, self.first[1:], _TSHEG)).split(TSHEG)[:-1]

    def page_bounds(self, pages: int) -> Indices:
        """[pages + 1] each page's first token."""
        return np.searchsorted(self.page, np.arange(pages + 1))

    def cut(self, before: Indices) -> "View":
        """The same letters, with a new token starting at each of these (in order, and inside a token)."""
        token = self.token_of[before]
        return replace(
            self,
            first=np.insert(self.first, token + 1, before),
            gap=np.insert(self.gap, token, Gap.CUT),
            page=np.insert(self.page, token, self.page[token]),
        )


def segment(texts: Sequence[str]) -> View:
    page_start = np.cumsum([0, *(len(text) + 1 for text in texts)])
    points = alphabet.code_points("".join(f"{text}\n" for text in texts))
    role = alphabet.ROLES[points]
    position = np.flatnonzero(role != Role.IGNORED)
    role, byte = role[position], (points[position] - BLOCK).astype(np.uint8)
    page = np.repeat(np.arange(len(texts)), np.diff(page_start))[position]

    is_letter = role == Role.LETTER
    opens = is_letter & ~np.roll(is_letter & (byte != _VISARGA), 1)
    shads = _shads(role, byte, page, opens)
    opens[shads] = is_letter[shads] = True
    byte[shads] = _SHAD

    kept = np.flatnonzero(is_letter)
    parts = alphabet.DECOMPOSED[byte[kept]]
    letters = parts[parts > 0]
    widths = 1 + (parts[:, 1] > 0) + (parts[:, 2] > 0)
    first = np.append((np.cumsum(widths) - widths)[opens[kept]], len(letters))
    origin = np.repeat(position[kept] - page_start[page[kept]], widths)
    tokens = np.flatnonzero(opens)
    return View(_in_canonical_order(letters, first), origin, first, _gaps(role, tokens, page[tokens]), page[tokens])


def _shads(role: NDArray[np.uint8], byte: NDArray[np.uint8], page: Indices, opens: Mask) -> Indices:
    """The first clause mark after each syllable (or before a page's first one)."""
    spaces = np.flatnonzero((role == Role.SPACE) & np.roll(role == Role.LETTER, 1))
    last = byte[spaces - 1]
    bare_vowel = (last >= 0x72) & (last <= 0x7C) & (role[spaces - 2] == Role.LETTER)
    ends_clause = np.isin(np.where(bare_vowel, byte[spaces - 2], last), _STANDS_FOR_SHAD) | (last == _VISARGA)
    marks = np.union1d(np.flatnonzero(role == Role.SHAD), spaces[ends_clause])
    stretch = np.cumsum(opens)[marks] + page[marks]
    firsts: Indices = marks[np.diff(stretch, prepend=-1) != 0]
    return firsts


def _gaps(role: NDArray[np.uint8], tokens: Indices, page: Indices) -> NDArray[np.uint8]:
    held = np.bitwise_or.reduceat(1 << role, tokens)  # the roles from one token's start to the next one's

    def holds(*roles: Role) -> Mask:
        found: Mask = held & sum(1 << role for role in roles) != 0
        return found

    conditions = {
        Gap.END: np.diff(page, append=-1) != 0,
        Gap.FOREIGN: holds(Role.FOREIGN),
        Gap.LINE: holds(Role.LINE) & holds(Role.TSHEG, Role.SHAD),
        Gap.BARE_LINE: holds(Role.LINE),
        Gap.SPACE: holds(Role.SPACE) | (role[tokens] == Role.SHAD),  # typists differ on the space after a shad
        Gap.TSHEG: holds(Role.TSHEG),
    }
    return np.select(list(conditions.values()), list(conditions), Gap.NONE).astype(np.uint8)


def _in_canonical_order(letters: NDArray[np.uint8], first: Indices) -> NDArray[np.uint8]:
    """Sort each stack's signs as Unicode does. They stay in their token, so its offsets hold."""
    rank = alphabet.COMBINING_CLASS[letters]
    if not ((rank[:-1] > rank[1:]) & (rank[1:] > 0)).any():
        return letters
    starts_run = rank == 0
    starts_run[first[:-1]] = True
    return letters[np.argsort(np.cumsum(starts_run) * 256 + rank, kind="stable")]
