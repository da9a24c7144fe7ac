"""Everything that is counted on one page, in all and in the zones where a model is likely to be weak."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from zhudag.text.view import segment
from zhudag.text.windows import spans
from zhudag_events import Edit, EditEvent, apply
from zhudag_trainer.evaluation.edit_distance import PageScorer
from zhudag_trainer.evaluation.edit_scoring import EditScore, ScoredEdits
from zhudag_trainer.evaluation.error_types import NOBODY, AlignedText, Error
from zhudag_trainer.evaluation.metrics import bin_counts, on_clean_side
from zhudag_trainer.evaluation.normalise import NormalisedText
from zhudag_trainer.pairs import Pair

if TYPE_CHECKING:
    from zhudag.model.features.ngrams import NgramTable

EditFilter = Callable[[Edit], bool]

# Each system is the edits that it keeps. A flag changes no text, so it counts only in detection.
SYSTEMS: dict[str, EditFilter] = {
    "nothing": lambda edit: False,
    "rules": lambda edit: edit.stage == "rules",
    "confident": lambda edit: edit.tier == "confident",
    "suggested": lambda edit: edit.tier != "flagged",
    "flagged": lambda edit: True,
}
THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99)

PageCounts = defaultdict[tuple[str, ...], Counter[str]]  # a table's name and a row's, to counts that add up over pages

PAGE_EDGE = 4  # syllables at each end

Unseen = Callable[[Sequence[str]], list[bool]]


@dataclass(frozen=True)
class CorrectedPair:
    """A pair, with a corrector's events for its noisy side and for its proofread side."""

    test_set: str
    pair: Pair
    event: EditEvent
    clean_event: EditEvent


class _Side:
    """One side of a pair, corrected with any choice of its edits."""

    def __init__(self, given: str, proofread: str, event: EditEvent) -> None:
        self._given, self._event, scorer = given, event, PageScorer(given, proofread)
        self.measure, self.measure_syllables = cache(scorer.measure), cache(scorer.measure_syllables)

    def output(self, keeps: EditFilter) -> str:
        edits = tuple(filter(keeps, self._event.edits))
        return apply(self._given, self._event.model_copy(update={"edits": edits}), "suggested")


def count_page(case: CorrectedPair, scored: ScoredEdits, unseen: Unseen | None) -> PageCounts:
    pair, before, scores = case.pair, scored.before, scored.scores
    noisy, clean = _Side(pair.noisy, pair.clean, case.event), _Side(pair.clean, pair.clean, case.clean_event)
    tally: PageCounts = defaultdict(Counter)

    def count(row: Counter[str], keeps: EditFilter, measure: Callable[[str], Counter[str]]) -> str:
        output = noisy.output(keeps)
        row.update(measure(output))
        row.update(_edit_counts(score for score in scores if keeps(score.edit)))
        row.update(on_clean_side(clean.measure(clean.output(keeps))))
        row.update(clean_marks=sum(map(keeps, case.clean_event.edits)))
        return output

    places = zones(scored.after, unseen)
    matches = {match.given.text: match for match in (before, scored.after)}
    for system, keeps in SYSTEMS.items():
        output = count(tally["systems", system], keeps, noisy.measure)
        if output not in matches:
            matches[output] = AlignedText(NormalisedText(output), before.truth)
        marked = {error for score in scores if keeps(score.edit) for error in score.errors}
        for error, outcomes in _outcomes(before.errors, matches[output].errors, marked):
            at = min(error.syllable, len(before.truth.syllables) - 1)
            tally["systems", system].update(outcomes)
            tally["error_kinds", error.kind, system].update(outcomes)
            for zone in (zone for zone, members in places.items() if at in members):
                tally["zones", zone, system].update(outcomes)
        for zone, members in places.items():
            tally["zones", zone, system].update(syllables=len(members))
    for threshold in THRESHOLDS:
        count(tally["sweep", str(threshold)], _at_least(threshold), noisy.measure_syllables)
    for kind, tier in {(score.edit.kind, score.edit.tier) for score in scores}:
        some = (score for score in scores if (score.edit.kind, score.edit.tier) == (kind, tier))
        tally["edit_kinds", kind, tier] = _edit_counts(some)
    tally["calibration",] = bin_counts(scores)
    tally["size",].update(sentences_with_errors=_sentences(before), pages_skipped=int(case.event.status == "skipped"))
    return tally


def _at_least(threshold: float) -> EditFilter:
    return lambda edit: edit.replacement is not None and edit.confidence >= threshold


def _edit_counts(scores: Iterable[EditScore]) -> Counter[str]:
    marks = list(scores)
    return Counter(
        marks=len(marks),
        marks_at_errors=sum(bool(score.errors) for score in marks),
        edits=sum(score.edit.replacement is not None for score in marks),
        edits_right=sum(score.right for score in marks),
        confidence_millionths=round(1e6 * sum(score.edit.confidence for score in marks)),
    )


def _outcomes(
    before: Sequence[Error], after: Sequence[Error], marked: set[int]
) -> Iterable[tuple[Error, tuple[str, ...]]]:
    """What each error of the input, and each new one, counts as. An error that only changed its kind remains."""
    left = defaultdict(list)
    for error in after:
        left[error.syllable, error.kind == "extra"].append(error)
    for number, error in enumerate(before):
        if same := left[error.syllable, error.kind == "extra"]:
            same.pop()
            yield error, ("errors", "errors_detected") if number in marked else ("errors",)
        else:
            yield error, ("errors", "errors_detected", "errors_fixed")
    yield from ((error, ("errors_new",)) for errors in left.values() for error in errors)


def _sentences(match: AlignedText) -> int:
    """How many of the proofread page's clauses, from shad to shad, have an error."""
    truth, view = match.truth, segment([match.truth.text])
    ends = truth.letter_at[view.start[view.is_shad]]
    wrong = [truth.first[error.syllable] for error in match.errors]
    return len(np.unique(np.searchsorted(ends[ends < truth.first[-1]], wrong, side="right")))


def unseen_by(ngrams: "NgramTable") -> Unseen:
    """Which syllables the text that a release counted does not have."""
    from zhudag.model.hashing import keys_of

    def unseen(syllables: Sequence[str]) -> list[bool]:
        return (ngrams.level(keys_of(syllables).to(ngrams.buckets.device)) == 0).tolist()

    return unseen


def zones(corrected: AlignedText, unseen: Unseen | None) -> dict[str, set[int]]:
    """The syllables in each zone. The model windows a page after restoring its tshegs, hence the corrected page."""
    syllables = corrected.truth.syllables
    everywhere = range(len(syllables))
    found = {
        "everywhere": set(everywhere),
        "window edge": _in_two_windows(corrected),
        "page edge": {*everywhere[:PAGE_EDGE], *everywhere[-PAGE_EDGE:]},
    }
    if unseen:
        found["unseen in training"] = {at for at, is_unseen in enumerate(unseen(syllables)) if is_unseen}
    return found


def _in_two_windows(match: AlignedText) -> set[int]:
    view, letter_at = segment([match.given.text]), match.given.letter_at
    found: set[int] = set()
    for (_, end), (start, _) in pairwise(spans(view.is_shad)):
        if owners := set(match.owner[letter_at[view.start[start]] : letter_at[view.end[end - 1]]]) - {NOBODY}:
            found.update(range(min(owners), max(owners) + 1))
    return found
