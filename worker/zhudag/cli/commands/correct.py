"""`zhudag correct`: files in; corrected text, edit events or a filled store out, with no broker."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from zhudag.cli.options import (
    ApplyOption,
    FurnitureOption,
    IdPrefixOption,
    Inputs,
    ModelOption,
    ProtectedOption,
    RewriterOption,
    RewriterUnsureOption,
    RewriterVolumesOption,
    SourceOption,
    VolumeOption,
    WitnessesOption,
    WylieOption,
)

OutOption = Annotated[
    str | None,
    typer.Option(
        "--out",
        "-o",
        metavar="OUT",
        help="A .txt, .jsonl, .parquet or .xml file; one of the input's kind, for a copy; or FOLDER/, to resume.",
    ),
]
FormatOption = Annotated[
    Literal["text", "jsonl", "parquet", "tei", "edits", "original"] | None,
    typer.Option("--format", case_sensitive=False, help="What to write, instead of the usual choice."),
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
    remove_furniture: FurnitureOption = False,
    model: ModelOption = None,
    form: FormatOption = None,
    store: FillOption = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a result that has been edited, or a file that is not text.")
    ] = False,
    protected: ProtectedOption = None,
    witnesses: WitnessesOption = None,
    rewriter: RewriterOption = None,
    rewriter_volumes: RewriterVolumesOption = None,
    rewriter_unsure: RewriterUnsureOption = None,
    wylie: WylieOption = False,
    volume: VolumeOption = None,
    id_prefix: IdPrefixOption = None,
) -> None:
    """Correct files, with no broker.

    Without -o or --store, a terminal shows the edits in context, and a pipe gets text, JSON Lines or TEI, as came in.
    """
    from zhudag.cli.terminal import review_command, say, standard_output, tracking
    from zhudag.messages import plural
    from zhudag.offline import correct_files
    from zhudag.offline.inputs import check_faults
    from zhudag.offline.summary import NAMED_PAGES
    from zhudag.settings import load_settings

    second = {"rewriter": rewriter, "rewriter_volumes": rewriter_volumes, "rewriter_unsure": rewriter_unsure}
    settings = load_settings(None, model=model, protected=protected, witnesses=witnesses, **second)
    path = None if not out or Path(out) in (Path("-"), Path("/dev/stdout")) else out
    only_store = store is not None and not out and not form
    summary = correct_files(
        inputs,
        path or (None if only_store else standard_output()),
        source=source,
        apply=tier,
        remove_furniture=remove_furniture,
        format=form,
        overwrite=overwrite,
        store=store,
        wylie=wylie,
        volume=volume,
        id_prefix=id_prefix,
        settings=settings,
        progress=tracking,
    )
    if path and summary.volumes is not None:
        written, finished = plural(summary.volumes["written"], "volume"), summary.volumes["finished"]
        say(f"{written} written to {Path(path)}, and {finished:,} finished before.")
        if stored := summary.volumes["stored"]:
            say(f"{plural(stored, 'volume')} went only into the store, as the results were there already.")
    for reason, pages in summary.reasons.items():
        if pages > NAMED_PAGES:
            say(f"{plural(pages, 'page')} in all were {reason}", "yellow")
    if summary.format == "edits":
        say(f"{summary} {'Applied: none.' if path else 'To save the corrected text, add -o OUT.'}")
    else:
        applied: str = "confident and suggested" if tier == "suggested" else tier
        if remove_furniture and tier != "suggested":
            applied = "furniture" if tier == "none" else "confident and furniture"
        say(f"{summary}" if only_store else f"{summary} Applied: {applied}.")
    if settings.rewriter:
        say(str(summary.rewriter), "yellow" if summary.rewriter.unanswered else "")
    if summary.store and (summary.statuses or not summary.faults):
        outcome = "The pages and their edits are in the store."
        if not summary.store_shows_all:
            outcome = "The store did not take every page (see above)."
        say(f"{outcome} Next: {review_command(summary.store)}")
    check_faults(summary.faults)
