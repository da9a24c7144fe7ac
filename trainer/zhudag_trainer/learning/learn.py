"""`zhudag learn`, as a function: read the book, adapt the model, measure it, and write the release."""

import time
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from zhudag.corrector import Corrector
from zhudag.corrector.devices import one_thread
from zhudag.errors import ZhudagError
from zhudag.messages import plural
from zhudag.releases.catalogue import find_releases
from zhudag.releases.manifest import SHIPPED, Manifest, Release, load_release
from zhudag.sequences import chunks
from zhudag.settings import Settings, load_settings
from zhudag.store import Store
from zhudag.store.releases import list_releases
from zhudag_events import Page, ProfileName, profile_of
from zhudag_trainer.config import Stage
from zhudag_trainer.data.sampler import size
from zhudag_trainer.learning.adaptation import BATCH, Adaptation
from zhudag_trainer.learning.book import Book, read_book, until
from zhudag_trainer.learning.examples import Example, confirmed, from_decisions, from_witnesses
from zhudag_trainer.learning.report import HeldOutScores, LearningReport, Score, Sources, WorseReleaseError, commonest
from zhudag_trainer.learning.restraint import choose_strength, raised_thresholds, with_thresholds
from zhudag_trainer.progress import Progress, Silent
from zhudag_trainer.releases.writing import refuse_existing, write_release

MINUTES = 5

_SYLLABLES = 900_000  # to train on, if the time allows; a third as many gain nearly as much
_PASSES = 150  # over a small book, at most
_FEWEST = 200  # syllables, below which an engine's habits cannot be told from chance
_LEARNING_RATE = 1.5e-3
_READING_ENDS, _EXAMINING_ENDS, _TRAINING_ENDS = 0.15, 0.35, 0.8  # shares of the time; the rest is to start and write
_LAST_STAGE = 0.12  # of the training, which also has the pages that were held out
_LAST_RATE = 0.3  # of the learning rate
_HELD_OUT_EVERY, _MOST_HELD_OUT = 3, 60_000  # reviewed pages; characters
_REASONS_SHOWN = 3  # for leaving pages out


@one_thread()
def learn(
    output: str | Path,
    pages: Iterable[Page] | None = None,
    *,
    store: Store | None = None,
    volumes: Sequence[str] = (),
    settings: Settings | None = None,
    minutes: float = MINUTES,
    progress: Progress | None = None,
) -> LearningReport:
    """Write to `output` a release that is adapted to `pages` and to the `volumes` of `store`.

    `settings` name the base release, and any index of witnesses. Raises `WorseReleaseError`, and writes nothing, if
    held-out reviewed pages are corrected worse than by the base.
    """
    shares = _READING_ENDS, _EXAMINING_ENDS, _TRAINING_ENDS
    read_by, examined_by, deadline = (time.monotonic() + 60 * minutes * share for share in shares)
    settings, progress = settings or load_settings(), progress or Silent()
    refuse_existing(Path(output))
    folders, book = find_releases(settings), read_book(pages, store, volumes, read_by)
    profiles = Counter(profile_of(page.source) for page in [*book.undecided, *(each.page for each in book.decided)])
    if not profiles:
        raise ZhudagError("There is no page to learn from. Name the book's files, or a store that holds it.")
    base = load_release(folders[profiles.most_common(1)[0][0]])
    undecided, sources = _examine(book, base, settings, examined_by, progress)
    if not sources.pages:
        raise ZhudagError("No page is left to learn from.")

    held_out = _held_out(book)
    by_page = {state.key: from_decisions(state) for state in book.decided}
    decided = [example for examples in by_page.values() for example in examples]
    first = [example for key, examples in by_page.items() if key not in held_out for example in examples]
    tested = [example.pair for key in held_out for example in by_page[key]]
    known = sum(size(example.pair) for example in [*undecided, *first])
    _refuse_too_little(known, len(held_out))
    progress.say(str(sources))

    syllables, scores = min(_SYLLABLES, _PASSES * known, round(_SYLLABLES * minutes / MINUTES * 2)), None
    adaptation = Adaptation(base.model, undecided, syllables)
    kept = _LAST_STAGE * bool(tested)  # of the syllables, and of the time that is left
    with progress.tracking("Learning") as report:
        first_ends = deadline - kept * (deadline - time.monotonic())
        adaptation.train(first, _stage(syllables * (1 - kept), 1), first_ends, report)
    examples = undecided or first
    strength = choose_strength(adaptation, base, examples, sources)
    learnt, error_rate = _adapted(adaptation, strength, base, {}), adaptation.noise.confusions.rate
    raised = raised_thresholds(base, learnt, examples, error_rate) if strength else {}
    if tested:
        base_score = Score.of(Corrector(base, device="cpu"), tested)

        def measured() -> HeldOutScores:
            corrector = Corrector(_adapted(adaptation, strength, base, raised), device="cpu")
            return HeldOutScores(len(held_out), base_score, Score.of(corrector, tested))

        if (scores := measured()).is_worse and strength:
            progress.say(f"{scores} That is worse than the base, so only the reviewed wording is tried.")
            strength, raised = 0, {}
            scores = measured()
        if scores.is_worse:
            raise WorseReleaseError(
                f"{scores} That is worse than release {base.manifest.version}, so no release was written. Keep using"
                " that one, or review more pages, and check that those marked as reviewed have no errors left."
            )
        if strength:
            with progress.tracking("Learning from the held-out pages too") as report:
                adaptation.train(decided, _stage(syllables * kept, _LAST_RATE), deadline, report)
        else:
            adaptation.enter_wording(decided)

    version, pinned = f"learnt-{datetime.now(UTC):%Y%m%d-%H%M%S}", _pinned(store, profiles)
    confusions = commonest(adaptation.noise.confusions)
    result = LearningReport(
        version, sources, confusions, strength, raised, adaptation.new_syllables, scores, book.volumes, pinned
    )
    learnt = _adapted(adaptation, strength, base, raised)
    write_release(learnt.model, _manifest(learnt.manifest, result), Path(output), learnt.witnesses)
    return result


