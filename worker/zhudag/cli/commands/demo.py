"""`zhudag demo`: the whole flow on the embedded broker."""

import tempfile
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from zhudag.cli.options import ModelOption, SourceOption, WylieOption
from zhudag.errors import ZhudagError

if TYPE_CHECKING:
    from rich.console import Console

    from zhudag.releases.manifest import Release
    from zhudag_events import EditEvent, Page

    Results = list[tuple[Page, EditEvent]]

Files = Annotated[
    list[Path] | None,
    typer.Argument(metavar="FILE", readable=False, help="Your own files or folders, instead of the sample."),
]
KeepOption = Annotated[
    str | None,
    typer.Option("--store", metavar="STORE", help="The store to end in; else the file that `zhudag review` opens."),
]


def demo(
    files: Files = None,
    source: SourceOption = None,
    wylie: WylieOption = False,
    model: ModelOption = None,
    store: KeepOption = None,
) -> None:
    """Show the whole flow on an embedded Kafka broker, with no set-up, and leave the result in a store to review."""
    from zhudag import samples
    from zhudag.cli.terminal import progress, results_console, review_command, say
    from zhudag.corrector import loading
    from zhudag.offline import RunSummary
    from zhudag.offline.inputs import InputSet, check_faults
    from zhudag.settings import load_settings
    from zhudag.store import Store, VolumeReport
    from zhudag.stream.embedded import run_demo
    from zhudag.writers.edits import describe_edits

    reading, summary, console = InputSet(files or [samples.PAGES], source, wylie=wylie), RunSummary(), results_console()
    pages = (entry.page for entry in reading.read())
    if not (first := next(pages, None)):
        raise ZhudagError("The input has no page to correct.")
    if not files:
        console.print("The sample: traditional prayers, typeset and then read by Tesseract.")
    console.print("pages → embedded Kafka broker → worker (rules, model) → edit events → store\n", style="dim")
    settings = load_settings(model=model)
    corrector = loading.load_releases(settings)
    results, volumes = [], VolumeReport()
    usual = settings.store
    is_shared = bool(usual and "://" in usual and not usual.startswith("sqlite:"))  # so no place for a demo's pages
    with Store(store or (None if is_shared else usual)) as kept, progress("Correcting") as advance:
        for page, event in run_demo(chain([first], pages), corrector):
            console.print(describe_edits(page.id, page.text, event))
            kept.add([page], [event], report=volumes)
            summary.add(event)
            advance(1)
            if not files:
                results.append((page, event))
    console.print(f"\n{summary}")
    if not files:
        console.print(f"Wrong characters, against the typeset text: {_errors(results)}")
        if corrector.release_for("ocr").witnesses and not corrector.witnesses:
            _show_witnesses(corrector.release_for("ocr"), results, console)
    for message in volumes.messages():
        say(message)
    say(f"The pages and their edits are in {kept.location}.")
    say(f"To review them: {review_command(kept.location) if store or is_shared else 'zhudag review'}")
    if not files:
        say("For your own files: zhudag correct FILE --source ocr -o corrected.txt", "dim")
    check_faults(reading.faults)


def _errors(results: "Results") -> str:
    from zhudag import samples

    errors = samples.count_errors(results)
    return (
        f"{errors['none']} as read, {errors['confident']} after the confident edits,"
        f" {errors['suggested']} with the suggested ones too."
    )


def _show_witnesses(release: "Release", before: "Results", console: "Console") -> None:
    """Correct the sample again, and show the edits that are new or have become confident."""
    from zhudag import Corrector, samples
    from zhudag.ingest import read_pages
    from zhudag.witnesses import build_index
    from zhudag.writers.edits import describe_edits

    console.print("\nWitnesses: what changes with an index of two other prints of the prayers, also read by Tesseract.")
    console.print("zhudag index OTHER-PRINTS -o INDEX; zhudag correct FILE --witnesses INDEX\n", style="dim")
    pages = [page for page, _ in before]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        index = build_index(read_pages([samples.WITNESSES]), Path(folder, "index"))
        events = list(Corrector(release, device="cpu", witnesses=index).correct_pages(pages))
    for (page, old), event in zip(before, events, strict=True):
        known = {(edit.start, edit.replacement, edit.tier) for edit in old.edits}
        if new := tuple(edit for edit in event.edits if (edit.start, edit.replacement, edit.tier) not in known):
            console.print(describe_edits(page.id, page.text, event.model_copy(update={"edits": new})))
    console.print(f"\nWrong characters, with witnesses: {_errors(list(zip(pages, events, strict=True)))}")
