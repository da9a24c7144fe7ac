"""`zhudag correct`: files in, corrected text or edit events out, with no broker."""

import sys
from itertools import chain, tee
from pathlib import Path
from typing import Annotated, Literal

import typer

from zhudag.cli.options import ApplyOption, Inputs, ModelOption, SourceOption
from zhudag.errors import ZhudagError

Format = Literal["text", "jsonl", "edits"]

OutOption = Annotated[
    Path | None,
    typer.Option(
        "--out",
        "-o",
        metavar="OUT",
        readable=False,
        help="A .jsonl file for each page's edits and text, or another name for the text alone.",
    ),
]
FormatOption = Annotated[
    Format | None, typer.Option("--format", case_sensitive=False, help="What to write, instead of the usual choice.")
]


def correct(
    inputs: Inputs,
    out: OutOption = None,
    source: SourceOption = None,
    tier: ApplyOption = "confident",
    model: ModelOption = None,
    form: FormatOption = None,
) -> None:
    """Correct files, with no broker.

    Without -o, a terminal shows the edits in context, and a pipe gets text for text and JSON Lines for JSON Lines.
    """
    from zhudag.cli.display import describe_edits, results_console
    from zhudag.cli.inputs import Reading
    from zhudag.cli.loading import load_corrector
    from zhudag.cli.output import open_output
    from zhudag.cli.rendering import as_json_line, as_text, title_of
    from zhudag.cli.tally import Tally
    from zhudag.cli.terminal import progress, say
    from zhudag_events import apply

    out = None if out in (Path("-"), Path("/dev/stdout")) else out
    reading, tally, console = Reading(inputs, source, unique=False), Tally(), results_console()
    with open_output(out, reading) as write:
        entries = reading.entries()
        if not (first := next(entries, None)):  # no need to wait for the model
            raise ZhudagError("The input has no page to correct. Nothing was written.")
        form = form or _usual_format(out, first.is_record)
        entries, ahead = tee(chain([first], entries))  # the corrector reads a batch ahead
        events = load_corrector(model).correct_pages(entry.page for entry in ahead)
        with progress("Correcting", reading.size()) as advance:
            previous = None
            for entry, event in zip(entries, events, strict=True):
                text = entry.page.text
                if event.reason:
                    say(f"{title_of(entry)}: skipped: {event.reason}", "yellow")
                if form == "jsonl":
                    write(as_json_line(event, apply(text, event, tier)))
                elif form == "text":
                    write(as_text(entry, apply(text, event, tier), previous))
                elif event.edits:
                    shown = describe_edits(title_of(entry), text, event, 1 if entry.is_record else entry.line)
                    write(f"{shown.plain}\n") if out else console.print(shown)
                tally.add(event)
                advance(entry.size)
                previous = entry
    say(f"{tally} {_outcome(form, tier, out)}")
    reading.check()


def _usual_format(out: Path | None, from_records: bool) -> Format:
    if out:
        return "jsonl" if out.suffix.lower() in (".jsonl", ".ndjson") else "text"
    return "edits" if sys.stdout.isatty() else "jsonl" if from_records else "text"


def _outcome(form: Format, tier: str, out: Path | None) -> str:
    if form != "edits":
        return f"Applied: {'confident and suggested' if tier == 'suggested' else tier}."
    return "Applied: none." if out else "To save the corrected text, add -o OUT."
