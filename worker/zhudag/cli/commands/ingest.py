"""`zhudag ingest`: publish the pages of files to Kafka."""

from zhudag.cli.context import Brokers, Config, Prefix, connect
from zhudag.cli.options import IdPrefixOption, Inputs, SourceOption, VolumeOption, WylieOption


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
    from zhudag.cli.context import input_pages
    from zhudag.cli.terminal import say
    from zhudag.messages import plural
    from zhudag.offline.inputs import InputSet
    from zhudag.store.report import PublishedVolumes
    from zhudag.stream.publishing import Publisher

    publisher, volumes = Publisher(connect(config, brokers=brokers, topic_prefix=topic_prefix)), PublishedVolumes()
    with input_pages(InputSet(inputs, source, wylie=wylie, volume=volume, id_prefix=id_prefix), "Publishing") as pages:
        say(f"Published {plural(publisher.publish(map(volumes.note, pages)), 'page')}.")
        for message in volumes.messages():
            say(message)
