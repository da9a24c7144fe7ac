"""Turn what a consumer polls into records, and pause the partitions of which no more is wanted."""

from contextlib import suppress

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from zhudag.stream.cluster import Partition
from zhudag.stream.log import log
from zhudag.stream.offsets import Spans
from zhudag.stream.prefetch import FULL_BYTES, Prefetch, Record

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

    def __init__(self, consumer: Consumer, spans: Spans | None) -> None:
        self.prefetch = Prefetch()
        self._consumer, self._spans = consumer, spans
        self._positions: dict[Partition, int] = {}  # the next offset of each partition that is ours
        self._paused: set[Partition] = set()

    def own(self, partitions: set[Partition]) -> None:
        self._positions |= {partition: self._span(partition).start for partition in partitions}

    def disown(self, partitions: set[Partition]) -> None:
        self.prefetch.drop(partitions)
        self._positions = {part: offset for part, offset in self._positions.items() if part not in partitions}

    def has_reached(self, spans: Spans) -> bool:
        return all(self._positions.get(partition, 0) >= span.stop for partition, span in spans.items() if span)

    def fetch(self, seconds: float = 0) -> None:
        """Take in what has arrived, waiting at most `seconds` for the first record. Serves the group's callbacks."""
        room = FULL_BYTES
        while room > 0 and (message := self._consumer.poll(seconds)) is not None:
            seconds, room = 0, room - len(message) - 1
            if record := self._record(message):
                self.prefetch.add(record)
                self._positions[record.place] = record.offset + 1
        self._throttle()

    def _span(self, partition: Partition) -> range:
        return _EVERYTHING if self._spans is None else self._spans.get(partition, range(0))

    def _record(self, message: Message) -> Record | None:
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
            return Record(*partition, end - 1) if end > position else None
        if offset < span.start:  # the group has no commit here yet
            with suppress(KafkaException):  # the partition is changing hands; if it stays, the next record tries again
                self._consumer.seek(TopicPartition(*partition, position))
            return None
        return Record(*partition, offset, message.key(), message.value(), message.timestamp()[1])

    def _throttle(self) -> None:
        """A pause outlives a rebalance, so this works out afresh which partitions should be paused."""
        full = self.prefetch.full_topics()
        wanted = {part for part, at in self._positions.items() if part[0] in full or at >= self._span(part).stop}
        if pause := wanted - self._paused:
            self._consumer.pause([TopicPartition(*partition) for partition in pause])
        if resume := self._paused - wanted:
            self._consumer.resume([TopicPartition(*partition) for partition in resume])
        self._paused = wanted
