"""The readings that compete for each place, and the best choice among them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zhudag.text.view import Indices, Mask
from zhudag.witnesses.base_text import Floats, Reading
from zhudag.witnesses.packed import PackedTexts
from zhudag.witnesses.seeds import ranges

_SPAN_COST = 0.01  # so that of two choices with one result, that with the smaller readings wins


@dataclass(frozen=True)
class Readings:
    """C readings, in the order of their cells. Every cell that one spans also has the page's own reading."""

    first: Indices  # [C] the cells that each is for
    last: Indices  # [C]
    text: list[bytes]  # [C] packed, without shads; empty if it deletes them
    keeps: Mask  # [C] whether it is the page's own
    ranked: Floats  # [C] the ranker's probability
    probability: Floats  # [C] that it is right, as last judged
    chosen: Mask  # [C]

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, wanted: Indices) -> "Readings":
        text = [self.text[at] for at in wanted.tolist()]
        return Readings(text=text, **{name: column[wanted] for name, column in self._columns().items()})

    def _columns(self) -> dict[str, NDArray[Any]]:
        return {field.name: getattr(self, field.name) for field in fields(self) if field.name != "text"}

    @cached_property
    def packed(self) -> PackedTexts:
        return PackedTexts(self.text)

    @cached_property
    def syllables(self) -> Indices:
        return self.packed.syllables

    @cached_property
    def cells(self) -> tuple[Indices, Indices]:
        """Each pair of a reading and a cell that it spans."""
        return ranges(self.first, self.last - self.first)

    def judged(self, probability: Floats, value: Floats) -> "Readings":
        """With those chosen that cover each cell once, and have the greatest total `value`."""
        best: dict[int, tuple[float, int]] = {}  # for a cell, the total from there on and the reading that starts it
        values = (value - _SPAN_COST * (self.last - self.first - 1)).tolist()
        first, last = self.first.tolist(), self.last.tolist()
        for at in reversed(range(len(self))):
            total = values[at] + best.get(last[at], (0,))[0]
            if first[at] not in best or total >= best[first[at]][0]:
                best[first[at]] = total, at
        chosen, done = np.zeros(len(self), bool), 0
        for cell, (_, at) in reversed(best.items()):
            if cell >= done:
                chosen[at], done = True, last[at]
        return replace(self, probability=probability, chosen=chosen)

    def with_more(self, more: Mapping[Reading, float]) -> "Readings":
        """With these too, at these probabilities, unless it has them. They span only cells that others span."""
        known = set(zip(self.first.tolist(), self.last.tolist(), self.text, strict=True))
        if not (new := sorted(more.keys() - known)):
            return self
        first, last = (np.array([reading[side] for reading in new]) for side in (0, 1))
        no, probability = np.zeros(len(new), bool), np.array([more[reading] for reading in new], np.float32)
        added = Readings(first, last, [text for _, _, text in new], no, 0 * probability, probability, no)
        joined = {name: np.append(column, getattr(added, name)) for name, column in self._columns().items()}
        return Readings(text=self.text + added.text, **joined)[np.argsort(joined["first"], kind="stable")]
