"""Consume topics in bounded batches, alone or as a member of a consumer group."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from threading import Event

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, TopicPartition

from zhudag.stream.client.fetcher import ConsumerRecord, Fetcher
from zhudag.stream.client.offsets import OffsetRanges, Offsets, committed
from zhudag.stream.client.retry import REBALANCED, is_outage, with_retry
from zhudag.stream.cluster import Cluster, Partition
from zhudag.stream.monitoring.health import Health
from zhudag.stream.monitoring.log import log

BATCH_RECORDS = 8192
BATCH_BYTES = 2**22  # work for all of a GPU's processes
POLL_SECONDS = 0.1


def offsets_after(records: Iterable[ConsumerRecord], metadata: str = "") -> list[TopicPartition]:
    """The offsets to commit once these records are dealt with. Each is stored with `metadata`."""
    last = {record.topic_partition: record.offset for record in records}
    return [TopicPartition(*partition, offset + 1, metadata) for partition, offset in last.items()]


class BatchConsumer:
    """With a group, reading resumes at its committed offsets; with None, it covers every partition from the start.

    `spans` confines it to some offsets. A batch is open from `take` until `release`, and several may be open at once.
    Partitions change hands only within `take`, `poll` and `membership`. The records of those that leave are then
    removed from every open batch, so whatever a batch still holds may be committed. All this is for one thread.
    """

    def __init__(
        self,
        cluster: Cluster,
        topics: Sequence[str],
        group: str | None,
        spans: OffsetRanges | None = None,
        health: Health | None = None,
        stop: Event | None = None,
    ) -> None:
        self.group, self._spans = group, spans
        self.health = health or Health(cluster.settings.stall_seconds)
        self._open: deque[list[ConsumerRecord]] = deque()  # oldest first
        self._stop = stop or Event()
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
            if batch := self.take():
                yield batch
                self.release()
            elif until_idle and self.is_idle():
                return

    def take(self, most_bytes: int = BATCH_BYTES) -> list[ConsumerRecord]:
        """Open the next batch, if there are records. It waits a moment for some, unless another batch is open."""
        self._fetcher.fetch(0 if self._fetcher.prefetch or self._open else POLL_SECONDS)
        if batch := self._fetcher.prefetch.take(BATCH_RECORDS, most_bytes):
            self._open.append(batch)
        return batch

    def release(self) -> None:
        """The oldest open batch is dealt with. After `rewind` there is none."""
        if self._open:
            self._open.popleft()

    def poll(self) -> None:
        """Call this often during slow work, so as neither to lose the partitions nor to hold up a rebalance."""
        self._fetcher.fetch()

    def membership(self) -> object:
        """What a transaction must send with its offsets. The broker refuses those of an outdated member."""
        # In this order, a membership that has lapsed is never paired with the records that lapsed with it.
        membership = self.client.consumer_group_metadata() if self.group else None
        self.poll()
        return membership

    def commit(self) -> None:
        """Commit the oldest batch outside any transaction. If the group has changed, it will be read again."""
        offsets = offsets_after(self._open[0])
        try:
            with_retry(lambda: self.client.commit(offsets=offsets, asynchronous=False), self._stop, self.health)
        except KafkaException as failure:
            if failure.args[0].code() not in REBALANCED:
                raise
            log.warning("The group changed; some records will be read again", error=failure.args[0].str())
            self.rewind()

    def rewind(self) -> None:
        """After a failed commit, put all open batches back, less what the broker says was committed after all."""
        records = [record for batch in self._open for record in batch]
        partitions = {record.topic_partition for record in records}
        done = with_retry(lambda: committed(self.client, partitions), self._stop, self.health)
        starts = {partition: commit.offset for partition, commit in done.items()}
        uncommitted = [each for each in records if each.offset >= starts.get(each.topic_partition, 0)]
        self._fetcher.prefetch.put_back(uncommitted)
        self._open.clear()

    def close(self) -> None:
        """Leave the group, so that the others need not wait for a time-out."""
        self.health.member = False
        self._offsets.close()
        self.client.close()

    def is_idle(self) -> bool:
        """Judged on the whole group's offsets, since silence may only mean that partitions are changing hands."""
        if self._open or self._fetcher.prefetch:
            return False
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
        for batch in self._open:
            batch[:] = [record for record in batch if record.topic_partition not in gone]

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
