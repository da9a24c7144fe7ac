"""A pair, and what an import gives."""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from zhudag_events import Source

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