def _examine(
    book: Book, base: Release, settings: Settings, deadline: float, progress: Progress
) -> tuple[list[Example], Sources]:
    """The undecided pages that the model can read, with what witnesses confirm on them."""
    examples, reasons, edits, done = list[Example](), Counter[str](), 0, 0
    if settings.witnesses and not base.witnesses:
        progress.say(f"Release {base.manifest.version} cannot use witnesses, so the shipped release consults them.")
        base = load_release(SHIPPED)
    with progress.tracking("Reading the pages") as report:
        events = Corrector(base, device="cpu", witnesses=settings.witnesses).correct_pages(book.undecided)
        for done, (page, event) in enumerate(until(deadline, zip(book.undecided, events, strict=True)), 1):
            if reason := event.reason or event.held_back:
                reasons[reason] += 1
            else:
                examples += from_witnesses(page, event)
                edits += len(confirmed(event))
            report(done / len(book.undecided), "")
    for reason, count in reasons.most_common(_REASONS_SHOWN):
        progress.say(f"Left out {plural(count, 'page')}: {reason}")
    if others := sum(count for _, count in reasons.most_common()[_REASONS_SHOWN:]):
        progress.say(f"Left out {plural(others, 'page')} for other reasons, which `zhudag correct` gives.")
    verdicts = Counter(
        "retyped" if each.verdict == "accepted" and each.release is None else each.verdict
        for state in book.decided
        for each in state.decisions
    )
    pages = done - reasons.total() + len(book.decided)
    reviewed, accepted, rejected, retyped = (verdicts[v] for v in ("reviewed", "accepted", "rejected", "retyped"))
    return examples, Sources(pages, reviewed, accepted, rejected, retyped, edits)


def _adapted(adaptation: Adaptation, strength: float, base: Release, raised: Mapping[ProfileName, float]) -> Release:
    """The base's calibration stays, but its figures no longer hold."""
    manifest = with_thresholds(base.manifest, raised)
    profiles = {name: own.model_copy(update={"figures": None}) for name, own in manifest.profiles.items()}
    return Release(adaptation.blended(strength), manifest.model_copy(update={"profiles": profiles}), base.witnesses)


def _refuse_too_little(syllables: int, held_out: int) -> None:
    if syllables < _FEWEST:
        apart = f", apart from {plural(held_out, 'reviewed page')} held out for measuring" * bool(held_out)
        raise ZhudagError(
            f"That is too little to learn from: about {plural(syllables, 'syllable')}{apart}, and it takes {_FEWEST}."
            " Give more of the book's pages."
        )


def _held_out(book: Book) -> list[bytes]:
    """The keys of some reviewed pages. Keys are hashes, so their order is as good as a random one."""
    lengths = {state.key: len(state.page.text) for state in book.decided if state.review}
    return next(chunks(sorted(lengths)[::_HELD_OUT_EVERY], _MOST_HELD_OUT, lengths.__getitem__), [])


def _stage(syllables: float, rate: float) -> Stage:
    return Stage(syllables=round(syllables), batch=BATCH, learning_rate=_LEARNING_RATE * rate)


def _pinned(store: Store | None, profiles: Collection[ProfileName]) -> list[str]:
    if store is None:
        return []
    with store.reading() as connection:
        return [each.profile for each in list_releases(connection) if each.pinned and each.profile in profiles]


def _manifest(base: Manifest, report: LearningReport) -> Manifest:
    record = {"base": base.version, **asdict(report.sources), "strength": report.strength}
    record["confusions"] = list(map(str, report.confusions))
    if scores := report.held_out:
        record["held_out"] = {"pages": scores.pages, "base": scores.base.metrics, "learnt": scores.learnt.metrics}
    training = base.training | {"learning": [*base.training.get("learning", []), record]}
    return base.model_copy(update={"version": report.version, "training": training})
