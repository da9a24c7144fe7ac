"""One round of judging: the readings in competition, and all that their features are computed from."""

from array import array
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice

import numpy as np
from rapidfuzz.distance import LCSseq, Levenshtein
from rapidfuzz.process import cpdist

from zhudag.model.features.ngrams import NgramTable
from zhudag.model.hashing import EDGE, SHAD_KEY
from zhudag.model.tokens import REACH
from zhudag.text.view import Indices, Mask
from zhudag.witnesses.base_text import BaseText, Floats
from zhudag.witnesses.collation import Collation
from zhudag.witnesses.judging.readings import Readings
from zhudag.witnesses.packed import END, PackedTexts
from zhudag.witnesses.seeds import ranges

MOST_CONFUSIONS = 6  # that are told apart in one reading


@lru_cache(maxsize=1 << 16)
def confusions(reading: bytes, seen: bytes) -> bytes:
    """What an engine did if it saw `seen` for the letters of `reading`: MOST_CONFUSIONS uint16s, padded with 0.

    Each is the true letter and the letter seen, 7 bits each and 0 for none, and whether it is the first or the last.
    """
    found = []
    for op in islice(Levenshtein.editops(reading, seen), MOST_CONFUSIONS):
        tag, true, false = op.tag, op.src_pos, op.dest_pos
        letters = (tag != "insert" and reading[true] & 127) << 7 | (tag != "delete" and seen[false] & 127)
        found.append(letters | (true == 0) << 14 | (true >= len(reading) - (tag != "insert")) << 15)
    return array("H", found).tobytes().ljust(2 * MOST_CONFUSIONS, b"\0")


def unshared(ours: list[bytes], theirs: list[bytes]) -> tuple[Indices, Indices]:
    """For each pair: how many letters only ours has, and how many only theirs."""
    common = cpdist(ours, theirs, scorer=LCSseq.similarity, dtype=np.int64).ravel()
    only_ours, only_theirs = (np.fromiter(map(len, side), np.int64, len(side)) - common for side in (ours, theirs))
    return only_ours, only_theirs


@dataclass(frozen=True)
class Lattice:
    """C readings, and R *votes*: pairs of a reading and a witness that speaks for all its cells."""

    collation: Collation
    readings: Readings
    ngrams: NgramTable

    @property
    def base(self) -> BaseText:
        return self.collation.base

    @cached_property
    def votes(self) -> tuple[Indices, Indices]:
        """[R] the reading, in order, and the lane."""
        passage = self.collation.passage.T
        first, last = passage[self.readings.first], passage[self.readings.last - 1]
        reading, lane = np.nonzero((first >= 0) & (first == last))
        return reading, lane

    @cached_property
    def places(self) -> tuple[tuple[Indices, Indices], tuple[Indices, Indices]]:
        """[R] each vote's first and last cell, as indices of the collation's tables."""
        reading, lane = self.votes
        return (lane, self.readings.first[reading]), (lane, self.readings.last[reading] - 1)

    @cached_property
    def beside(self) -> tuple[Indices, Indices]:
        """[C] the cells before and after each reading. At the edge of a page, its own stand in."""
        bounds, page = self.base.bounds, self.base.page[self.readings.first]
        return np.maximum(self.readings.first - 1, bounds[page]), np.minimum(self.readings.last, bounds[page + 1] - 1)

    @cached_property
    def letters(self) -> list[bytes]:
        """[C]"""
        return [text.replace(END, b"") for text in self.readings.text]

    @cached_property
    def seen(self) -> list[bytes]:
        """[C] the letters that the page has there."""
        raw = self.base.packed
        return raw.letters_between(raw.bounds[self.readings.first], raw.bounds[self.readings.last])

    @cached_property
    def unshared(self) -> tuple[Indices, Indices]:
        """[C] how many of the reading's letters the page lacks, and how many it has besides."""
        return unshared(self.letters, self.seen)

    @cached_property
    def agrees(self) -> tuple[Mask, Mask]:
        """[R] whether the witness has the reading's letters, and whether it has its very syllables."""
        (first, last), texts, own = self.places, self.collation.texts, self.readings.packed
        start, end, reading = self.collation.start[first], self.collation.end[last], self.votes[0]
        letters = texts.keys(start, end) == own.text_keys[reading]
        count = texts.syllable_at[end] - texts.syllable_at[start]
        whole = texts.ends_syllable(start) & self.collation.parted[last]
        return letters, letters & whole & (count == self.readings.syllables[reading])

    @cached_property
    def confusions(self) -> Indices:
        """[C, MOST_CONFUSIONS]"""
        changes = np.flatnonzero(~self.readings.keeps)
        found = b"".join([confusions(self.letters[at], self.seen[at]) for at in changes.tolist()])
        table = np.zeros((len(self.readings), MOST_CONFUSIONS), np.int64)
        table[changes] = np.frombuffer(found, np.uint16).reshape(-1, MOST_CONFUSIONS)
        return table

    @cached_property
    def current(self) -> PackedTexts:
        """A text for each cell, as the chosen readings have it. One for several cells is spread over them."""
        readings, cells = self.readings, list(self.base.raw)
        for at in np.flatnonzero(readings.chosen & ~readings.keeps).tolist():
            first, size = int(readings.first[at]), int(readings.last[at] - readings.first[at])
            syllables = [syllable + END for syllable in readings.text[at].split(END)[:-1]]
            for step in range(size):
                share = syllables[step * len(syllables) // size : (step + 1) * len(syllables) // size]
                cells[first + step] = b"".join(share)
        return PackedTexts(cells)

    @cached_property
    def like_current(self) -> Mask:
        """[K, N] whether each witness has the chosen letters."""
        keys = self.current.text_keys
        like: Mask = (self.collation.key == keys) & self.collation.covered
        return like

    @cached_property
    def context(self) -> tuple[Indices, Indices, Indices]:
        """The current text's keys, with its shads and with edges around each page, and [N] each cell's range."""
        base, count = self.base, self.current.syllables
        end = np.cumsum(count + base.closes) - base.closes + (base.page + 1) * REACH
        keys = np.full(end[-1] + 1 + REACH, EDGE, np.int64)
        keys[ranges(end - count, count)[1]] = self.current.syllable_keys
        keys[end[base.closes]] = SHAD_KEY
        return keys, end - count, end

    def by_cell(self, wanted: Mask, values: Floats, default: float) -> Floats:
        """[N] the greatest of `values` [C] among the wanted readings that span each cell."""
        reading, cell = self.readings.cells
        found, at = np.full(len(self.base), -np.inf, np.float32), wanted[reading]
        np.maximum.at(found, cell[at], values[reading[at]])
        return np.where(np.isinf(found), np.float32(default), found)
