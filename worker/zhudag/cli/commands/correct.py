"""`zhudag correct`: files in; corrected text, edit events or a filled store out, with no broker."""

import os
import sys
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from zhudag.cli.options import (
    ApplyOption,
    Format,
    IdPrefixOption,
    Inputs,
    ModelOption,
    ProtectedOption,
    RewriterOption,
    RewriterUnsureOption,
    RewriterVolumesOption,
    SourceOption,
    WylieOption,
)
from zhudag.errors import ZhudagError

if TYPE_CHECKING:
    from zhudag.ingest import InputPage

OutOption = Annotated[
    str | None,
    typer.Option(
        "--out",
        "-o",
        metavar="OUT",
        help="A .txt, .jsonl, .parquet or .xml (TEI) file; or FOLDER/ for a file a volume, which can be resumed.",
    ),
]
FormatOption = Annotated[
    Format | None, typer.Option("--format", case_sensitive=False, help="What to write, instead of the usual choice.")
]
FillOption = Annotated[
    str | None,
    typer.Option(
        "--store", metavar="STORE", help="Put pages and edits into this SQLite file or PostgreSQL URL, to review."
    ),
]


def correct(
    inputs: Inputs,
    out: OutOption = None,
    source: SourceOption = None,
    tier: ApplyOption = "confident",
    model: ModelOption = None,
    form: FormatOption = None,
    store: FillOption = None,
    protected: ProtectedOption = None,
    rewriter: RewriterOption = None,
    rewriter_volumes: RewriterVolumesOption = None,
    rewriter_unsure: RewriterUnsureOption = None,
    wylie: WylieOption = False,
    id_prefix: IdPrefixOption = None,
) -> None:
    """Correct files, with no broker.

    Without -o or --store, a terminal shows the edits in context, and a pipe gets text, JSON Lines or TEI, as came in.
    """
    from collections import deque
    from contextlib import nullcontext

    from zhudag.cli.output import open_output
    from zhudag.cli.rendering import review_command
    from zhudag.cli.terminal import plural, say
    from zhudag.offline.inputs import Reading
    from zhudag.offline.resume import Backlog, check_folder
    from zhudag.offline.run import Correcting
    from zhudag.writers.dispatch import write_results

    reading = Reading(inputs, source, wylie=wylie, id_prefix=id_prefix, keyed=store is not None)
    second = {"rewriter": rewriter, "rewriter_volumes": rewriter_volumes, "rewriter_unsure": rewriter_unsure}
    only_store = store is not None and not out and not form
    path = None if not out or Path(out) in (Path("-"), Path("/dev/stdout")) else Path(out)
    if path and store and path.resolve() == Path(store).resolve():
        raise ZhudagError(f"{path} is the store itself. Name another file for -o.")
    if out and path and (out.endswith(("/", os.sep)) or path.is_dir()):
        check_folder(path, inputs)
        form = form or "parquet"
        with Correcting(model, protected, store, reading.size(), second) as run:
            (backlog := Backlog(path, form, tier, reading, run)).work()
        say(f"{plural(backlog.written, 'volume')} written to {path}, and {backlog.finished_before:,} finished before.")
    else:
        with nullcontext() if only_store else open_output(path, reading) as stream:
            entries = reading.entries()
            if not (first := next(entries, None)):  # no need to wait for the model
                raise ZhudagError("The input has no page to correct. Nothing was written.")
            form = form or _usual_format(path, first)
            with Correcting(model, protected, store, reading.size(), second) as run:
                results = run.results(chain([first], entries))
                write_results(stream, form, results, tier) if stream else deque(results, 0)
    say(f"{run.tally}" if only_store else f"{run.tally} {_outcome(form, tier, path)}")
    if run.hearings:
        say(str(run.hearings), "yellow" if run.hearings.unanswered else "")
    if run.store:
        say(f"The pages and their edits are in the store. Next: {review_command(run.store.location)}")
    reading.check()


def _usual_format(out: Path | None, first: "InputPage") -> Format:
    from zhudag.writers.dispatch import BY_SUFFIX

    if out:
        return BY_SUFFIX.get(out.suffix.lower(), "text")
    return "edits" if sys.stdout.isatty() else "tei" if first.markup else "jsonl" if first.is_record else "text"


def _outcome(form: Format, tier: str, out: Path | None) -> str:
    if form != "edits":
        return f"Applied: {'confident and suggested' if tier == 'suggested' else tier}."
    return "Applied: none." if out else "To save the corrected text, add -o OUT."
