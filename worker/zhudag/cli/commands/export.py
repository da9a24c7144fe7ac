"""`zhudag export`: reviewed text out of the store."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from zhudag.cli.commands.store import Location, Volumes, open_store
from zhudag.cli.context import Config
from zhudag.cli.options import FurnitureOption
from zhudag.messages import no_progress, plural


def export(
    target: Annotated[
        str | None,
        typer.Option(
            "-o",
            "--out",
            metavar="OUT",
            help="A .txt, .xml or .jsonl file, or a folder for a file a volume; standard output if unset.",
        ),
    ] = None,
    into: Annotated[
        Path | None,
        typer.Option(
            metavar="ORIGINAL",
            readable=False,
            help="Write the edits into a copy of this text, TEI, Word, PAGE-XML or hOCR file, or of a folder of them.",
        ),
    ] = None,
    form: Annotated[
        Literal["text", "tei", "jsonl", "pairs", "terms", "archive"] | None,
        typer.Option(
            "--format",
            case_sensitive=False,
            help="By OUT's ending if unset. pairs is for `zhudag train`, terms for --protected, archive for BDRC.",
        ),
    ] = None,
    volume: Volumes = None,
    volume_id: Annotated[
        list[str] | None, typer.Option(metavar="VE...", help="For an archive: each volume's id in BDRC's catalogue.")
    ] = None,
    apply: Annotated[
        Literal["none", "accepted", "confident", "suggested"],
        typer.Option(case_sensitive=False, help="confident and suggested add edits that no one has decided."),
    ] = "accepted",
    remove_furniture: FurnitureOption = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that are there already.")] = False,
    location: Location = None,
    config: Config = None,
) -> None:
    """Write the store's texts with their accepted edits, as new files or into copies of the originals."""
    from zhudag.cli.terminal import say, standard_output, tracking
    from zhudag.export import export_store
    from zhudag.settings import load_settings

    with open_store(location, config) as store:
        out = target if target and target != "-" else standard_output()
        summary = export_store(
            store,
            out,
            into=into,
            format=form,
            apply=apply,
            volumes=volume or (),
            remove_furniture=remove_furniture,
            volume_ids=volume_id or (),
            overwrite=overwrite,
            settings=load_settings(config),
            progress=tracking if isinstance(out, str) else no_progress,
        )
    if form == "terms":
        say(f"Exported {plural(summary.terms, 'protected term')}.")
        return
    say(f"Exported {plural(summary.pages, 'page')}, with {plural(summary.applied, 'edit')} applied.")
    if summary.undecided and apply == "accepted" and form != "pairs":
        say(f"Left out {plural(summary.undecided, 'open edit')}. Decide them in `zhudag review`, or see --apply.")
    if summary.misplaced:
        say(f"Left out {plural(summary.misplaced, 'edit')} that the original has no place for (see above).", "yellow")
    if summary.marked_up and not into and (form in ("tei", "archive") or str(target).lower().endswith(".xml")):
        say("This was made from the text alone. To keep a TEI or Word file's own markup, give --into ORIGINAL.")
    if summary.demo:
        say("Left out the demo's sample. --volume sample exports it.")
    if summary.outdated:
        say(f"Decisions on an earlier text do not apply to {plural(summary.outdated, 'page')} whose text was replaced.")
