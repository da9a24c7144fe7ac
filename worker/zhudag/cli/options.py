"""Arguments and options that several commands take. Like every command's module, this must be quick to import."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Inputs = Annotated[
    list[Path],
    typer.Argument(
        metavar="INPUT",
        help="Text, JSON Lines, CSV, Parquet, PDF, EPUB, TEI or OCR files; folders of them; or - for standard input.",
        readable=False,  # the readers report a bad file and go on to the next
        show_default=False,
    ),
]

# The choices are spelled out because importing zhudag_events would slow --help. A test holds them equal.
SourceOption = Annotated[
    Literal["ocr", "pdf", "epub", "typed"] | None,
    typer.Option(
        "--source",
        case_sensitive=False,
        help="Where the text came from. Overrides what the file or its format says; plain text is typed.",
        show_default=False,
    ),
]

WylieOption = Annotated[bool, typer.Option("--wylie", help="Convert the input to Unicode from Wylie or ACIP.")]

VolumeOption = Annotated[
    str | None,
    typer.Option(
        "--volume",
        metavar="NAME",
        help="The inputs are the whole of this volume. In a store they replace its text, and its decisions carry over.",
    ),
]

IdPrefixOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Begin page ids with NAME and the file's path in the input, instead of a hash."),
]

ApplyOption = Annotated[
    Literal["none", "confident", "suggested"],
    typer.Option("--apply", case_sensitive=False, help="Which edits to apply; suggested includes confident."),
]

FurnitureOption = Annotated[
    bool,
    typer.Option("--remove-furniture", help="Also apply the suggestions that remove running heads and page numbers."),
]

ModelOption = Annotated[
    str | None,
    typer.Option("--model", metavar="M", help="A version, a folder or a Hugging Face id; else the current release."),
]

ProtectedOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", readable=False, help="Terms never to edit, one a line, as `zhudag export` writes them."
    ),
]

WitnessesOption = Annotated[
    Path | None,
    typer.Option(
        metavar="INDEX", readable=False, help="Other editions and OCR readings as evidence, from `zhudag index`."
    ),
]

RewriterOption = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL|URL",
        help="Add suggestions from a text-to-text model (a folder or a Hugging Face id) or an OpenAI-compatible API.",
    ),
]
RewriterVolumesOption = Annotated[
    str | None, typer.Option(metavar="VOLUME,...", help="Ask the rewriter about these volumes only.")
]
RewriterUnsureOption = Annotated[
    bool | None,
    typer.Option("--rewriter-unsure", help="Ask the rewriter only about passages where the release is unsure."),
]
