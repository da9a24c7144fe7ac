"""The clean text, segmented once and kept as arrays of token numbers."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import count
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BaseModel

from zhudag.errors import ZhudagError
from zhudag.model.hashing import keys_of
from zhudag.sequences import chunks
from zhudag.text.view import Indices, segment


class CleanPage(BaseModel):
    doc: str
    text: str


def fold_of(doc: str, folds: int) -> int:
    return zlib.crc32(doc.encode()) % folds


@dataclass(frozen=True)
class Corpus:
    """N tokens of S kinds, on P pages of D documents."""

    syllables: NDArray[np.str_]  # [S]
    tokens: NDArray[np.int32]  # [N] indices into `syllables`
    gaps: NDArray[np.uint8]  # [N]
    bounds: Indices  # [P + 1] each page's first token
    source: Indices  # [P]
    doc: Indices  # [P] indices into `docs`
    docs: NDArray[np.str_]  # [D]

    @classmethod
    def of(cls, sources: Iterable[Iterator[CleanPage]]) -> "Corpus":
        syllables: dict[str, int] = defaultdict(count().__next__)
        docs: dict[str, int] = defaultdict(count().__next__)
        tokens, gaps, sizes, source, doc = [], [], [], [], []
        for number, records in enumerate(sources):
            for pages in chunks(records, 100):
                view = segment([page.text for page in pages])
                tokens.append(np.fromiter(map(syllables.__getitem__, view.tokens), np.int32))
                gaps.append(view.gap)
                sizes.append(np.diff(view.page_bounds(len(pages))))
                source += [number] * len(pages)
                doc += [docs[page.doc] for page in pages]
        if not syllables:
            raise ZhudagError("The clean text has no Tibetan in it. Give pages in Tibetan Unicode.")
        bounds = np.concatenate([[0], *sizes]).cumsum()
        arrays = list(syllables), np.concatenate(tokens), np.concatenate(gaps), bounds, source, doc, list(docs)
        return cls(*map(np.asarray, arrays))

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez(file, **{field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def load(cls, path: Path) -> "Corpus":
        return cls(**np.load(path))

    @cached_property
    def keys(self) -> torch.Tensor:
        """[S]"""
        return keys_of(self.syllables.tolist())

    @cached_property
    def uses(self) -> dict[str, int]:
        return dict(zip(self.syllables.tolist(), np.bincount(self.tokens).tolist(), strict=True))

    def doc_folds(self, folds: int) -> Indices:
        return np.array([fold_of(doc, folds) for doc in self.docs])

    def commonest_first(self) -> list[str]:
        return sorted(self.uses, key=self.uses.__getitem__, reverse=True)
