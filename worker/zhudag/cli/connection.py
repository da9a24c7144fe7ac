"""What the commands that talk to Kafka share: options, settings, the log, and stopping on a signal."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from zhudag.stream.cluster import Cluster

Brokers = Annotated[str | None, typer.Option(metavar="HOST:PORT,...", help="Kafka's address; 127.0.0.1:9092 if unset.")]
Prefix = Annotated[str | None, typer.Option(help="Put before each topic's name: 'test.' gives test.pages.ocr.")]
Config = Annotated[Path | None, typer.Option(help="A TOML file of settings. Flags and ZHUDAG_* variables win over it.")]
UntilIdle = Annotated[bool, typer.Option("--until-idle", help="Exit once nothing is left to read, instead of waiting.")]


def connect(config: Path | None, **flags: object) -> "Cluster":
    """Load the settings (`flags` win, unless None), start logging to standard error, and connect."""
    from zhudag.cli.terminal import say
    from zhudag.settings import load_settings
    from zhudag.stream.cluster import Cluster
    from zhudag.stream.log import LOGGER

    class AboveProgress(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(record.getMessage(), "yellow" if record.levelno > logging.INFO else "")

    logger = logging.getLogger(LOGGER)
    logger.handlers, logger.propagate = [AboveProgress()], False
    logger.setLevel(logging.INFO)
    return Cluster(load_settings(config, **flags))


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
