"""The commands that talk to Kafka, gathered; and the smallest: `ingest`, `topics create`, `edits` and `status`."""

import sys
from contextlib import closing, nullcontext
from typing import Annotated

import typer

from zhudag.cli.commands import dead_letters, worker
from zhudag.cli.commands.worker import Group
from zhudag.cli.context import AsJson, Brokers, Config, Prefix, UntilIdle, connect, input_pages, stop_on_signal
from zhudag.cli.options import IdPrefixOption, Inputs, SourceOption, VolumeOption, WylieOption
from zhudag.messages import plural, printable

app = typer.Typer()
topics = typer.Typer(no_args_is_help=True, help="Set up the Kafka topics.")
app.add_typer(topics, name="topics")
app.add_typer(dead_letters.app, name="dead-letters")


@app.command()
def ingest(
    inputs: Inputs,
    source: SourceOption = None,
    wylie: WylieOption = False,
    volume: VolumeOption = None,
    id_prefix: IdPrefixOption = None,
    brokers: Brokers = None,
    topic_prefix: Prefix = None,
    config: Config = None,
) -> None:
    """Publish the pages of files to Kafka, for a worker to correct."""
    from zhudag.cli.terminal import say
    from zhudag.offline.inputs import InputSet
    from zhudag.store.report import PublishedVolumes
    from zhudag.stream.publishing import Publisher

    publisher, volumes = Publisher(connect(config, brokers=brokers, topic_prefix=topic_prefix)), PublishedVolumes()
    with input_pages(InputSet(inputs, source, wylie=wylie, volume=volume, id_prefix=id_prefix), "Publishing") as pages:
        say(f"Published {plural(publisher.publish(map(volumes.note, pages)), 'page')}.")
        for message in volumes.messages():
            say(message)


app.command()(worker.worker)
app.command()(worker.replay)


@topics.command()
def create(
    partitions: Annotated[int | None, typer.Option(help="For each topic; 6 if unset.")] = None,
    replication_factor: Annotated[int | None, typer.Option(help="The broker's default if unset.")] = None,
    min_insync_replicas: Annotated[int | None, typer.Option(help="The broker's default if unset.")] = None,
    brokers: Brokers = None,
    topic_prefix: Prefix = None,
    config: Config = None,
) -> None:
    """Create the page, edit, dead-letter and replay topics. Existing ones are checked and left as they are."""
    from zhudag.cli.terminal import say
    from zhudag.stream.client.topics import create_topics

    sizes = {
        "partitions": partitions,
        "replication_factor": replication_factor,
        "min_insync_replicas": min_insync_replicas,
    }
    for topic in create_topics(connect(config, brokers=brokers, topic_prefix=topic_prefix, **sizes)):
        print(f"{topic.name}: {'created' if topic.created else 'already there'}", flush=True)
        for difference in topic.differences:
            say(f"{topic.name}: {difference}", "yellow")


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
    from zhudag.cli.terminal import progress
    from zhudag.stream.edits import read_edits
    from zhudag.writers.text import json_line

    # `group` does not go through the settings: the one there is the workers'.
    cluster = connect(config, brokers=brokers, topic_prefix=topic_prefix)
    with (
        stop_on_signal() as stop,
        nullcontext() if sys.stdout.isatty() else progress("Reading") as advance,
        closing(read_edits(cluster, group, until_idle=until_idle, stop=stop)) as events,
    ):
        for event in events:
            sys.stdout.buffer.write(json_line(event.model_dump(mode="json")))
            sys.stdout.buffer.flush()  # before the event counts as read
            if advance:
                advance(1)


@app.command()
def status(
    as_json: AsJson = False,
    group: Group = None,
    brokers: Brokers = None,
    topic_prefix: Prefix = None,
    config: Config = None,
) -> None:
    """Show how far behind the workers are, which releases they use, and the replays."""
    from zhudag.stream.monitoring.status import read_status

    found = read_status(connect(config, brokers=brokers, topic_prefix=topic_prefix, group=group))
    if as_json:
        print(found.model_dump_json(indent=2))
        return
    rows = [("workers", f"{found.workers} in the group {found.group}")]
    rows += [("lag", f"{plural(records, 'record')} on {topic}") for topic, records in found.lag.items()]
    rows += [
        ("release", f"{release} made the latest commit on {plural(partitions, 'partition')}")
        for release, partitions in sorted(found.releases.items())
    ]
    for replay in found.replays:
        where = f"{replay.left:,} of {plural(replay.size, 'record')} left, {replay.processes or 'none'} running"
        rows.append(("replay", f"{replay.name}: {'finished' if replay.state == 'finished' else where}"))
    for label, fact in rows:
        print(f"{label:<9}{printable(fact)}")
