"""Adds pages up into the results: each profile apart, whole and sliced."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import get_args

from pydantic import BaseModel

from zhudag.rewriter.protocol import STAGE
from zhudag_events import ProfileName, profile_of
from zhudag_trainer.evaluation.edit_scoring import ScoredEdits
from zhudag_trainer.evaluation.error_types import ErrorKind
from zhudag_trainer.evaluation.metrics import Intervals, Rates, Reliability, intervals, rates, reliability
from zhudag_trainer.evaluation.page_counts import SYSTEMS, THRESHOLDS, CorrectedPair, PageCounts, Unseen, count_page
from zhudag_trainer.evaluation.samples import ExampleSampler, SampledFinding

ENOUGH_SENTENCES = 1000
UNNAMED = "not given"

_OF_ERRORS = ("detection_recall", "correction_recall")
_OF_EDITS = ("detection_precision", "correction_precision", "mean_confidence")
_OF_SWEEP = ("ser_cut", "harmful", "correction_precision", "pages_worse", "false_alarms_per_10k")


class Row(BaseModel):
    counts: dict[str, int]
    rates: Rates
    intervals: Intervals = {}


class Slice(BaseModel):
    pages: int
    pages_skipped: int
    syllables: int
    errors: int
    sentences_with_errors: int
    systems: dict[str, Row]
    error_kinds: dict[str, dict[str, Row]]  # and then by system
    zones: dict[str, dict[str, Row]]  # and then by system
    edit_kinds: dict[str, dict[str, Row]]  # and then by tier
    sweep: dict[str, Row]
    calibration: Reliability


class ProfileResults(BaseModel):
    whole: Slice
    slices: dict[str, dict[str, Slice]]  # by test_set, engine and script
    examples: list[SampledFinding]


class EvaluationResults(BaseModel):
    models: list[str]
    seed: int
    warnings: list[str]
    profiles: dict[ProfileName, ProfileResults]


@dataclass
class _Sum:
    tally: PageCounts = field(default_factory=lambda: defaultdict(Counter))
    pages: list[dict[str, Counter[str]]] = field(default_factory=list)  # by system, for the bootstrap


def evaluate(
    cases: Iterable[CorrectedPair], unseen: dict[ProfileName, Unseen] | None = None, seed: int = 0
) -> EvaluationResults:
    """Reads `cases` once, and keeps only counts. Without `unseen` for a profile, that zone is left out."""
    sums: dict[ProfileName, dict[tuple[str, str], _Sum]] = defaultdict(lambda: defaultdict(_Sum))
    samplers: dict[ProfileName, ExampleSampler] = defaultdict(lambda: ExampleSampler(seed))
    models = set()
    for case in cases:
        pair, profile = case.pair, profile_of(case.pair.source)
        scored = ScoredEdits(pair.noisy, pair.clean, case.event)
        tally = count_page(case, scored, (unseen or {}).get(profile))
        samplers[profile].add(case, scored)
        models.add(case.event.model)
        models.update(edit.stage for edit in case.event.edits if edit.stage.startswith(STAGE))
        page = {system: tally["systems", system] for system in SYSTEMS}
        for way, name in {"whole": "", "test_set": case.test_set, "engine": pair.engine, "script": pair.script}.items():
            added = sums[profile][way, name or UNNAMED]
            added.pages.append(page)
            for row, counts in tally.items():
                added.tally[row].update(counts)

    profiles = {}
    for profile in sorted(sums):
        slices: dict[str, dict[str, Slice]] = defaultdict(dict)
        for (way, name), added in sums[profile].items():
            slices[way][name] = _slice(added, seed)
        whole = slices.pop("whole")[UNNAMED]
        profiles[profile] = ProfileResults(whole=whole, slices=slices, examples=samplers[profile].examples())
    return EvaluationResults(models=sorted(models), seed=seed, warnings=list(_warnings(profiles)), profiles=profiles)


def _slice(added: _Sum, seed: int) -> Slice:
    tally = added.tally
    systems = {}
    for system in SYSTEMS:
        systems[system] = _row(tally["systems", system])
        systems[system].intervals = intervals([page[system] for page in added.pages], seed)
    edit_kinds: dict[str, dict[str, Row]] = defaultdict(dict)
    for _, kind, tier in sorted(row for row in tally if row[0] == "edit_kinds"):
        edit_kinds[kind][tier] = _row(tally["edit_kinds", kind, tier], _OF_EDITS)

    def by_system(table: str, names: Iterable[str]) -> dict[str, dict[str, Row]]:
        return {name: {system: _row(tally[table, name, system], _OF_ERRORS) for system in SYSTEMS} for name in names}

    return Slice(
        **{name: tally["systems", "nothing"][name] for name in ("pages", "syllables", "errors")},
        **tally["size",],
        systems=systems,
        error_kinds=by_system("error_kinds", get_args(ErrorKind)),
        zones=by_system("zones", sorted({row[1] for row in tally if row[0] == "zones"})),
        edit_kinds=edit_kinds,
        sweep={str(threshold): _row(tally["sweep", str(threshold)], _OF_SWEEP) for threshold in THRESHOLDS},
        calibration=reliability(tally["calibration",]),
    )


def _row(counts: Counter[str], names: Sequence[str] = ()) -> Row:
    found = rates(counts)
    return Row(counts=dict(sorted(counts.items())), rates={name: found[name] for name in names or found})


def _warnings(profiles: dict[ProfileName, ProfileResults]) -> Iterable[str]:
    for profile, results in profiles.items():
        for name, each in results.slices["test_set"].items():
            if not each.errors:
                yield f"{name} ({profile}) has no errors, so it measures only false alarms."
            elif each.sentences_with_errors < ENOUGH_SENTENCES:
                yield (
                    f"{name} ({profile}) has errors in only {each.sentences_with_errors:,} of its sentences. Under"
                    f" {ENOUGH_SENTENCES:,}, small differences are chance: mind the intervals, or add pairs."
                )
            if each.pages_skipped:
                yield (
                    f"{name} ({profile}): the corrector skipped {each.pages_skipped:,} of {each.pages:,} pages."
                    " They count as left unchanged."
                )
