"""One run of the benchmark, and its results as a table with a column for each workload."""

from collections.abc import Callable, Sequence

import torch
from pydantic import BaseModel
from rapidfuzz.distance import Levenshtein
from rich import box
from rich.table import Column, Table
from rich.text import Text

from zhudag.bench import measure
from zhudag.bench.workloads import Workload
from zhudag.corrector import Corrector
from zhudag.corrector.devices import BATCH_CHARACTERS, batch_cost
from zhudag.releases.manifest import Release
from zhudag.sequences import chunks
from zhudag.settings import Settings
from zhudag.text.view import segment
from zhudag_events import ApplyTier, apply

_COMPARED = 300_000  # characters of each workload, which the CPU also corrects

CORPUS = 30e9  # characters, as BDRC holds


class Timing(BaseModel):
    """Of one workload. Rates are in characters a second, text in to edit events out."""

    name: str
    pages: int
    characters: int
    library: float
    detect_only: float
    latency_seconds: float
    host_a_core: float
    shares: dict[str, float]  # of the time on one core
    batch: measure.OperationCounts  # of one batch
    command: float | None = None  # without its start
    worker: float | None = None
    differs_from_cpu: float | None = None  # syllables, as a percentage of those that the CPU changes in fp32


class Results(BaseModel):
    release: str
    device: str
    processes: int
    baseline: float
    start_seconds: float  # of `zhudag correct`
    peak_bytes: int  # of the library's processes together
    timings: list[Timing]


def run(
    corrector: Corrector,
    release: Release,
    settings: Settings,
    workloads: Sequence[Workload],
    *,
    kafka: bool,
    report: Callable[[float, str], None],
) -> Results:
    """`corrector` runs `release`."""
    device, timings = corrector.device, []
    alone = Corrector(release, device=str(device), bf16=settings.bf16, witnesses=corrector.witnesses)
    with measure.watching_memory() as sizes:
        for number, workload in enumerate(workloads):
            report(number / len(workloads) / 2, f"the library on {workload.name}")
            timings.append(_in_process(corrector, alone, release, workload))
    reference = Corrector(settings.model, device="cpu", bf16=False, witnesses=corrector.witnesses)
    start = min(measure.command_seconds(settings, Workload.of("", workloads[0].pages, 1).pages) for _ in range(2))
    for number, (workload, timing) in enumerate(zip(workloads, timings, strict=True)):
        report((1 + number / len(workloads)) / 2, f"the commands on {workload.name}")
        seconds = measure.command_seconds(settings, workload.pages) - start
        timing.command = workload.characters / seconds if seconds > start / 10 else None
        timing.worker = measure.worker_rate(settings, corrector, workload) if kafka else None
        if reference.identity != corrector.identity:
            timing.differs_from_cpu = difference(corrector, reference, workload)
    report(1, "the published TiSpell")
    return Results(
        release=corrector.version,
        device=torch.cuda.get_device_name(device) if device.type == "cuda" else "the CPU",
        processes=corrector.processes,
        baseline=measure.baseline_rate(device),
        start_seconds=start,
        peak_bytes=max(sizes),
        timings=timings,
    )


def _in_process(corrector: Corrector, alone: Corrector, release: Release, workload: Workload) -> Timing:
    library = measure.library_rate(corrector.correct_pages, workload)
    share = Workload.of("", workload.pages, workload.characters // corrector.processes)
    phases = measure.phases(alone, release.model, share)
    batch = next(chunks(workload.pages, BATCH_CHARACTERS[alone.device.type], batch_cost))
    return Timing(
        name=workload.name,
        pages=len(workload.pages),
        characters=workload.characters,
        library=library,
        detect_only=measure.library_rate(corrector.estimate_pages, workload),
        latency_seconds=measure.latency(corrector, workload.pages),
        host_a_core=share.characters / phases["host"],
        shares={name: seconds / sum(phases.values()) for name, seconds in phases.items()},
        batch=measure.count_operations(lambda: list(alone.correct_pages(batch))),
    )


def difference(corrector: Corrector, reference: Corrector, workload: Workload) -> float:
    """The syllables on which two correctors differ, for each 100 that `reference` changes; the worse of the tiers."""
    pages = Workload.of("", workload.pages, min(_COMPARED, workload.characters)).pages
    results = list(zip(pages, corrector.correct_pages(pages), reference.correct_pages(pages), strict=True))

    def percentage(tier: ApplyTier) -> float:
        differing = changed = 0
        for page, *events in results:
            texts = [page.text, *(apply(page.text, event, tier) for event in events)]
            given, ours, theirs = (segment([text]).tokens for text in texts)
            differing += Levenshtein.distance(ours, theirs)
            changed += Levenshtein.distance(given, theirs)
        return 100 * differing / max(changed, 1)

    return max(percentage("confident"), percentage("suggested"))


def hours(timing: Timing) -> float:
    return CORPUS / timing.library / 3600


def table(results: Results, price: float | None) -> Table:
    """`price` is of an hour of this machine."""
    columns = (Column(Text(timing.name), justify="right", overflow="fold") for timing in results.timings)
    shown = Table(Column(no_wrap=True), *columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)

    def row(label: str, figure: Callable[[Timing], float | None], form: str = ",.0f") -> None:
        figures = [figure(timing) for timing in results.timings]
        if any(each is not None for each in figures):
            shown.add_row(label, *("" if each is None else format(each, form) for each in figures))

    row("characters a second", lambda timing: timing.library)
    row("  times the baseline", lambda timing: timing.library / results.baseline)
    row("  zhudag correct", lambda timing: timing.command)
    row("  worker through Kafka", lambda timing: timing.worker)
    row("  detect only", lambda timing: timing.detect_only)
    row("  host's work, a core", lambda timing: timing.host_a_core)
    row("pages a second", lambda timing: timing.library * timing.pages / timing.characters, ",.1f")
    row("a page alone, ms", lambda timing: timing.latency_seconds * 1000)
    shown.add_section()
    for phase in results.timings[0].shares:
        row(f"time in {phase}", lambda timing, phase=phase: timing.shares[phase], ".0%")  # type: ignore[misc]
    row("operations a batch", lambda timing: timing.batch.operations)
    row("  waits for the device", lambda timing: timing.batch.waits)
    shown.add_section()
    row("hours for the corpus", hours, ",.1f")
    row("cost of that", lambda timing: None if price is None else hours(timing) * price, ",.2f")
    row("differs from CPU fp32, %", lambda timing: timing.differs_from_cpu, ".2f")
    return shown


def summary(results: Results) -> str:
    return (
        f"Release {results.release} on {results.device}; processes: {results.processes}."
        f" The baseline, the published TiSpell's encoder, does {results.baseline:,.0f} characters a second here.\n"
        f"Peak memory: {results.peak_bytes / 1e9:.2f} GB. `zhudag correct` also takes {results.start_seconds:.1f} s"
        f" to start. The corpus is {CORPUS / 1e9:.0f} billion characters."
    )
