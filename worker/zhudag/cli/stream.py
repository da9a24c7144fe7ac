"""The commands that talk to Kafka."""

import sys
from contextlib import closing, nullcontext
from typing import Annotated

import typer

from zhudag.cli.connection import Brokers, Config, Prefix, UntilIdle, connect, stop_on_signal
from zhudag.cli.ingest import ingest
from zhudag.cli.options import ModelOption

app = typer.Typer()
topics = typer.Typer(no_args_is_help=True, help="Set up the Kafka topics.")
app.add_typer(topics, name="topics")
app.command()(ingest)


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
    for topic in create_topics(connect(config, brokers=brokers, topic_prefix=topic_prefix, **sizes)):
        print(f"{topic.name}: {'created' if topic.created else 'already there'}", flush=True)
        for difference in topic.differences:
            say(f"{topic.name}: {difference}. Change it with Kafka's kafka-configs.sh.", "yellow")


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
    cluster = connect(
        config, brokers=brokers, topic_prefix=topic_prefix, group=group, max_dead_letters=max_dead_letters, **engine
    )
    cluster.partitions(cluster.topics)  # a missing topic is reported before the wait for the model
    with progress("Loading the model"):
        corrector = open_corrector(cluster.settings)
    group, events, letters = cluster.settings.worker_group, 0, 0
    total = backlog(cluster, [cluster.topics.ocr, cluster.topics.documents], group) if until_idle else None
    with stop_on_signal() as stop, progress("Correcting", total) as advance:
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
    cluster = connect(config, brokers=brokers, topic_prefix=topic_prefix)
    with (
        stop_on_signal() as stop,
        nullcontext() if sys.stdout.isatty() else progress("Reading") as advance,
        closing(read_edits(cluster, group, until_idle=until_idle, stop=stop)) as events,
    ):
        for event in events:
            sys.stdout.buffer.write(as_json_line(event).encode())
            sys.stdout.buffer.flush()  # before the event counts as read
            if advance:
                advance(1)
