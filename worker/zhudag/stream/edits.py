"""Read committed edit events."""

from collections.abc import Generator
from contextlib import closing
from threading import Event

from zhudag.errors import ZhudagError
from zhudag.stream.client.consumer import BatchConsumer
from zhudag.stream.cluster import Cluster
from zhudag.stream.monitoring.log import log
from zhudag_events import DecodeError, EditEvent, UnknownSchemaError


def read_edits(
    cluster: Cluster, group: str | None = None, *, until_idle: bool = False, stop: Event | None = None
) -> Generator[EditEvent, None, None]:
    """Yield every edit event from the start or, given a `group`, those that it has not yet read.

    An event counts as read only after the caller has come back for more, so a crash repeats events and loses none.
    A record that is no edit event is logged and passed over, and `ZhudagError` is raised at the end.
    """
    topic, unreadable = cluster.topics.edits, 0
    with cluster.translate_errors(f"read {topic}"), closing(BatchConsumer(cluster, [topic], group)) as consumer:
        for batch in consumer.batches(until_idle=until_idle, stop=stop):
            for record in batch:
                if record.value is None:
                    continue
                try:
                    event = cluster.decode(record.value, EditEvent)
                except UnknownSchemaError as error:  # a later version can read it, so the group must not pass it
                    raise ZhudagError(f"Offset {record.offset} of {topic}[{record.partition}]: {error}") from error
                except DecodeError as error:
                    unreadable += 1
                    log.warning("Not an edit event", partition=record.partition, offset=record.offset, why=str(error))
                else:
                    yield event
            if group:
                consumer.commit()
    if unreadable:
        raise ZhudagError(f"Records of {topic} that are no edit event: {unreadable:,}. All others were read.")
