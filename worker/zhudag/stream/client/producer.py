"""Send records and check every delivery: `flush` alone reports success even when the broker rejected one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from confluent_kafka import KafkaError, KafkaException, Message

from zhudag.stream.cluster import RECORD_OVERHEAD, Cluster

# A record's time limit runs while it waits in the queue, so a long queue would make a slow link look like a dead one.
QUEUE_BYTES = 2 * 2**20


class ProducerRecord(NamedTuple):
    topic: str
    key: bytes | None
    value: bytes
    partition: int = -1  # chosen by the key

    @property
    def size(self) -> int:
        return len(self.key or b"") + len(self.value)


class CheckedProducer:
    """A producer for `topics`. After a failed delivery `send` and `flush` raise `KafkaException`, until `discard`."""

    def __init__(self, cluster: Cluster, topics: Sequence[str], config: dict[str, Any] | None = None) -> None:
        self._cluster = cluster
        self._limits = {topic: cluster.record_limit(topic) for topic in topics}
        sizes = {
            # The client must take whatever one topic allows, yet build no batch too large for another.
            "message.max.bytes": min(max(*self._limits.values(), 1000) + RECORD_OVERHEAD, 1_000_000_000),
            "batch.size": max(min(*self._limits.values(), 1_000_000), 1),
        }
        self._config = sizes | (config or {})
        self.client = cluster.producer(self._config)
        cluster.load_metadata(self.client, topics)
        self.delivered = self._queued_bytes = 0
        self._failure: KafkaError | None = None

    def size_error(self, record: ProducerRecord) -> str | None:
        """Why the record is too large for its topic, or None if it fits."""
        if record.size > (limit := self._limits[record.topic]):
            return f"it is {record.size:,} bytes, and {record.topic} takes {limit:,}; raise its max.message.bytes"
        return self._cluster.size_error((record.key or b"") + record.value)

    def send(self, record: ProducerRecord) -> None:
        """Queue a record. Blocks while the queue is full; returning does not mean that it has arrived."""
        while self._queued_bytes >= QUEUE_BYTES:
            self.client.poll(0.1)
        while True:
            self._check()
            try:
                self.client.produce(record.topic, record.value, record.key, record.partition, on_delivery=self._report)
            except BufferError:
                self.client.poll(0.1)
            else:
                self._queued_bytes += len(record.value)
                if "transactional.id" not in self._config:  # there `flush` follows at once, and a poll yields the GIL
                    self.client.poll(0)
                return

    def flush(self) -> None:
        """Return once the broker has every record. Each has a time limit, so this ends even if the broker is gone."""
        while self.client.flush(0.2):  # short waits let Ctrl-C through
            pass
        self._check()

    def discard(self) -> None:
        """Forget the failures of an aborted transaction."""
        self.client.poll(0)
        self._failure = None

    def renew(self) -> None:
        """Replace a producer that has failed for good."""
        self.client = self._cluster.producer(self._config)
        self._failure, self._queued_bytes = None, 0

    def _report(self, error: KafkaError | None, message: Message) -> None:
        self._queued_bytes -= len(message)
        if error is None:
            self.delivered += 1
        elif self._failure is None:
            self._failure = error

    def _check(self) -> None:
        if self._failure is not None:
            raise KafkaException(self._failure)
