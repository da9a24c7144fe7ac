"""Records that have been fetched but not yet taken. Each topic has its own queue, so none waits behind another."""

from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from typing import NamedTuple

FULL_BYTES = 6 * 2**20  # a topic's fetching pauses here, and goes on once a quarter is left
_RECORD_BYTES = 200  # what a record costs beside its value


class Record(NamedTuple):
    """Without a value it only moves the offset on: it is a tombstone, or the step over a transaction's marker."""

    topic: str
    partition: int
    offset: int
    key: bytes | None = None
    value: bytes | None = None
    made: int = 0  # its timestamp, in milliseconds since 1970

    @property
    def place(self) -> tuple[str, int]:
        return self.topic, self.partition

    @property
    def size(self) -> int:
        return len(self.value or b"") + _RECORD_BYTES


class Prefetch:
    """Keeps the order of each partition's records."""

    def __init__(self) -> None:
        self._queues: defaultdict[str, deque[Record]] = defaultdict(deque)
        self._bytes: defaultdict[str, int] = defaultdict(int)
        self._served: defaultdict[str, int] = defaultdict(int)  # bytes taken, beyond the least served topic's
        self._full: set[str] = set()

    def __bool__(self) -> bool:
        return any(self._queues.values())

    def add(self, record: Record) -> None:
        self._queues[record.topic].append(record)
        self._bytes[record.topic] += record.size

    def put_back(self, records: Sequence[Record]) -> None:
        for record in reversed(records):
            self._queues[record.topic].appendleft(record)
            self._bytes[record.topic] += record.size

    def drop(self, partitions: Collection[tuple[str, int]]) -> None:
        for topic, queue in self._queues.items():
            self._queues[topic] = deque(record for record in queue if record.place not in partitions)
            self._bytes[topic] = sum(record.size for record in self._queues[topic])

    def take(self, most_records: int, most_bytes: int) -> list[Record]:
        """Topics that have records get equal shares of bytes. The batch ends with the record that reaches a limit."""
        batch: list[Record] = []
        while self and len(batch) < most_records and most_bytes > 0:
            topic = min((name for name, queue in self._queues.items() if queue), key=self._served.__getitem__)
            batch.append(record := self._queues[topic].popleft())
            least = self._served[topic]
            for name in self._served:  # an idle topic saves up no turns
                self._served[name] = max(self._served[name] - least, 0)
            self._served[topic] += record.size
            self._bytes[topic] -= record.size
            most_bytes -= record.size
        return batch

    def full_topics(self) -> set[str]:
        self._full = {
            topic
            for topic, size in self._bytes.items()
            if size >= (FULL_BYTES // 4 if topic in self._full else FULL_BYTES)
        }
        return self._full
