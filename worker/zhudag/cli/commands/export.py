"""`zhudag export`: reviewed text out of the store."""

import os
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

import typer

from zhudag.cli.commands.store import Location, open_store
from zhudag.cli.context import Config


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
    form: Annotated[
        Literal["text", "tei", "jsonl", "pairs", "terms"] | None,
        typer.Option(
            "--format",
            case_sensitive=False,
            help="By OUT's ending if unset. pairs is for `zhudag train`, and terms for --protected.",
        ),
    ] = None,
    volume: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this volume; may be given several times.")
    ] = None,
    apply: Annotated[
        Literal["none", "accepted", "confident", "suggested"],
        typer.Option(case_sensitive=False, help="confident and suggested add edits that no one has decided."),
    ] = "accepted",
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that are there already.")] = False,
    location: Location = None,
    config: Config = None,
) -> None:
    """Write the store's texts with their accepted edits, as text, TEI, JSON Lines or training pairs."""
    from zhudag.cli.destination import Destination
    from zhudag.cli.terminal import plural, progress, say
    from zhudag.export.export import export_pages, export_terms, format_of

    out = Path(target) if target and target != "-" else None
    with open_store(location, config) as store, store.reading() as connection:
        if out and out.suffix and str(target).endswith(("/", os.sep)):  # a folder, though its name has a dot
            out.mkdir(parents=True, exist_ok=True)
        form = form or format_of(out)
        destination = Destination(Path(store.location), overwrite)
        if form == "terms":
            say(f"Exported {plural(export_terms(connection, out, destination), 'protected term')}.")
            return
        with progress("Exporting") if out else nullcontext(lambda _: None) as advance:
            tally = export_pages(connection, form, apply, volume or [], out, destination, advance)
    say(f"Exported {plural(tally.pages, 'page')}, with {plural(tally.applied, 'edit')} applied.")
    if tally.undecided and apply == "accepted" and form != "pairs":
        say(f"Left out {plural(tally.undecided, 'open edit')}. Decide them in `zhudag review`, or see --apply.")
    if tally.demo:
        say("Left out the demo's sample. --volume sample exports it.")
    if tally.outdated:
        say(f"Decisions on an earlier text do not apply to {plural(tally.outdated, 'page')} whose text was replaced.")
