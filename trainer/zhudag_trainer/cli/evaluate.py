"""`zhudag evaluate`: how well a release does on pairs of noisy and proofread pages."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from zhudag.cli.options import (
    ModelOption,
    RewriterOption,
    RewriterUnsureOption,
    RewriterVolumesOption,
    SourceOption,
    WitnessesOption,
)

app = typer.Typer()

PairsArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="PAIRS",
        help="Test sets: JSON Lines, CSV or Parquet files of pairs, or folders of transcribed and reviewed pages.",
        show_default=False,
    ),
]
OutOption = Annotated[
    Path | None,
    typer.Option("--out", "-o", metavar="FOLDER", help="Where to write, instead of a new folder named evaluation."),
]
SeedOption = Annotated[int, typer.Option("--seed", min=0, metavar="N", help="For the intervals and the sample.")]


@app.command()
def evaluate(
    paths: PairsArgument,
    model: ModelOption = None,
    source: SourceOption = None,
    out: OutOption = None,
    seed: SeedOption = 0,
    witnesses: WitnessesOption = None,
    rewriter: RewriterOption = None,
    rewriter_volumes: RewriterVolumesOption = None,
    rewriter_unsure: RewriterUnsureOption = None,
) -> None:
    """Measure a release on pairs of noisy and proofread pages.

    Prints a table, and writes report.html, results.json and a sample to check by eye, spot-check.csv.
    """
    from zhudag.cli.terminal import progress, say
    from zhudag.rewriter.opinion import RewriterStats
    from zhudag.settings import load_settings
    from zhudag_trainer.evaluation import report, results
    from zhudag_trainer.evaluation.page_counts import CorrectedPair
    from zhudag_trainer.evaluation.running import cases, load_system
    from zhudag_trainer.pairs import load_pairs

    out = report.choose_folder(out)
    test_sets = {name: load_pairs(path, source) for name, path in _named(paths).items()}
    notes = [f"{name}: {imported.summary()}." for name, imported in test_sets.items() if imported.dropped]
    pairs = [pair for imported in test_sets.values() for pair in imported.pairs]
    flags = {"rewriter": rewriter, "rewriter_volumes": rewriter_volumes, "rewriter_unsure": rewriter_unsure}
    stats = RewriterStats()
    system = load_system(load_settings(None, model=model, witnesses=witnesses, **flags), stats.add)
    notes += [
        f"The release was trained on {name}, so its figures there are too good. Measure on other pages."
        for name, imported in test_sets.items()
        if imported.sha256 in system.trained_on
    ]

    def every_case() -> Iterator[CorrectedPair]:
        for name, imported in test_sets.items():
            for case in cases(system.corrector, name, imported.pairs):
                yield case
                advance(1)

    with progress("Evaluating", len(pairs)) as advance:
        found = results.evaluate(every_case(), system.unseen, seed)
    if system.witnesses:
        found.models.append(f"witnesses {system.witnesses[:8]}")
    found.warnings[:0] = [*notes, str(stats)] if stats.asked else notes
    report.write_results(found, out)
    print(report.summary(found), flush=True)
    for warning in found.warnings:
        say(warning, "yellow")
    say(f"Wrote {out / report.REPORT}, with {report.RESULTS} and {report.SPOT_CHECK} beside it.")


def _named(paths: Sequence[Path]) -> dict[str, Path]:
    """A test set is called by its file's name, or by its path where two share a name. Each file counts once."""
    unique = {path.resolve(): path for path in paths}.values()
    short = [path.absolute().name.partition(".")[0] for path in unique]
    names = (name if name and short.count(name) == 1 else str(path) for name, path in zip(short, unique, strict=True))
    return {name.encode(errors="replace").decode(): path for name, path in zip(names, unique, strict=True)}
