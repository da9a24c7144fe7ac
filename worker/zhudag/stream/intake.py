"""Take records from topics in bounded batches, alone or as a member of a consumer group."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from threading import Event
from typing import Any, NamedTuple

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Message, TopicPartition

from zhudag.stream.cluster import REQUEST_SECONDS, Cluster, Partition
from zhudag.stream.log import log

# A batch is a few seconds' work on a CPU, far within the five minutes that a consumer may go without polling.
BATCH_RECORDS = 256
BATCH_BYTES = 2**19
POLL_SECONDS = 0.1
SETTLE_SECONDS = 2

# Why offsets are refused when the group has changed since their records were taken.
REBALANCED = {
    KafkaError.ILLEGAL_GENERATION,
    KafkaError.UNKNOWN_MEMBER_ID,
    KafkaError.REBALANCE_IN_PROGRESS,
    KafkaError._ASSIGNMENT_LOST,
}
_UNSETTLED = {
    KafkaError._TIMED_OUT,
    KafkaError._TRANSPORT,
    KafkaError._WAIT_COORD,
    KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
    KafkaError.COORDINATOR_NOT_AVAILABLE,
    KafkaError.NOT_COORDINATOR,
    KafkaError.UNSTABLE_OFFSET_COMMIT,
}
_INCURABLE = {
    KafkaError.UNKNOWN_TOPIC_OR_PART,
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.INCONSISTENT_GROUP_PROTOCOL,
    KafkaError.INVALID_SESSION_TIMEOUT,
    KafkaError._BAD_COMPRESSION,
    KafkaError._FATAL,
}


class Record(NamedTuple):
    """Without a value it only moves the offset on: it is a tombstone, or the step over a transaction's marker."""

    topic: str
    partition: int
    offset: int
    key: bytes | None = None
    value: bytes | None = None


def offsets_after(records: Iterable[Record]) -> list[TopicPartition]:
    """The offsets to commit once these records are dealt with."""
    last = {(record.topic, record.partition): record.offset for record in records}
    return [TopicPartition(*partition, offset + 1) for partition, offset in last.items()]


class Intake:
    """With a group, reading resumes at its committed offsets; with None, it covers every partition from the start.

    Partitions change hands only while a batch is being gathered, and the records of those that leave are dropped from
    it. So the caller may commit a batch's offsets, provided that it does so before it asks for the next.
    """

    def __init__(self, cluster: Cluster, topics: Sequence[str], group: str | None) -> None:
        self.cluster, self.topics, self.group = cluster, topics, group
        partitions = cluster.partitions(topics)
        self.consumer = cluster.consumer(group)
        self.membership: Any = None  # as of the latest batch; the broker refuses offsets sent under an outdated one
        self._batch: list[Record] = []
        self._positions: dict[Partition, int] = {}
        if group:
            self.consumer.subscribe(list(topics), on_revoke=self._revoked, on_lost=self._lost)
        else:
            self.consumer.assign([TopicPartition(*partition, OFFSET_BEGINNING) for partition in partitions])

    def batches(self, *, until_idle: bool = False, stop: Event | None = None) -> Iterator[list[Record]]:
        """Yield batches until `stop` is set or, with `until_idle`, nothing is left to do on any partition."""
        while not (stop and stop.is_set()):
            if batch := self._gather():
                yield batch
            elif until_idle and self._idle():
                return

    def rewind(self, records: Iterable[Record]) -> None:
        """Go back to the group's committed offsets of these records' partitions, after an aborted transaction."""
        partitions = {(record.topic, record.partition) for record in records}
        for partition, offset in _committed(self.consumer, partitions, REQUEST_SECONDS).items():
            self._positions.pop(partition, None)
            try:
                self.consumer.seek(TopicPartition(*partition, offset or OFFSET_BEGINNING))
            except KafkaException as error:
                if error.args[0].code() not in (KafkaError._STATE, KafkaError._UNKNOWN_PARTITION):
                    raise  # those two mean that it is no longer ours, and its next owner starts from the commit

    def close(self) -> None:
        """Leave the group, so that the others need not wait for a time-out."""
        self.consumer.close()

    def _gather(self) -> list[Record]:
        self._batch, size = [], 0
        while len(self._batch) < BATCH_RECORDS and size < BATCH_BYTES:
            message = self.consumer.poll(0 if self._batch else POLL_SECONDS)
            if message is None:
                break
            if record := self._record(message):
                self._batch.append(record)
                self._positions[record.topic, record.partition] = record.offset + 1
                size += len(record.value or b"")
        if self.group and self._batch:
            self.membership = self.consumer.consumer_group_metadata()
        return self._batch

    def _record(self, message: Message) -> Record | None:
        topic, partition, offset = message.topic() or "", message.partition() or 0, message.offset() or 0
        error = message.error()
        if error is None:
            return Record(topic, partition, offset, message.key(), message.value())
        if error.code() == KafkaError._PARTITION_EOF:
            # Markers and aborted records take offsets too, so the end may lie beyond the last record.
            return Record(topic, partition, offset - 1) if offset > self._positions.get((topic, partition), 0) else None
        if error.code() in _INCURABLE:
            raise KafkaException(error)
        log.warning("Kafka is retrying", error=error.str())
        return None

    def _idle(self) -> bool:
        """Judged on the whole group's offsets, since silence may only mean that partitions are changing hands."""
        ends = self.cluster.ends(self.topics)
        if self.group:
            return _backlog(self.consumer, ends) == 0
        return all(self._positions.get(partition, 0) >= end for partition, end in ends.items())

    def _revoked(self, _: Consumer, partitions: list[TopicPartition]) -> None:
        gone = {(place.topic, place.partition) for place in partitions}
        self._batch = [record for record in self._batch if (record.topic, record.partition) not in gone]
        self._positions = {partition: offset for partition, offset in self._positions.items() if partition not in gone}

    def _lost(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        log.warning("The group gave this consumer's partitions away", partitions=len(partitions))
        self._revoked(consumer, partitions)


def backlog(cluster: Cluster, topics: Sequence[str], group: str) -> int | None:
    """At most how many records a group has left (compacted ones and markers count too), or None if unknown."""
    with cluster.explaining("read the group's offsets"), closing(cluster.consumer(group)) as consumer:
        return _backlog(consumer, cluster.ends(topics))


def _backlog(consumer: Consumer, ends: dict[Partition, int]) -> int | None:
    try:
        done = _committed(consumer, ends, SETTLE_SECONDS)
    except KafkaException as error:
        if error.args[0].code() not in _UNSETTLED:
            raise
        return None
    return sum(max(end - done[partition], 0) for partition, end in ends.items())


def _committed(consumer: Consumer, partitions: Iterable[Partition], seconds: float) -> dict[Partition, int]:
    """The group's offsets, 0 where it has none. Waits for those of a transaction that is still open.

    The admin client could ask too, but does not wait, and in librdkafka 2.16 it can crash when the connection changes.
    """
    places = consumer.committed([TopicPartition(*partition) for partition in partitions], seconds)
    for place in places:
        if place.error:
            raise KafkaException(place.error)
    return {(place.topic, place.partition): max(place.offset, 0) for place in places}
