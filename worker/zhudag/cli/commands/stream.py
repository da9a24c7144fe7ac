"""The commands that talk to Kafka, gathered; and the two smallest, `topics create` and `edits`."""

import sys
from contextlib import closing, nullcontext
from typing import Annotated

import typer

from zhudag.cli.commands import dead_letters, replay, status, worker
from zhudag.cli.commands.ingest import ingest
from zhudag.cli.context import Brokers, Config, Prefix, UntilIdle, connect, stop_on_signal

app = typer.Typer()
topics = typer.Typer(no_args_is_help=True, help="Set up the Kafka topics.")
app.add_typer(topics, name="topics")
app.add_typer(dead_letters.app, name="dead-letters")
for command in (ingest, worker.worker, replay.replay, status.status):
    app.command()(command)


@topics.command()
def create(
    partitions: Annotated[int | None, typer.Option(help="For each topic; 6 if unset.")] = None,
    replication_factor: Annotated[int | None, typer.Option(help="The broker's default if unset.")] = None,
    brokers: Brokers = None,
    topic_prefix: Prefix = None,
    config: Config = None,
) -> None:
    """Create the page, edit, dead-letter and replay topics. Existing ones are checked and left as they are."""
    from zhudag.cli.terminal import say
    from zhudag.stream.client.topics import create_topics

    sizes = {"partitions": partitions, "replication_factor": replication_factor}
    for topic in create_topics(connect(config, brokers=brokers, topic_prefix=topic_prefix, **sizes)):
        print(f"{topic.name}: {'created' if topic.created else 'already there'}", flush=True)
        for difference in topic.differences:
            say(f"{topic.name}: {difference}. Change it with Kafka's kafka-configs.sh.", "yellow")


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
