"""What a rewriter must offer, and what comes of asking it about a passage."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Discarded:
    """The rewriter answered, but the answer is of no use."""

    reason: str


@dataclass(frozen=True)
class Unanswered:
    """The rewriter gave no answer. Another run may get one."""

    reason: str


Reply = str | Discarded | Unanswered

STAGE = "rewriter:"  # an edit's `stage` is this, and then the model's name

CUT_SHORT = Discarded("it was cut short")
OUT_OF_TIME = Unanswered("the batch was out of time")


class Rewriter(Protocol):
    name: str  # of the model, for its edits to carry
    identity: str  # changes with the model

    def rewrite(self, passages: Sequence[str], deadline: float) -> Sequence[Reply]:
        """One reply for each passage, by about `deadline` on `time.monotonic`. A failure is a reply, never raised."""
