"""The second stage from end to end. Where no witness speaks, the first stage's edits stay exactly as they are."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from zhudag.editing.builder import EditBuilder
from zhudag.errors import ZhudagError
from zhudag.model.features.ngrams import NgramTable
from zhudag.releases.manifest import ProfileCalibration, Release
from zhudag.text.view import Mask, View
from zhudag.witnesses.base_text import BaseText, Floats
from zhudag.witnesses.collation import collate
from zhudag.witnesses.edits import WitnessFixes
from zhudag.witnesses.evidence import Citations
from zhudag.witnesses.index import WitnessIndex
from zhudag.witnesses.judging.lattice import Lattice
from zhudag.witnesses.judging.proposing import gather
from zhudag.witnesses.retrieval import Passage, retrieve
from zhudag_events import ProfileName


def open_lattice(base: BaseText, passages: Sequence[Passage], ngrams: NgramTable) -> Lattice | None:
    """None if these passages leave nothing to decide."""
    if not passages:
        return None
    collation = collate(base, passages, ngrams)
    readings = gather(collation, ngrams)
    return Lattice(collation, readings, ngrams) if len(readings) else None


@dataclass(frozen=True)
class WitnessDecision:
    """What the second stage has decided about a batch. It is a `Revision` of the first stage's findings."""

    lattice: Lattice
    logits: Floats  # [C, heads]
    index: WitnessIndex
    profiles: Mapping[ProfileName, ProfileCalibration]

    def tokens(self, view: View) -> Mask:
        """A shad goes with the syllable before it."""
        base = self.lattice.base
        cell = np.cumsum(~view.is_shad) - 1
        decided: Mask = self.lattice.collation.spoken[cell] & (cell >= 0) & (base.page[cell] == view.page)
        return decided

    def write(self, builder: EditBuilder, doubt: NDArray[np.float64], settled: Mask) -> None:
        base, own = self.lattice.base, copy(builder)  # which writes in the same lists
        own.calibrations = [self.profiles["ocr" if is_ocr else "typed"] for is_ocr in base.is_ocr]
        citations = Citations(self.lattice.collation, self.index)
        fixes = WitnessFixes(own, self.lattice, self.logits, citations)
        decided = self.tokens(builder.view)
        slots = np.column_stack([decided & ~builder.view.is_shad, decided]).ravel()
        doubt[slots], settled[slots] = fixes.doubt[slots], fixes.settled[slots]
        builder.cite = fixes.cite


class WitnessStage:
    def __init__(self, release: Release, index: WitnessIndex) -> None:
        if not (release.witnesses and release.manifest.witnesses):
            raise ZhudagError(
                f"The release {release.manifest.version} was not trained to use witnesses. Leave them out, use a later"
                " release (`zhudag models list`), or fine-tune this one with a [witnesses] stage (docs/witnesses.md)."
            )
        self._index, self._network, self._ngrams = index, release.witnesses, release.model.ngrams
        self._profiles = release.manifest.witnesses.profiles

    def decide(self, base: BaseText) -> WitnessDecision | None:
        """None if the witnesses have nothing to say."""
        lattice = open_lattice(base, retrieve(self._index, base.drafted, base.bounds), self._ngrams)
        if lattice is None:
            return None
        lattice, logits = self._network(lattice)
        return WitnessDecision(lattice, logits, self._index, self._profiles)
