"""Consume topics in bounded batches, alone or as a member of a consumer group."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from threading import Event
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, TopicPartition

from zhudag.stream.client.fetcher import ConsumerRecord, Fetcher
from zhudag.stream.client.offsets import OffsetRanges, Offsets, committed
from zhudag.stream.client.retry import REBALANCED, is_outage, with_retry
from zhudag.stream.cluster import Cluster, Partition
from zhudag.stream.monitoring.health import Health
from zhudag.stream.monitoring.log import log

BATCH_RECORDS = 2048
BATCH_BYTES = 2**22  # work for all of a GPU's processes
POLL_SECONDS = 0.1


def offsets_after(records: Iterable[ConsumerRecord], metadata: str = "") -> list[TopicPartition]:
    """The offsets to commit once these records are dealt with. Each is stored with `metadata`."""
    last = {record.topic_partition: record.offset for record in records}
    return [TopicPartition(*partition, offset + 1, metadata) for partition, offset in last.items()]


class BatchConsumer:
    """With a group, reading resumes at its committed offsets; with None, it covers every partition from the start.

    `spans` confines it to some offsets. Partitions change hands only while a batch is being gathered and within
    `background_poll`, and the records of those that leave are dropped from `batch`. So the caller may commit the
    offsets of `batch`, provided that it does so before it asks for the next.
    """

    def __init__(
        self,
        cluster: Cluster,
        topics: Sequence[str],
        group: str | None,
        spans: OffsetRanges | None = None,
        health: Health | None = None,
    ) -> None:
        self.group, self._spans = group, spans
        self.health = health or Health(cluster.settings.stall_seconds)
        self.batch: list[ConsumerRecord] = []
        self.batch_bytes = BATCH_BYTES  # the caller may lower it
        self.membership: Any = None  # as of `batch`; the broker refuses offsets sent under an outdated one
        self._stop = Event()
        self._offsets = Offsets(cluster, topics, group)
        self.client = cluster.consumer(group)
        cluster.load_metadata(self.client, topics)
        self._fetcher = Fetcher(self.client, spans)
        if group:
            self.client.subscribe(list(topics), self._assigned, self._revoked, self._lost)
        else:
            starts = {part: span.start for part, span in (spans or {}).items() if span}
            if spans is None:
                starts = dict.fromkeys(self._offsets.partitions, OFFSET_BEGINNING)
            self.client.assign([TopicPartition(*partition, start) for partition, start in starts.items()])
            self._fetcher.own(set(starts))

    def batches(self, *, until_idle: bool = False, stop: Event | None = None) -> Iterator[list[ConsumerRecord]]:
        """Yield batches until `stop` is set or, with `until_idle`, nothing is left to do on any partition."""
        self._stop = stop or self._stop
        while not self._stop.is_set():
            self.health.beat()
            self.batch = []
            self._fetcher.fetch(0 if self._fetcher.prefetch else POLL_SECONDS)
            self.batch = self._fetcher.prefetch.take(BATCH_RECORDS, self.batch_bytes)
            self._confirm_batch()
            if self.batch:
                yield self.batch
            elif until_idle and not self._fetcher.prefetch and self._idle():
                return

    @contextmanager
    def background_poll(self) -> Iterator[None]:
        """Poll in the background, so that slow work neither loses its place in the group nor holds up a rebalance.

        Work that has stalled for good is not covered for: the polling ends, and the group takes the partitions.
        """
        done = Event()

        def poll() -> None:
            while not done.wait(POLL_SECONDS):
                if why := self.health.why_dead():
                    log.error("Stalled; this worker will lose its partitions", why=why)
                    return
                self._fetcher.fetch()

        with ThreadPoolExecutor(1) as pool:
            polling = pool.submit(poll)
            try:
                yield
            finally:
                done.set()
        polling.result()
        self._confirm_batch()

    def commit(self) -> None:
        """Commit the batch's offsets outside any transaction. If the group has changed, it will be read again."""
        offsets = offsets_after(self.batch)
        try:
            with_retry(lambda: self.client.commit(offsets=offsets, asynchronous=False), self._stop, self.health)
        except KafkaException as failure:
            if failure.args[0].code() not in REBALANCED:
                raise
            log.warning("The group changed; some records will be read again", error=failure.args[0].str())
            self.rewind()

    def rewind(self) -> None:
        """After a failed commit, go back to the group's offsets: only the broker knows how much of the batch it has."""
        partitions = {record.topic_partition for record in self.batch}
        done = with_retry(lambda: committed(self.client, partitions), self._stop, self.health)
        self._fetcher.prefetch.put_back(
            [
                record
                for record in self.batch
                if record.topic_partition not in done or record.offset >= done[record.topic_partition].offset
            ]
        )
        self.batch = []

    def close(self) -> None:
        """Leave the group, so that the others need not wait for a time-out."""
        self.health.member = False
        self._offsets.close()
        self.client.close()

    def _confirm_batch(self) -> None:
        """In this order, a membership that has lapsed is never paired with the records that lapsed with it."""
        if self.group and self.batch:
            self.membership = self.client.consumer_group_metadata()
            self._fetcher.fetch()

    def _idle(self) -> bool:
        """Judged on the whole group's offsets, since silence may only mean that partitions are changing hands."""
        try:
            if self.group:
                return not any(self._offsets.lag(self._spans).values())
            return self._fetcher.has_reached(self._offsets.watermarks() if self._spans is None else self._spans)
        except KafkaException as error:
            if not is_outage(error):
                raise
            return False

    def _assigned(self, _: Consumer, places: list[TopicPartition]) -> None:
        self._fetcher.own(_partitions(places))
        self.health.member = True

    def _revoked(self, _: Consumer, places: list[TopicPartition]) -> None:
        """Their work is dropped rather than finished, which would hold up the whole group."""
        gone = _partitions(places)
        self._fetcher.disown(gone)
        self.batch = [record for record in self.batch if record.topic_partition not in gone]

    def _lost(self, consumer: Consumer, places: list[TopicPartition]) -> None:
        """Another member may be working on them already, and this one is out of the group until it has rejoined."""
        log.warning("The group gave this consumer's partitions away", partitions=len(places))
        self.health.member = False
        self._revoked(consumer, places)


def _partitions(places: list[TopicPartition]) -> set[Partition]:
    return {(place.topic, place.partition) for place in places}


def scan(
    cluster: Cluster, topics: Sequence[str], spans: OffsetRanges | None = None
) -> Generator[ConsumerRecord, None, None]:
    """The committed records, tombstones included, in `spans` or else up to the present ends, however busy the topic."""
    with cluster.translate_errors(f"read {', '.join(topics)}"):
        if spans is None:
            with Offsets(cluster, topics) as offsets:
                spans = offsets.watermarks()
        with closing(BatchConsumer(cluster, topics, None, spans)) as consumer:
            for batch in consumer.batches(until_idle=True):
                yield from (record for record in batch if record.key is not None or record.value is not None)
