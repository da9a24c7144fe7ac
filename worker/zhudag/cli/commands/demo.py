"""`zhudag demo`: the whole flow on the embedded broker."""

from pathlib import Path
from typing import Annotated

import typer

from zhudag.cli.options import ModelOption, SourceOption, WylieOption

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
    from itertools import chain

    from zhudag import samples
    from zhudag.cli.display import describe_edits, results_console
    from zhudag.cli.loading import load_corrector
    from zhudag.cli.rendering import review_command
    from zhudag.cli.tally import Tally
    from zhudag.cli.terminal import progress, say
    from zhudag.errors import ZhudagError
    from zhudag.offline.inputs import Reading
    from zhudag.settings import load_settings
    from zhudag.store import Store
    from zhudag.stream.embedded import run_demo

    reading, tally, console = Reading(files or [samples.PAGES], source, wylie=wylie), Tally(), results_console()
    pages = (entry.page for entry in reading.entries())
    if not (first := next(pages, None)):
        raise ZhudagError("The input has no page to correct.")
    if not files:
        console.print("The sample: traditional prayers, typeset and then read by Tesseract.")
    console.print("pages → embedded Kafka broker → worker (rules, model) → edit events → store\n", style="dim")
    corrector = load_corrector(model)
    results = []
    usual = load_settings().store
    is_shared = bool(usual and "://" in usual and not usual.startswith("sqlite:"))  # so no place for a demo's pages
    with Store(store or (None if is_shared else usual)) as kept, progress("Correcting") as advance:
        for page, event in run_demo(chain([first], pages), corrector):
            console.print(describe_edits(page.id, page.text, event))
            kept.add([page], [event])
            tally.add(event)
            advance(1)
            if not files:
                results.append((page, event))
    console.print(f"\n{tally}")
    if not files:
        errors = samples.count_errors(results)
        console.print(
            f"Wrong characters, against the typeset text: {errors['none']} as read,"
            f" {errors['confident']} after the confident edits, {errors['suggested']} with the suggested ones too."
        )
    say(f"The pages and their edits are in {kept.location}.")
    say(f"To review them: {review_command(kept.location) if store or is_shared else 'zhudag review'}")
    if not files:
        say("For your own files: zhudag correct FILE --source ocr -o corrected.txt", "dim")
    reading.check()
