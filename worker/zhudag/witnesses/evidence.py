"""Says which witnesses read what at an edit's place."""

import numpy as np

from zhudag.text import alphabet
from zhudag.text.alphabet import TSHEG
from zhudag.witnesses.collation import Collation
from zhudag.witnesses.index import WitnessIndex
from zhudag_events.edit import Evidence


class Citations:
    def __init__(self, collation: Collation, index: WitnessIndex) -> None:
        self._index, texts = index, collation.texts
        self._text = alphabet.decode(np.frombuffer(texts.plain, np.uint8))
        self._shift: list[int] = (collation.position - texts.bounds[:-1]).tolist()  # from `_text` to the index
        lanes = np.argsort(collation.passage, 0)  # the best passage first
        table = [np.take_along_axis(each, lanes, 0).T for each in (collation.passage, collation.start, collation.end)]
        self._table = np.stack(table, 2)  # [N, K, 3]
        self._pages: dict[int, tuple[str, str, range]] = {}  # the one that each passage was last found on
        self._made: dict[tuple[str, str, str], Evidence] = {}

    def at(self, first: int, last: int, before: str = "", after: str = "") -> tuple[Evidence, ...]:
        """Of the witnesses that speak for all these cells, best first, without the syllables `before` and `after`."""
        found = []
        ends = {passage: end for passage, _, end in self._table[last - 1].tolist()} if last > first + 1 else None
        for passage, start, end in self._table[first].tolist():
            if passage < 0 or (ends and passage not in ends):
                continue
            reading = self._text[start : ends[passage] if ends else end].strip(TSHEG)
            if before or after:
                reading = (reading + TSHEG).removeprefix(before + TSHEG).strip(TSHEG)
                reading = (TSHEG + reading).removesuffix(TSHEG + after).strip(TSHEG)
            position, page = start + self._shift[passage], self._pages.get(passage)
            if page is None or position not in page[2]:
                page = self._pages[passage] = self._index.cite(position)
            if (key := (page[0], page[1], reading)) not in self._made:
                self._made[key] = Evidence(witness=page[0], page=page[1], reading=reading)
            found.append(self._made[key])
        return tuple(found)
