"""Fill a store from the page and edit topics.

The store keeps its own offsets, and commits them with the records. So a new store reads from the start, and one
restored from a backup reads again exactly what it lost.
"""

from collections.abc import Iterator
from contextlib import closing, suppress
from threading import Event
from typing import NamedTuple

from confluent_kafka import TopicCollection

from zhudag.store import Store
from zhudag.store.records import DeferredRecord, TimestampedRecord, add_batch, read_again, stored_offsets
from zhudag.stream.client.config import REQUEST_SECONDS
from zhudag.stream.client.consumer import BatchConsumer, offsets_after
from zhudag.stream.client.fetcher import ConsumerRecord
from zhudag.stream.client.offsets import Offsets
from zhudag.stream.cluster import Cluster
from zhudag.stream.monitoring.log import log
from zhudag_events import DecodeError, EditEvent, Page, UnknownSchemaError

_NEVER = 2**63 - 1


class Stored(NamedTuple):
    pages: int
    events: int
    unreadable: int = 0
    set_aside: int = 0


def fill_store(
    cluster: Cluster, store: Store, *, until_idle: bool = False, stop: Event | None = None
) -> Iterator[Stored]:
    """Yield after each batch is committed. A record that is neither page nor edit event is logged and passed over.

    One of an unknown schema may be junk, or a later version's. So it is set aside, and tried again at each start.
    """
    topics = [*cluster.topics.pages, cluster.topics.edits]
    with cluster.translate_errors("read the topics"):
        with Offsets(cluster, topics) as offsets:
            held = offsets.watermarks()
        names, done, spans = _lasting_names(cluster, topics), stored_offsets(store), {}
        for (topic, number), span in held.items():
            start = done.get((names[topic], number), 0)
            start = start if span.start <= start <= span.stop else span.start
            spans[topic, number] = range(start, span.stop if until_idle else _NEVER)
        yield from _store_set_aside(cluster, store)
        with closing(BatchConsumer(cluster, topics, None, spans)) as consumer:
            for batch in consumer.batches(until_idle=until_idle, stop=stop):
                read, set_aside, unreadable = _sorted_out(cluster, batch)
                after = {(names[place.topic], place.partition): place.offset for place in offsets_after(batch)}
                for message in add_batch(store, read, set_aside, after).messages(finished=False):
                    log.info(message)
                yield Stored(*_counts(read), unreadable, len(set_aside))


def _sorted_out(
    cluster: Cluster, batch: list[ConsumerRecord]
) -> tuple[list[TimestampedRecord], list[DeferredRecord], int]:
    read, set_aside, unreadable = [], [], 0
    for record in batch:
        if record.value is not None:
            made = record.timestamp * 10**6 + record.offset % 10**6  # the offset orders the records of one millisecond
            raw = DeferredRecord(record.topic, made, record.value)
            try:
                read.append(_decoded(cluster, raw))
            except UnknownSchemaError as error:
                log.warning("Set aside", place=_place(record), why=str(error))
                set_aside.append(raw)
            except DecodeError as error:
                log.warning("Not stored", place=_place(record), why=str(error))
                unreadable += 1
    return read, set_aside, unreadable


def _store_set_aside(cluster: Cluster, store: Store) -> Iterator[Stored]:
    def read(raw: DeferredRecord) -> TimestampedRecord | None:
        with suppress(DecodeError):
            return _decoded(cluster, raw)
        return None

    left = 0
    for results in read_again(store, read):
        left += results.count(None)
        yield Stored(*_counts([each for each in results if each]))
    if left:
        log.warning("Records that were set aside still cannot be read", records=left)


def _decoded(cluster: Cluster, raw: DeferredRecord) -> TimestampedRecord:
    if raw.topic == cluster.topics.edits:
        return TimestampedRecord(cluster.decode(raw.record, EditEvent), raw.made, raw.record)
    return TimestampedRecord(cluster.decode(raw.record, Page), raw.made, raw.record)


def _counts(read: list[TimestampedRecord]) -> tuple[int, int]:
    pages = sum(isinstance(each.record, Page) for each in read)
    return pages, len(read) - pages


def _place(record: ConsumerRecord) -> str:
    return f"Offset {record.offset} of {record.topic}[{record.partition}]"


def _lasting_names(cluster: Cluster, topics: list[str]) -> dict[str, str]:
    """With Kafka's id, as offsets mean nothing in another cluster's topic, or in one that was deleted and made anew."""
    results = cluster.admin.describe_topics(TopicCollection(topics), request_timeout=REQUEST_SECONDS)
    return {topic: f"{topic} {answer.result().topic_id}" for topic, answer in results.items()}
