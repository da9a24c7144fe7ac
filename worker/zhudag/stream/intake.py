"""Take records from topics in bounded batches, alone or as a member of a consumer group."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, TopicPartition

from zhudag.stream.cluster import Cluster, Partition
from zhudag.stream.fetching import Fetcher
from zhudag.stream.health import Health
from zhudag.stream.log import log
from zhudag.stream.offsets import Offsets, Spans, committed
from zhudag.stream.patience import REBALANCED, is_outage, patiently
from zhudag.stream.prefetch import Record

BATCH_RECORDS = 2048
BATCH_BYTES = 2**22  # work for all of a GPU's processes
POLL_SECONDS = 0.1


def offsets_after(records: Iterable[Record], note: str = "") -> list[TopicPartition]:
    """The offsets to commit once these records are dealt with. The broker keeps `note` beside each."""
    last = {record.place: record.offset for record in records}
    return [TopicPartition(*partition, offset + 1, note) for partition, offset in last.items()]


class Intake:
    """With a group, reading resumes at its committed offsets; with None, it covers every partition from the start.

    `spans` confines it to some offsets. Partitions change hands only while a batch is being gathered and within
    `keeping_alive`, and the records of those that leave are dropped from `batch`. So the caller may commit the offsets
    of `batch`, provided that it does so before it asks for the next.
    """

    def __init__(
        self,
        cluster: Cluster,
        topics: Sequence[str],
        group: str | None,
        spans: Spans | None = None,
        health: Health | None = None,
    ) -> None:
        self.group, self._spans = group, spans
        self.health = health or Health(cluster.settings.stall_seconds)
        self.batch: list[Record] = []
        self.batch_bytes = BATCH_BYTES  # the caller may lower it
        self.membership: Any = None  # as of `batch`; the broker refuses offsets sent under an outdated one
        self._stop = Event()
        self._offsets = Offsets(cluster, topics, group)
        self.consumer = cluster.consumer(group)
        cluster.introduce(self.consumer, topics)
        self._fetcher = Fetcher(self.consumer, spans)
        if group:
            self.consumer.subscribe(list(topics), self._assigned, self._revoked, self._lost)
        else:
            starts = {part: span.start for part, span in (spans or {}).items() if span}
            if spans is None:
                starts = dict.fromkeys(self._offsets.partitions, OFFSET_BEGINNING)
            self.consumer.assign([TopicPartition(*partition, start) for partition, start in starts.items()])
            self._fetcher.own(set(starts))

    def batches(self, *, until_idle: bool = False, stop: Event | None = None) -> Iterator[list[Record]]:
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
    def keeping_alive(self) -> Iterator[None]:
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
            patiently(lambda: self.consumer.commit(offsets=offsets, asynchronous=False), self._stop, self.health)
        except KafkaException as failure:
            if failure.args[0].code() not in REBALANCED:
                raise
            log.warning("The group changed; some records will be read again", error=failure.args[0].str())
            self.rewind()

    def rewind(self) -> None:
        """After a failed commit, go back to the group's offsets: only the broker knows how much of the batch it has."""
        partitions = {record.place for record in self.batch}
        done = patiently(lambda: committed(self.consumer, partitions), self._stop, self.health)
        self._fetcher.prefetch.put_back(
            [record for record in self.batch if record.place not in done or record.offset >= done[record.place].offset]
        )
        self.batch = []

    def close(self) -> None:
        """Leave the group, so that the others need not wait for a time-out."""
        self.health.member = False
        self._offsets.close()
        self.consumer.close()

    def _confirm_batch(self) -> None:
        """In this order, a membership that has lapsed is never paired with the records that lapsed with it."""
        if self.group and self.batch:
            self.membership = self.consumer.consumer_group_metadata()
            self._fetcher.fetch()

    def _idle(self) -> bool:
        """Judged on the whole group's offsets, since silence may only mean that partitions are changing hands."""
        try:
            if self.group:
                return not any(self._offsets.left(self._spans).values())
            return self._fetcher.has_reached(self._offsets.held() if self._spans is None else self._spans)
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
        self.batch = [record for record in self.batch if record.place not in gone]

    def _lost(self, consumer: Consumer, places: list[TopicPartition]) -> None:
        """Another member may be working on them already, and this one is out of the group until it has rejoined."""
        log.warning("The group gave this consumer's partitions away", partitions=len(places))
        self.health.member = False
        self._revoked(consumer, places)


def _partitions(places: list[TopicPartition]) -> set[Partition]:
    return {(place.topic, place.partition) for place in places}
