"""Where partitions start and end, and how far a group has come."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime

from confluent_kafka import OFFSET_BEGINNING, OFFSET_END, Consumer, KafkaException, TopicPartition

from zhudag.stream.cluster import Cluster, Partition

ASKING_SECONDS = 10

OffsetRanges = Mapping[Partition, range]  # the offsets that matter in each partition


class Offsets(AbstractContextManager["Offsets"]):
    """Asks about some topics, for one thread, without joining `group`. Raises `KafkaException` in an outage.

    It asks through a consumer: librdkafka 2.16's admin client can crash when the connection changes meanwhile.
    """

    def __init__(self, cluster: Cluster, topics: Sequence[str], group: str | None = None) -> None:
        self.partitions = cluster.partitions(topics)
        # Committed records may lie behind an open transaction, so the end that matters is the uncommitted one.
        self._consumer = cluster.consumer(group, {"isolation.level": "read_uncommitted", "error_cb": lambda _: None})

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._consumer.close()

    def watermarks(self, since: datetime | None = None) -> dict[Partition, range]:
        """The offsets that each partition holds now; with `since`, from its first record of that time or later."""
        starts = self._at(max(int(since.timestamp() * 1000), 0) if since else OFFSET_BEGINNING)
        ends = self._at(OFFSET_END)
        return {part: range(end if starts[part] < 0 else starts[part], end) for part, end in ends.items()}

    def commits(self) -> dict[Partition, TopicPartition]:
        """The group's commits, each with its offset and metadata. A partition that has none is left out."""
        self._consumer.poll(0)
        return committed(self._consumer, self.partitions)

    def lag(self, spans: OffsetRanges | None = None) -> dict[Partition, int]:
        """How many of each span's offsets, by default all that are held, the group has still to pass.

        That is at least the number of records, as transactions' markers and compacted records have offsets too.
        """
        done = {partition: commit.offset for partition, commit in self.commits().items()}
        spans = self.watermarks() if spans is None else spans
        return {part: len(range(max(span.start, done.get(part, 0)), span.stop)) for part, span in spans.items()}

    def _at(self, time: int) -> dict[Partition, int]:
        self._consumer.poll(0)  # or its errors would pile up
        asked = [TopicPartition(*partition, time) for partition in self.partitions]
        try:
            places = _checked(self._consumer.offsets_for_times(asked, ASKING_SECONDS))
        except KafkaException:
            # A consumer that fetches nothing never learns of a new leader by itself.
            for topic in {topic for topic, _ in self.partitions}:
                self._consumer.list_topics(topic, timeout=ASKING_SECONDS)
            places = _checked(self._consumer.offsets_for_times(asked, ASKING_SECONDS))
        return {partition: place.offset for partition, place in places.items()}


def committed(consumer: Consumer, partitions: Iterable[Partition]) -> dict[Partition, TopicPartition]:
    """A consumer that reads only committed records waits here for the offsets of an open transaction."""
    places = _checked(consumer.committed([TopicPartition(*partition) for partition in partitions], ASKING_SECONDS))
    return {partition: place for partition, place in places.items() if place.offset >= 0}


def by_topic(counts: Mapping[Partition, int]) -> dict[str, int]:
    totals: dict[str, int] = {}
    for (topic, _), count in counts.items():
        totals[topic] = totals.get(topic, 0) + count
    return totals


def backlog(cluster: Cluster, topics: Sequence[str], group: str) -> int | None:
    """At most how many records a group has left, or None if the brokers cannot say yet."""
    with Offsets(cluster, topics, group) as offsets:
        try:
            return sum(offsets.lag().values())
        except KafkaException:
            return None


def _checked(places: list[TopicPartition]) -> dict[Partition, TopicPartition]:
    for place in places:
        if place.error:
            raise KafkaException(place.error)
    return {(place.topic, place.partition): place for place in places}
