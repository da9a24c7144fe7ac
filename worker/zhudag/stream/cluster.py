"""The connection to Kafka: every client's configuration, and the questions put to the brokers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from confluent_kafka import (
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, ConfigResource, OffsetSpec  # type: ignore[attr-defined]
from tenacity import Retrying, retry_if_exception, retry_if_exception_type, stop_after_delay, wait_fixed

from zhudag.errors import ZhudagError
from zhudag.settings import Settings
from zhudag.stream.log import log
from zhudag_events import Source, profile_of

REQUEST_SECONDS = 30
CONNECT_SECONDS = 10
RECORD_OVERHEAD = 256  # bytes of framing that Kafka counts beside a key and a value, rounded up

Partition = tuple[str, int]


class Topics(NamedTuple):
    ocr: str
    documents: str
    edits: str
    dead: str

    def for_source(self, source: Source) -> str:
        return self.ocr if profile_of(source) == "ocr" else self.documents


class Cluster:
    """Making one connects, and raises `ZhudagError` within `CONNECT_SECONDS` if no broker answers."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.topics = Topics(*(f"{settings.topic_prefix}pages.{name}" for name in Topics._fields))
        self._common: dict[str, Any] = {
            "bootstrap.servers": settings.brokers,
            "client.id": "zhudag",
            "log_level": 2,  # errors reach our log through `error_cb`
            # With the default, "rebootstrap", librdkafka 2.16 never finishes sending offsets after a full outage.
            "metadata.recovery.strategy": "none",
        }
        self._connect()

    @contextmanager
    def explaining(self, action: str) -> Iterator[None]:
        """Turn Kafka's errors into a message for the user."""
        try:
            yield
        except KafkaException as error:
            raise ZhudagError(f"Could not {action} on {self.settings.brokers}: {error.args[0].str()}.") from error

    def producer(self, extra: dict[str, Any]) -> Producer:
        """A producer that keeps order and never duplicates."""
        config = {
            "enable.idempotence": True,
            "partitioner": "murmur2_random",  # as Java's clients, so that one key means one partition
            "compression.type": "zstd",
            "allow.auto.create.topics": False,  # a topic made by accident would let pages expire
            "queue.buffering.max.kbytes": 128 * 1024,
            "message.timeout.ms": REQUEST_SECONDS * 1000,
        }
        return Producer(self._common | {"error_cb": _log_error} | config | extra)

    def consumer(self, group: str | None) -> Consumer:
        """A consumer that sees only committed records, and commits nothing by itself."""
        config = {
            "group.id": group or "zhudag-unused",  # librdkafka wants a name even where no group is joined
            "isolation.level": "read_committed",
            "enable.auto.commit": False,
            "auto.offset.reset": "earliest",
            "enable.partition.eof": True,
            "partition.assignment.strategy": "cooperative-sticky",
            "session.timeout.ms": 15_000,  # how long a killed worker's partitions wait
            "heartbeat.interval.ms": 1000,
            "fetch.wait.max.ms": 100,
            # Prefetch little, so that memory does not grow with the backlog.
            "fetch.max.bytes": 2**21,
            "max.partition.fetch.bytes": 2**18,
            "queued.max.messages.kbytes": 16 * 1024,
            "fetch.queue.backoff.ms": 50,
        }
        return Consumer(self._common | {"error_cb": _log_error} | config)

    def partitions(self, topics: Sequence[str]) -> list[Partition]:
        """The topics' partitions. Raises `ZhudagError` if a topic is missing."""
        with self.explaining("list the topics"):
            found = self.admin.list_topics(timeout=REQUEST_SECONDS).topics  # asking by name could create them
        if missing := [topic for topic in topics if topic not in found]:
            raise ZhudagError(
                f"Missing topics on {self.settings.brokers}: {', '.join(missing)}."
                " Run `zhudag topics create`, or check --topic-prefix."
            )
        return [(topic, number) for topic in topics for number in found[topic].partitions]

    def topic_config(self, topic: str) -> dict[str, str]:
        resource = ConfigResource(ConfigResource.Type.TOPIC, topic)
        with self.explaining(f"read the configuration of {topic}"):
            entries = self.admin.describe_configs([resource], request_timeout=REQUEST_SECONDS)[resource].result()
        return {name: entry.value for name, entry in entries.items()}

    def record_limit(self, topic: str) -> int:
        """The most bytes of key and value that the topic takes in one record, before compression."""
        self.partitions([topic])
        return int(self.topic_config(topic)["max.message.bytes"]) - RECORD_OVERHEAD

    def drops(self, data: bytes) -> str | None:
        """Why the broker would acknowledge a record within its limit and then lose it. A real one never does."""
        return None

    def ends(self, topics: Sequence[str]) -> dict[Partition, int]:
        """Where each partition ends, open transactions included: committed records may lie behind one."""
        latest = OffsetSpec.latest()  # type: ignore[no-untyped-call]
        wanted = {TopicPartition(*partition): latest for partition in self.partitions(topics)}
        with self.explaining("read the end offsets"):
            answers = self.admin.list_offsets(
                wanted, isolation_level=IsolationLevel.READ_UNCOMMITTED, request_timeout=REQUEST_SECONDS
            )
            return {(place.topic, place.partition): answer.result().offset for place, answer in answers.items()}

    def _connect(self) -> None:
        refused = False

        def notice(error: KafkaError) -> None:
            nonlocal refused
            refused = refused or error.code() == KafkaError._ALL_BROKERS_DOWN

        def still_trying(_: BaseException) -> bool:
            self.admin.poll(0)  # serves `notice`
            return not refused

        config: dict[str, Any] = {**self._common, "error_cb": notice}
        try:
            self.admin = AdminClient(config)
            Retrying(
                retry=retry_if_exception_type(KafkaException) & retry_if_exception(still_trying),
                stop=stop_after_delay(CONNECT_SECONDS),
                wait=wait_fixed(0.05),
                reraise=True,
            )(self.admin.list_topics, timeout=2)
        except KafkaException as error:
            raise ZhudagError(
                f"No Kafka broker answers at {self.settings.brokers}. Start one (deploy/local-kafka start),"
                " or name yours as HOST:PORT with --brokers or ZHUDAG_BROKERS."
            ) from error


def _log_error(error: KafkaError) -> None:
    if error.fatal():
        raise KafkaException(error)
    log.warning("Kafka is retrying", error=error.str())
