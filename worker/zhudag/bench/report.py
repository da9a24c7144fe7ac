"""The benchmark's results as a table, one column for each workload."""

from collections.abc import Callable

from rich import box
from rich.table import Column, Table
from rich.text import Text

from zhudag.bench.run import Results, Timing

CORPUS = 30e9  # characters, as BDRC holds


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
