"""Fill a store from the page and edit topics.

The store keeps its own offsets, and commits them with the records. So a new store reads from the start, and one
restored from a backup reads again exactly what it lost.
"""

from collections.abc import Iterator
from contextlib import closing
from threading import Event
from typing import NamedTuple

from confluent_kafka import TopicCollection

from zhudag.errors import ZhudagError
from zhudag.store import Store
from zhudag.stream.clients import REQUEST_SECONDS
from zhudag.stream.cluster import Cluster
from zhudag.stream.intake import Intake, offsets_after
from zhudag.stream.log import log
from zhudag.stream.offsets import Offsets
from zhudag.stream.prefetch import Record
from zhudag_events import DecodeError, EditEvent, Page, UnknownSchemaError

_NEVER = 2**63 - 1


class Stored(NamedTuple):
    pages: int
    events: int
    unreadable: int


def fill_store(
    cluster: Cluster, store: Store, *, until_idle: bool = False, stop: Event | None = None
) -> Iterator[Stored]:
    """Yield after each batch is committed. A record that is neither page nor edit event is logged and passed over."""
    topics = [*cluster.topics.pages, cluster.topics.edits]
    with cluster.explaining("read the topics"):
        with Offsets(cluster, topics) as offsets:
            held = offsets.held()
        names, done, spans = _lasting_names(cluster, topics), store.offsets(), {}
        for (topic, number), span in held.items():
            start = done.get((names[topic], number), 0)
            spans[topic, number] = range(
                start if span.start <= start <= span.stop else span.start, span.stop if until_idle else _NEVER
            )
        with closing(Intake(cluster, topics, None, spans)) as intake:
            for batch in intake.batches(until_idle=until_idle, stop=stop):
                read = [_decoded(cluster, record, record.value) for record in batch if record.value is not None]
                pages = [each for each in read if isinstance(each, Page)]
                events = [each for each in read if isinstance(each, EditEvent)]
                after = {(names[place.topic], place.partition): place.offset for place in offsets_after(batch)}
                store.add(pages, events, offsets=after)
                yield Stored(len(pages), len(events), len(read) - len(pages) - len(events))


def _decoded(cluster: Cluster, record: Record, value: bytes) -> Page | EditEvent | None:
    place = f"Offset {record.offset} of {record.topic}[{record.partition}]"
    try:
        return cluster.decode(value, EditEvent) if record.topic == cluster.topics.edits else cluster.decode(value, Page)
    except UnknownSchemaError as error:  # a later version can read it, so the store must not pass it
        raise ZhudagError(f"{place}: {error}") from error
    except DecodeError as error:
        log.warning("Not stored", place=place, why=str(error))
        return None


def _lasting_names(cluster: Cluster, topics: list[str]) -> dict[str, str]:
    """With Kafka's id, as offsets mean nothing in another cluster's topic, or in one that was deleted and made anew."""
    answers = cluster.admin.describe_topics(TopicCollection(topics), request_timeout=REQUEST_SECONDS)
    return {topic: f"{topic} {answer.result().topic_id}" for topic, answer in answers.items()}
