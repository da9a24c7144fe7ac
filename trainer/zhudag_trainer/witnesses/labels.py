"""What is true of each reading, by the page's proofread side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from zhudag.text.view import Indices, Mask
from zhudag.witnesses.alignment import align
from zhudag.witnesses.base_text import BaseText, Floats
from zhudag.witnesses.judging.network import Head
from zhudag.witnesses.judging.readings import Readings
from zhudag.witnesses.packed import PackedTexts
from zhudag.witnesses.seeds import pack


@dataclass(frozen=True)
class ProofreadCells:
    """The proofread side, divided among the N cells of a base text."""

    keys: Indices  # of its syllables
    first: Indices  # [N] each cell's syllables. One that spans two cells goes to the cell with most of it.
    last: Indices  # [N]
    boundary: Mask  # [N] whether a syllable ends with the cell

    @classmethod
    def of(cls, base: BaseText, proofread: Sequence[str]) -> "ProofreadCells":
        packed, bounds = pack(proofread)
        pages = np.flatnonzero(np.diff(base.bounds))
        texts = PackedTexts([packed[bounds[page] : bounds[page + 1]].tobytes() for page in pages.tolist()])
        start, end = align(base.drafted, texts, base.bounds[pages], base.bounds[pages + 1])

        def nearest(offsets: Indices) -> Indices:
            syllable = texts.syllable_at[offsets]
            low, high = texts.starts[syllable], texts.starts[(syllable + 1).clip(max=len(texts.starts) - 1)]
            found: Indices = syllable + ((2 * offsets >= low + high - 1) & (offsets > low))
            return found

        return cls(texts.syllable_keys, nearest(start), nearest(end), texts.ends_syllable(end))

    def label(self, readings: Readings) -> Floats:
        """[C, heads]"""
        keys, size = readings.packed.syllable_keys.tolist(), readings.syllables
        first, last, ends = self.first[readings.first], self.last[readings.last - 1], np.cumsum(size)
        proofread = list(map(int, self.keys))
        columns = (each.tolist() for each in (ends - size, ends, first, last))
        distance = np.array(
            [Levenshtein.distance(keys[a:b], proofread[c:d]) for a, b, c, d in zip(*columns, strict=True)]
        )
        true = last - first
        matched = np.maximum(size, true) - distance
        labels = np.zeros((len(readings), len(Head)), np.float32)
        labels[:, Head.RIGHT] = distance == 0
        labels[:, Head.SOUND] = np.where(size > 0, matched == size, distance == 0)
        labels[:, Head.MATCHED] = matched / np.maximum(size, 1)
        labels[:, Head.SURPLUS] = np.maximum(size - true, 0) / np.maximum(size, 1)
        labels[:, Head.BOUNDARY] = self.boundary[readings.last - 1]
        return labels
