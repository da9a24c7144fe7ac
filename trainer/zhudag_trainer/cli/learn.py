"""`zhudag learn`."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from zhudag.cli.commands.store import Location, Volumes, open_store
from zhudag.cli.options import ModelOption, SourceOption, WitnessesOption, WylieOption

if TYPE_CHECKING:
    from zhudag_trainer.learning import LearningReport


def learn(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="RELEASE", help="A new folder for the release.")],
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="INPUT", help="The book, as `zhudag correct` reads it.", readable=False),
    ] = None,
    location: Location = None,
    volume: Volumes = None,
    model: ModelOption = None,
    witnesses: WitnessesOption = None,
    source: SourceOption = None,
    wylie: WylieOption = False,
    minutes: Annotated[float, typer.Option(min=1, max=60, help="The most time that it may take.")] = 5,
) -> None:
    """Adapt a release to a book's pages, reviewed or not, and print the command that corrects them with it.

    A store is read if --store or --volume is given, or no INPUT is. Of its volumes, those with decisions count.
    """
    from zhudag.cli import terminal
    from zhudag.offline.inputs import InputSet, check_faults
    from zhudag.releases.manifest import read_manifest
    from zhudag.settings import load_settings

    settings = load_settings(model=model, witnesses=witnesses)
    files = InputSet(inputs or (), source, wylie=wylie, keyed=False)
    with open_store(location, None) if location or volume or not inputs else nullcontext() as store:
        from zhudag_trainer import learning

        pages = (entry.page for entry in files.read()) if inputs else None
        report = learning.learn(
            output, pages, store=store, volumes=volume or (), settings=settings, minutes=minutes, progress=terminal
        )
    for line in report.lines():
        terminal.say(line)
    if report.pinned:
        terminal.say("The store is pinned to a release. The last command moves the pin, for every volume.", "yellow")
    terminal.say(f"Wrote release {report.version} to {output}. To correct the pages again with it:")
    with_release = ["--model", str(output.absolute())]
    if witnesses and read_manifest(output).witnesses:
        with_release.append(f"--witnesses={witnesses}")
    if inputs:
        reading = ["--source", source] * bool(source) + ["--wylie"] * wylie
        _print("correct", *map(_as_argument, inputs), *reading, *with_release, "-o", _result_name(inputs))
    if store:
        if location and re.search("://[^/]*:[^/]*@|[?&]password=", location):
            location = store.location
            terminal.say("The store's password is not shown. Give --store as you gave it here.")
        _print_store_commands(report, location, with_release)
    check_faults(files.faults)


def _print(*arguments: str | None) -> None:
    print(shlex.join(["zhudag", *filter(None, arguments)]))


def _print_store_commands(report: "LearningReport", location: str | None, with_release: Sequence[str]) -> None:
    store = [f"--store={location}"] if location else []
    _print("store", "correct", *store, *(f"--volume={name}" for name in report.volumes), *with_release)
    for profile in report.pinned:
        _print("store", "use", report.version, "--profile", profile, *store)


def _as_argument(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") and str(path) != "-" else str(path)


def _result_name(inputs: Sequence[Path]) -> str:
    """One that is free, here: a folder for a folder or several files, else a file like the input."""
    ending = inputs[0].suffix.lower() if inputs[0].suffix.lower() in (".txt", ".jsonl") else ".txt"
    ending = "/" if len(inputs) > 1 or inputs[0].is_dir() else ending
    names: Iterator[str] = (f"corrected{f'-{number}' * (number > 1)}{ending}" for number in count(1))
    return next(name for name in names if not Path(name).exists())
