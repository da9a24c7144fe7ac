"""Turn what a consumer polls into records, and queue them by topic, so that no topic waits behind another."""

from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from zhudag.stream.client.offsets import OffsetRanges
from zhudag.stream.cluster import Partition
from zhudag.stream.monitoring.log import log

FULL_BYTES = 6 * 2**20  # a topic's fetching pauses here, and goes on once a quarter is left
_RECORD_BYTES = 200  # what a record costs beside its value


class ConsumerRecord(NamedTuple):
    """Without a value it only moves the offset on: it is a tombstone, or the step over a transaction's marker."""

    topic: str
    partition: int
    offset: int
    key: bytes | None = None
    value: bytes | None = None
    timestamp: int = 0  # in milliseconds since 1970

    @property
    def topic_partition(self) -> tuple[str, int]:
        return self.topic, self.partition

    @property
    def size(self) -> int:
        return len(self.value or b"") + _RECORD_BYTES


class PrefetchQueue:
    """Keeps the order of each partition's records."""

    def __init__(self) -> None:
        self._queues: defaultdict[str, deque[ConsumerRecord]] = defaultdict(deque)
        self._bytes: defaultdict[str, int] = defaultdict(int)
        self._served: defaultdict[str, int] = defaultdict(int)  # bytes taken, beyond the least served topic's
        self._full: set[str] = set()

    def __bool__(self) -> bool:
        return any(self._queues.values())

    def add(self, record: ConsumerRecord) -> None:
        self._queues[record.topic].append(record)
        self._bytes[record.topic] += record.size

    def put_back(self, records: Sequence[ConsumerRecord]) -> None:
        for record in reversed(records):
            self._queues[record.topic].appendleft(record)
            self._bytes[record.topic] += record.size

    def drop(self, partitions: Collection[tuple[str, int]]) -> None:
        for topic, queue in self._queues.items():
            self._queues[topic] = deque(record for record in queue if record.topic_partition not in partitions)
            self._bytes[topic] = sum(record.size for record in self._queues[topic])

    def take(self, most_records: int, most_bytes: int) -> list[ConsumerRecord]:
        """Topics that have records get equal shares of bytes. The batch ends with the record that reaches a limit."""
        batch: list[ConsumerRecord] = []
        waiting, least = [topic for topic, queue in self._queues.items() if queue], 0
        while waiting and len(batch) < most_records and most_bytes > 0:
            topic = min(waiting, key=self._served.__getitem__)
            batch.append(record := self._queues[topic].popleft())
            least, size = self._served[topic], record.size
            self._served[topic] += size
            self._bytes[topic] -= size
            most_bytes -= size
            if not self._queues[topic]:
                waiting.remove(topic)
        for topic in self._served:  # an idle topic saves up no turns
            self._served[topic] = max(self._served[topic] - least, 0)
        return batch

    def full_topics(self) -> set[str]:
        self._full = {
            topic
            for topic, size in self._bytes.items()
            if size >= (FULL_BYTES // 4 if topic in self._full else FULL_BYTES)
        }
        return self._full


_EVERYTHING = range(2**63 - 1)
_INCURABLE = {
    KafkaError.UNKNOWN_TOPIC_OR_PART,
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.INCONSISTENT_GROUP_PROTOCOL,
    KafkaError.INVALID_SESSION_TIMEOUT,
    KafkaError._BAD_COMPRESSION,
    KafkaError._FATAL,
}


class Fetcher:
    """Fills `prefetch` from the partitions that it is told it owns. With `spans`, from those offsets only."""

    def __init__(self, consumer: Consumer, spans: OffsetRanges | None) -> None:
        self.prefetch = PrefetchQueue()
        self._consumer, self._spans = consumer, spans
        self._positions: dict[Partition, int] = {}  # the next offset of each partition that is ours
        self._paused: set[Partition] = set()

    def own(self, partitions: set[Partition]) -> None:
        self._positions |= {partition: self._span(partition).start for partition in partitions}

    def disown(self, partitions: set[Partition]) -> None:
        self.prefetch.drop(partitions)
        self._positions = {part: offset for part, offset in self._positions.items() if part not in partitions}

    def has_reached(self, spans: OffsetRanges) -> bool:
        return all(self._positions.get(partition, 0) >= span.stop for partition, span in spans.items() if span)

    def fetch(self, seconds: float = 0) -> None:
        """Take in what has arrived, waiting at most `seconds` for the first record. Serves the group's callbacks."""
        room = FULL_BYTES
        while room > 0 and (message := self._consumer.poll(seconds)) is not None:
            seconds, room = 0, room - len(message) - 1
            if record := self._record(message):
                self.prefetch.add(record)
                self._positions[record.topic_partition] = record.offset + 1
        self._throttle()

    def _span(self, partition: Partition) -> range:
        return _EVERYTHING if self._spans is None else self._spans.get(partition, range(0))

    def _record(self, message: Message) -> ConsumerRecord | None:
        error = message.error()
        if error and error.code() != KafkaError._PARTITION_EOF:
            if error.code() in _INCURABLE:
                raise KafkaException(error)
            log.warning("Kafka is retrying", error=error.str())
            return None
        partition, offset = (message.topic() or "", message.partition() or 0), message.offset() or 0
        span, position = self._span(partition), self._positions.get(partition)
        if position is None:
            return None
        if error or offset >= span.stop:
            # Markers, aborted and compacted records take offsets too, so the end may lie beyond the last record.
            end = min(offset, span.stop)
            return ConsumerRecord(*partition, end - 1) if end > position else None
        if offset < span.start:  # the group has no commit here yet
            with suppress(KafkaException):  # the partition is changing hands; if it stays, the next record tries again
                self._consumer.seek(TopicPartition(*partition, position))
            return None
        return ConsumerRecord(*partition, offset, message.key(), message.value(), message.timestamp()[1])

    def _throttle(self) -> None:
        """A pause outlives a rebalance, so this works out afresh which partitions should be paused."""
        full = self.prefetch.full_topics()
        wanted = {part for part, at in self._positions.items() if part[0] in full or at >= self._span(part).stop}
        if pause := wanted - self._paused:
            self._consumer.pause([TopicPartition(*partition) for partition in pause])
        if resume := self._paused - wanted:
            self._consumer.resume([TopicPartition(*partition) for partition in resume])
        self._paused = wanted
