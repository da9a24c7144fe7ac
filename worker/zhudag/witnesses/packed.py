"""Packed text in the forms in which it is aligned and compared."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch

from zhudag.model.hashing import RollingHash
from zhudag.text.view import Indices, Mask
from zhudag.witnesses.seeds import SHAD, TSHEG

END, CLAUSE_END = bytes([TSHEG]), bytes([SHAD])

_SIGNATURES = 0xC0, 64  # the first of the bytes that are no letter, and their number


class PackedTexts:
    """Packed texts end to end, B bytes and S syllables in all."""

    def __init__(self, texts: Sequence[bytes]) -> None:
        joined = b"".join(texts)
        self.bounds = np.cumsum([0, *map(len, texts)])  # [texts + 1]
        self.packed = np.frombuffer(joined + END, np.uint8)  # [B + 1] so that every offset up to B can be read
        self.plain = joined.replace(CLAUSE_END, END)
        self.letters = self.plain.replace(END, b"")

    def __getstate__(self) -> dict[str, object]:
        """A copy leaves behind what has been worked out, which takes forty times the text's memory."""
        return {name: vars(self)[name] for name in ("bounds", "packed", "plain", "letters")}

    @cached_property
    def syllable_at(self) -> Indices:
        """[B + 1] how many syllables end before each offset."""
        return np.append(0, np.cumsum(self.packed[:-1] <= SHAD))

    @cached_property
    def starts(self) -> Indices:
        """[S + 1] each syllable's offset."""
        return np.append(0, np.flatnonzero(self.packed[:-1] <= SHAD) + 1)

    @cached_property
    def syllables(self) -> Indices:
        """[texts] how many each has."""
        counts: Indices = np.diff(self.syllable_at[self.bounds])
        return counts

    @cached_property
    def text_keys(self) -> Indices:
        """[texts] of each one's letters."""
        return self.keys(self.bounds[:-1], self.bounds[1:])

    @cached_property
    def syllable_keys(self) -> Indices:
        """[S] as the n-gram table knows them."""
        return self.keys(self.starts[:-1], self.starts[1:])

    def letter_at(self, offsets: Indices) -> Indices:
        """The same places as offsets in `letters`."""
        return offsets - self.syllable_at[offsets]

    def letters_between(self, start: Indices, end: Indices) -> list[bytes]:
        return [self.letters[a:b] for a, b in zip(*(self.letter_at(at).tolist() for at in (start, end)), strict=True)]

    def keys(self, start: Indices, end: Indices) -> Indices:
        """Of the letters between these offsets, whatever tshegs part them."""
        return self._hash(*(torch.from_numpy(self.letter_at(each)) for each in (start, end))).numpy()

    def ends_syllable(self, offsets: Indices) -> Mask:
        ends: Mask = self.packed[offsets - 1] <= SHAD
        return ends

    @cached_property
    def _hash(self) -> RollingHash:
        return RollingHash(torch.from_numpy(np.frombuffer(self.letters, np.uint8).copy()))

    @cached_property
    def symbols(self) -> tuple[bytes, Indices, Indices]:
        """What is aligned, [B + 1] each offset's first symbol, and each symbol's offset.

        Each syllable ends in a signature of its letters, a tsheg, and its shad if it has one. Without the signature,
        matching a whole syllable would count for no more than matching its letters here and there.
        """
        width = 1 + (self.packed <= SHAD) + (self.packed == SHAD)
        first, offset = np.cumsum(width) - width, np.repeat(np.arange(len(width)), width)
        symbols, ends = self.packed[offset], first[self.starts[1:] - 1]
        symbols[ends], symbols[ends + 1] = _SIGNATURES[0] + self.syllable_keys % _SIGNATURES[1], TSHEG
        return symbols.tobytes(), first, offset
