"""Everything that is counted on one page."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from zhudag.text.view import segment
from zhudag_events import Edit, EditEvent, apply
from zhudag_trainer.evaluation.edit_distance import PageScorer
from zhudag_trainer.evaluation.edit_scoring import EditScore, ScoredEdits
from zhudag_trainer.evaluation.error_types import AlignedText, Error
from zhudag_trainer.evaluation.metrics import bin_counts, on_clean_side
from zhudag_trainer.evaluation.normalise import NormalisedText
from zhudag_trainer.evaluation.zones import Unseen, zones
from zhudag_trainer.pairs import Pair

Choice = Callable[[Edit], bool]

# Each system is the edits that it keeps. A flag changes no text, so it counts only in detection.
SYSTEMS: dict[str, Choice] = {
    "nothing": lambda edit: False,
    "rules": lambda edit: edit.stage == "rules",
    "confident": lambda edit: edit.tier == "confident",
    "suggested": lambda edit: edit.tier != "flagged",
    "flagged": lambda edit: True,
}
THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99)

PageCounts = defaultdict[tuple[str, ...], Counter[str]]  # a table's name and a row's, to counts that add up over pages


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

    def output(self, keeps: Choice) -> str:
        edits = tuple(filter(keeps, self._event.edits))
        return apply(self._given, self._event.model_copy(update={"edits": edits}), "suggested")


def count_page(case: CorrectedPair, scored: ScoredEdits, unseen: Unseen | None) -> PageCounts:
    pair, before, verdicts = case.pair, scored.before, scored.verdicts
    noisy, clean = _Side(pair.noisy, pair.clean, case.event), _Side(pair.clean, pair.clean, case.clean_event)
    tally: PageCounts = defaultdict(Counter)

    def count(row: Counter[str], keeps: Choice, measure: Callable[[str], Counter[str]]) -> str:
        output = noisy.output(keeps)
        row.update(measure(output))
        row.update(_edit_counts(verdict for verdict in verdicts if keeps(verdict.edit)))
        row.update(on_clean_side(clean.measure(clean.output(keeps))))
        row.update(clean_marks=sum(map(keeps, case.clean_event.edits)))
        return output

    places = zones(scored.after, unseen)
    matches = {match.given.text: match for match in (before, scored.after)}
    for system, keeps in SYSTEMS.items():
        output = count(tally["systems", system], keeps, noisy.measure)
        if output not in matches:
            matches[output] = AlignedText(NormalisedText(output), before.truth)
        marked = {error for verdict in verdicts if keeps(verdict.edit) for error in verdict.errors}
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
    for kind, tier in {(verdict.edit.kind, verdict.edit.tier) for verdict in verdicts}:
        some = (verdict for verdict in verdicts if (verdict.edit.kind, verdict.edit.tier) == (kind, tier))
        tally["edit_kinds", kind, tier] = _edit_counts(some)
    tally["calibration",] = bin_counts(verdicts)
    tally["size",].update(sentences_with_errors=_sentences(before), pages_skipped=int(case.event.status == "skipped"))
    return tally


def _at_least(threshold: float) -> Choice:
    return lambda edit: edit.replacement is not None and edit.confidence >= threshold


def _edit_counts(verdicts: Iterable[EditScore]) -> Counter[str]:
    marks = list(verdicts)
    return Counter(
        marks=len(marks),
        marks_at_errors=sum(bool(verdict.errors) for verdict in marks),
        edits=sum(verdict.edit.replacement is not None for verdict in marks),
        edits_right=sum(verdict.right for verdict in marks),
        confidence_millionths=round(1e6 * sum(verdict.edit.confidence for verdict in marks)),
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
