"""Seeded samples of edits and of missed errors, each beside the proofread text."""

import heapq
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from zhudag.text.alphabet import SIGNS
from zhudag_events import Edit
from zhudag_trainer.evaluation.edit_scoring import ScoredEdits
from zhudag_trainer.evaluation.error_types import NOBODY, AlignedText
from zhudag_trainer.evaluation.page_counts import CorrectedPair

# An even share of each, since the rare ones teach the most.
OUTCOMES = ("confident, wrong", "false alarm", "suggested, wrong", "missed", "confident, right", "suggested, right")
SAMPLE = 25  # of each outcome, for each test set and profile

_CONTEXT = 24  # characters
_LONGEST = 200
_STACK_START = re.compile(f"^|[^{SIGNS}]")


@dataclass(frozen=True)
class SampledFinding:
    outcome: str
    test_set: str
    page: str
    offset: int  # in the noisy side; of a false alarm, in the proofread side
    kind: str
    confidence: float | None
    before: str
    original: str
    replacement: str | None
    after: str
    proofread: str


class ExampleSampler:
    """Gives each finding a random rank and keeps the best of each outcome, so memory does not grow with the pages."""

    def __init__(self, seed: int) -> None:
        self._random, self._order = random.Random(seed), count()
        self._kept: dict[tuple[str, str], list[tuple[float, int, SampledFinding]]] = defaultdict(list)

    def add(self, case: CorrectedPair, scored: ScoredEdits) -> None:
        for outcome, kind, start, end, edit in _findings(case, scored):
            kept, rank = self._kept[case.test_set, outcome], self._random.random()
            if len(kept) == SAMPLE and rank < kept[0][0]:
                continue
            text = case.pair.clean if outcome == "false alarm" else case.pair.noisy
            low, high = min(_between_stacks(text, start - _CONTEXT), start), _between_stacks(text, end + _CONTEXT)
            example = SampledFinding(
                outcome=outcome,
                test_set=case.test_set,
                page=case.pair.id,
                offset=start,
                kind=kind,
                confidence=edit.confidence if edit else None,
                before=text[low:start],
                original=text[start:end],
                replacement=edit.replacement if edit else None,
                after=text[end:high],
                proofread=text[low:high] if outcome == "false alarm" else _proofread(scored.before, low, high),
            )
            (heapq.heapreplace if len(kept) == SAMPLE else heapq.heappush)(kept, (rank, next(self._order), example))

    def examples(self) -> list[SampledFinding]:
        """By outcome, and within it the test sets take turns, so that the first few are a fair sample too."""
        ranked = [
            (OUTCOMES.index(outcome), turn, test_set, example)
            for (test_set, outcome), kept in self._kept.items()
            for turn, (_, _, example) in enumerate(sorted(kept, reverse=True))
        ]
        return [example for *_, example in sorted(ranked)]


def _findings(case: CorrectedPair, scored: ScoredEdits) -> Iterator[tuple[str, str, int, int, Edit | None]]:
    for score in scored.scores:
        if (edit := score.edit).replacement is not None:
            yield f"{edit.tier}, {'right' if score.right else 'wrong'}", edit.kind, edit.start, edit.end, edit
    if case.pair.clean != case.pair.noisy:  # else they are the wrong edits above
        for edit in case.clean_event.edits:
            if edit.tier == "confident":
                yield "false alarm", edit.kind, edit.start, edit.end, edit
    marked = {error for score in scored.scores for error in score.errors}
    letter_at = scored.before.given.letter_at
    for number, error in enumerate(scored.before.errors):
        if number not in marked:
            start = int(np.searchsorted(letter_at, error.start, side="right")) - 1
            yield "missed", error.kind, start, max(int(np.searchsorted(letter_at, error.end)), start), None


def _between_stacks(text: str, offset: int) -> int:
    """The nearest offset from here on that does not part a stack."""
    found = _STACK_START.search(text, max(offset, 0))
    return found.start() if found else len(text)


def _proofread(match: AlignedText, low: int, high: int) -> str:
    """The proofread text of a passage of the noisy side."""
    first, last = match.given.letter_at[[low, high]]
    if not (owners := set(match.owner[first:last]) - {NOBODY}):
        return ""
    truth = match.truth
    start = int(np.searchsorted(truth.letter_at, truth.first[min(owners)], side="right")) - 1
    return truth.text[start : np.searchsorted(truth.letter_at, truth.first[max(owners) + 1])][:_LONGEST]
