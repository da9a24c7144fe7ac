"""The pages to time: the user's own, or the demo's prayers at three levels of damage."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle

from zhudag.corrector.devices import LEAST_COST, batch_cost
from zhudag.samples import CLEAN
from zhudag.sequences import chunks
from zhudag.text.alphabet import TSHEG
from zhudag_events import MAX_PAGE_CHARACTERS, Page

_PAGE, _TINY = 1500, 50  # characters
_LOST = {"clean": 0, "lightly damaged": 0.01, "heavily damaged": 0.15}  # shares of the characters


@dataclass(frozen=True)
class Workload:
    name: str
    pages: Sequence[Page]

    @classmethod
    def of(cls, name: str, pages: Iterable[Page], characters: int) -> "Workload":
        """The first pages that make so many characters, repeated under new ids if there are too few."""
        some = next(chunks(cycle(pages), characters, batch_cost))
        return cls(name, [page.model_copy(update={"id": str(number)}) for number, page in enumerate(some)])

    @property
    def characters(self) -> int:
        return sum(len(page.text) for page in self.pages)


def built_in(characters: int) -> list[Workload]:
    lines = [line for path in sorted(CLEAN.iterdir()) for line in path.read_text(encoding="utf-8").splitlines()]
    return [Workload.of(name, _damaged(lines, lost), characters) for name, lost in _LOST.items()]


def resized(workload: Workload) -> list[Workload]:
    """The same text in tiny pages and in the largest allowed."""
    text, source = "\n".join(page.text for page in workload.pages), workload.pages[0].source
    return [
        Workload(name, [Page(id=str(at), source=source, text=piece) for at, piece in enumerate(_cut(text, size))])
        for name, size in (("tiny pages", _TINY), ("huge pages", MAX_PAGE_CHARACTERS))
    ]


def _damaged(lines: Sequence[str], lost: float) -> Iterator[Page]:
    rng = random.Random(0)
    for some in chunks(iter(lambda: rng.choice(lines), None), _PAGE, lambda line: len(line) + LEAST_COST):
        yield Page(id="0", source="ocr", text="".join(letter for letter in "\n".join(some) if rng.random() >= lost))


def _cut(text: str, size: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = text.rfind(TSHEG, start + size // 2, start + size) + 1 or start + size
        yield text[start:end]
        start = end
