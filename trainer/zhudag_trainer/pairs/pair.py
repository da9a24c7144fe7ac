"""A pair, and what an import gives."""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from zhudag_events import Page, Source
from zhudag_events.page import ConfidenceSpan

Reason = Literal[
    "empty side", "no Tibetan", "sides do not align", "duplicate", "no partner", "too large", "not a .txt file"
]

_PLACES_SHOWN = 3


class Pair(BaseModel, frozen=True):
    noisy: str
    clean: str
    id: str = ""
    doc: str = ""  # empty where the input names no document
    source: Source = "ocr"
    engine: str | None = None
    script: str | None = None
    confidences: tuple[ConfidenceSpan, ...] = ()  # of `noisy`

    def page(self, text: str) -> Page:
        """Either side, to correct. The proofread one gets the noisy one's doubts, stretched to its length."""
        spans = tuple(
            span.model_copy(update={at: getattr(span, at) * len(text) // len(self.noisy) for at in ("start", "end")})
            for span in self.confidences
        )
        labels = self.model_dump(include={"source", "engine", "script"})
        return Page(id=self.id or "pair", text=text, volume=self.doc or None, confidences=spans, **labels)


@dataclass(frozen=True)
class Dropped:
    place: str  # "line 7", "row 7", or a file in the folder
    reason: Reason


@dataclass(frozen=True)
class Imported:
    pairs: list[Pair]
    dropped: list[Dropped]

    @property
    def sha256(self) -> str:
        """Of the kept texts in order, so the same whichever format held them."""
        digest = hashlib.sha256()
        for pair in self.pairs:
            digest.update(json.dumps([pair.noisy, pair.clean]).encode())
        return digest.hexdigest()

    def summary(self) -> str:
        """`kept 98 of 100 pairs; dropped 2: empty side (line 4, line 9)`"""
        places = defaultdict(list)
        for dropped in self.dropped:
            places[dropped.reason].append(dropped.place)
        clauses = [f"kept {len(self.pairs):,} of {len(self.pairs) + len(self.dropped):,} pairs"]
        for reason, found in places.items():
            shown = found[:_PLACES_SHOWN] + ["…"] * (len(found) > _PLACES_SHOWN)
            clauses.append(f"dropped {len(found):,}: {reason} ({', '.join(shown)})")
        return "; ".join(clauses)
