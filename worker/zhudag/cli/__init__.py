"""The `zhudag` command. Commands import what is slow (torch, Kafka) when they run, so that --help is quick."""

import io
import logging
import os
import sys
from importlib.metadata import entry_points, version
from typing import Annotated

import typer

from zhudag.errors import ZhudagError
from zhudag.messages import log


class _Messages(logging.Handler):
    """Shows the library's messages on standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        from zhudag.cli.terminal import say

        say(record.getMessage(), {logging.WARNING: "yellow", logging.ERROR: "red"}.get(record.levelno, ""))


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"zhudag {version('zhudag')}")
        raise typer.Exit


def _zhudag(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Correct Tibetan OCR and etexts: pages in, reversible edits out.

    To see it work: zhudag demo
    """


def build_app() -> typer.Typer:
    """The built-in commands, then those of every Typer app in the `zhudag.commands` entry-point group."""
    from zhudag.cli.commands import bench, correct, demo, detect, export, index, review, store, stream

    app = typer.Typer(
        callback=_zhudag,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # plain help: laying it out with rich takes longer than the rest of start-up
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.command()(demo.demo)
    app.command()(correct.correct)
    app.command()(detect.detect)
    app.command()(index.index)
    app.command()(review.review)
    app.command()(export.export)
    app.command()(bench.bench)
    app.add_typer(stream.app)
    app.add_typer(store.app, name="store")
    for entry_point in entry_points(group="zhudag.commands"):
        try:
            app.add_typer(entry_point.load())
        except ImportError as error:
            print(f"zhudag: the commands of {entry_point.value} are unavailable: {error}", file=sys.stderr)
    return app


def main() -> None:
    """Run the command line. Typer itself ends quietly on Ctrl-C and on a closed pipe."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # results are Tibetan, whatever the locale
    log.handlers, log.propagate = [_Messages()], False
    log.setLevel(logging.INFO)
    try:
        build_app()(prog_name="zhudag")
    except (ZhudagError, OSError) as error:
        log.error(f"zhudag: {error}")
        try:
            sys.stdout.flush()
        except OSError:  # as on a full disk, of which Python would otherwise complain again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
