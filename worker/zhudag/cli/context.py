"""What commands share as they run: settings, inputs, the connection to Kafka, and stopping on a signal."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from zhudag.errors import ZhudagError

if TYPE_CHECKING:
    from zhudag.ingest import InputPage
    from zhudag.offline.inputs import InputSet
    from zhudag.settings import Settings
    from zhudag.stream.cluster import Cluster
    from zhudag_events import Page

Brokers = Annotated[str | None, typer.Option(metavar="HOST:PORT,...", help="Kafka's address; 127.0.0.1:9092 if unset.")]
Prefix = Annotated[str | None, typer.Option(help="Put before each topic's name: 'test.' gives test.pages.ocr.")]
Config = Annotated[Path | None, typer.Option(help="A TOML file of settings. Flags and ZHUDAG_* variables win over it.")]
LogFormat = Annotated[Literal["text", "json"] | None, typer.Option(help="Of standard error; text if unset.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
UntilIdle = Annotated[bool, typer.Option("--until-idle", help="Exit once nothing is left to read, instead of waiting.")]


def connect(config: Path | None, **flags: object) -> "Cluster":
    """Load the settings (`flags` win, unless None), start logging to standard error, and connect."""
    from zhudag.stream.cluster import Cluster

    return Cluster(_start(config, flags))


@contextmanager
def service(config: Path | None, **flags: object) -> Iterator["Cluster"]:
    """`connect`, for a command that runs unattended: in a JSON log, whatever ends it is an entry too."""
    import traceback

    from zhudag.stream.cluster import Cluster
    from zhudag.stream.monitoring.log import log

    settings = _start(config, flags)
    try:
        yield Cluster(settings)
    except Exception as error:
        if settings.log_format != "json" or isinstance(error, typer.Exit):
            raise
        log.error("Stopped", error=str(error) if isinstance(error, ZhudagError) else traceback.format_exc())
        raise typer.Exit(1) from None


def _start(config: Path | None, flags: dict[str, object]) -> "Settings":
    from zhudag.cli.logs import start_logging
    from zhudag.settings import load_settings

    settings = load_settings(config, **flags)
    start_logging(settings.log_format == "json")
    return settings


@contextmanager
def input_pages(
    inputs: "InputSet", action: str, page_of: Callable[["InputPage"], "Page"] = lambda entry: entry.page
) -> Iterator[Iterator["Page"]]:
    """Yield the inputs' pages, with progress. If any input was bad, the command fails after the block has finished."""
    from zhudag.cli.terminal import progress
    from zhudag.offline.inputs import check_faults

    def pages() -> Iterator["Page"]:
        for each in inputs.read():
            yield page_of(each)
            advance(each.size)

    with progress(action, inputs.size()) as advance:
        yield pages()
    check_faults(inputs.faults)


@contextmanager
def stop_on_signal() -> Iterator[Event]:
    """The first SIGTERM or Ctrl-C sets the event; a second ends the process at once, which loses nothing either."""
    stop = Event()

    def request_stop(number: int, _: object) -> None:
        stop.set()
        signal.signal(number, signal.SIG_DFL)

    previous = {number: signal.signal(number, request_stop) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
