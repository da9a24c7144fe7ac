"""The commands that talk to Kafka: `topics create`, `ingest`, `worker` and `edits`."""

import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated

import typer

from zhudag.cli.options import Inputs, ModelOption, SourceOption

if TYPE_CHECKING:
    from zhudag.stream.cluster import Cluster

app = typer.Typer()
topics = typer.Typer(no_args_is_help=True, help="Set up the Kafka topics.")
app.add_typer(topics, name="topics")

Brokers = Annotated[str | None, typer.Option(metavar="HOST:PORT,...", help="Kafka's address; 127.0.0.1:9092 if unset.")]
Prefix = Annotated[str | None, typer.Option(help="Put before each topic's name: 'test.' gives test.pages.ocr.")]
Config = Annotated[Path | None, typer.Option(help="A TOML file of settings. Flags and ZHUDAG_* variables win over it.")]
UntilIdle = Annotated[bool, typer.Option("--until-idle", help="Exit once nothing is left to read, instead of waiting.")]


@topics.command()
def create(
    partitions: Annotated[int | None, typer.Option(help="For each topic; 6 if unset.")] = None,
    replication_factor: Annotated[int | None, typer.Option(help="The broker's default if unset.")] = None,
    brokers: Brokers = None,
    topic_prefix: Prefix = None,
    config: Config = None,
) -> None:
    """Create the page, edit and dead-letter topics. Existing ones are checked and left as they are."""
    from zhudag.cli.terminal import say
    from zhudag.stream.topics import create_topics

    sizes = {"partitions": partitions, "replication_factor": replication_factor}
    for topic in create_topics(_connect(config, brokers=brokers, topic_prefix=topic_prefix, **sizes)):
        print(f"{topic.name}: {'created' if topic.created else 'already there'}", flush=True)
        for difference in topic.differences:
            say(f"{topic.name}: {difference}. Change it with Kafka's kafka-configs.sh.", "yellow")


@app.command()
def ingest(
    inputs: Inputs,
    source: SourceOption = None,
    brokers: Brokers = None,
    topic_prefix: Prefix = None,
    config: Config = None,
) -> None:
    """Publish the pages of files to Kafka, for a worker to correct."""
    from zhudag.cli.inputs import input_pages
    from zhudag.cli.terminal import plural, say
    from zhudag.stream.publishing import Publisher

    publisher = Publisher(_connect(config, brokers=brokers, topic_prefix=topic_prefix))
    with input_pages(inputs, source, "Publishing") as pages:
        say(f"Published {plural(publisher.publish(pages), 'page')}.")


@app.command()
def worker(
    until_idle: UntilIdle = False,
    model: ModelOption = None,
    ocr_model: Annotated[str | None, typer.Option(help="A release for OCR pages only.")] = None,
    typed_model: Annotated[str | None, typer.Option(help="A release for PDF, EPUB and typed pages only.")] = None,
    device: Annotated[str | None, typer.Option(help="cpu, cuda, cuda:1...; CUDA when present if unset.")] = None,
    group: Annotated[str | None, typer.Option(help="Workers of one consumer group share the pages.")] = None,
    max_dead_letters: Annotated[
        int | None, typer.Option(help="Stop if more of the last 1,000 records are dead letters; 200 if unset.")
    ] = None,
    brokers: Brokers = None,
    topic_prefix: Prefix = None,
    config: Config = None,
) -> None:
    """Correct the pages on Kafka, and publish an edit event for each. Ctrl-C or SIGTERM finishes the batch first."""
    from zhudag.cli.terminal import plural, progress, say
    from zhudag.stream.intake import backlog
    from zhudag.stream.log import log
    from zhudag.stream.routing import open_corrector
    from zhudag.stream.worker import run_worker

    engine = {"model": model, "ocr_model": ocr_model, "typed_model": typed_model, "device": device}
    cluster = _connect(
        config, brokers=brokers, topic_prefix=topic_prefix, group=group, max_dead_letters=max_dead_letters, **engine
    )
    cluster.partitions(cluster.topics)  # a missing topic is reported before the wait for the model
    with progress("Loading the model"):
        corrector = open_corrector(cluster.settings)
    group, events, letters = cluster.settings.worker_group, 0, 0
    total = backlog(cluster, [cluster.topics.ocr, cluster.topics.documents], group) if until_idle else None
    with _stop_on_signal() as stop, progress("Correcting", total) as advance:
        log.info("Worker ready", brokers=cluster.settings.brokers, group=group)
        for commit in run_worker(cluster, corrector, group, until_idle=until_idle, stop=stop):
            events, letters = events + commit.events, letters + len(commit.dead_letters)
            for _ in range(commit.events + len(commit.dead_letters)):
                advance(1)
    say(f"Published {plural(events, 'edit event')} and {plural(letters, 'dead letter')}.")


@app.command()
def edits(
    until_idle: UntilIdle = False,
    group: Annotated[
        str | None, typer.Option(help="Remember the position under this name, and print only what is new since.")
    ] = None,
    brokers: Brokers = None,
    topic_prefix: Prefix = None,
    config: Config = None,
) -> None:
    """Print the edit events as JSON Lines, from the first, and wait for more."""
    from zhudag.cli.rendering import as_json_line
    from zhudag.cli.terminal import progress
    from zhudag.stream.edits import read_edits

    # `group` does not go through the settings: the one there is the workers'.
    cluster = _connect(config, brokers=brokers, topic_prefix=topic_prefix)
    with (
        _stop_on_signal() as stop,
        nullcontext() if sys.stdout.isatty() else progress("Reading") as advance,
        closing(read_edits(cluster, group, until_idle=until_idle, stop=stop)) as events,
    ):
        for event in events:
            sys.stdout.buffer.write(as_json_line(event).encode())
            sys.stdout.buffer.flush()  # before the event counts as read
            if advance:
                advance(1)


def _connect(config: Path | None, **flags: object) -> "Cluster":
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
def _stop_on_signal() -> Iterator[Event]:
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
