"""The connection to Kafka: its clients, its topics, and the form that events take on them."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer
from confluent_kafka.admin import AdminClient, ConfigResource, PartitionMetadata  # type: ignore[attr-defined]
from tenacity import Retrying, retry_if_exception, retry_if_exception_type, stop_after_delay, wait_fixed

from zhudag.errors import ZhudagError
from zhudag.settings import Settings
from zhudag.stream.client.config import REQUEST_SECONDS, client_config, msk_token
from zhudag.stream.monitoring.log import redact, unwrap_secrets
from zhudag_events import Source, decode, encode, profile_of, schema
from zhudag_events.codec import E

if TYPE_CHECKING:
    from zhudag.stream.client.schema_registry import SchemaRegistry

CONNECT_SECONDS = 10
USUAL_RECORD_BYTES = 1_048_588  # Kafka's default `max.message.bytes`
RECORD_OVERHEAD = 256  # bytes of framing that Kafka counts beside a key and a value, rounded up

Partition = tuple[str, int]


class Topics(NamedTuple):
    ocr: str
    documents: str
    edits: str
    dead: str

    @property
    def pages(self) -> list[str]:
        return [self.ocr, self.documents]

    def for_source(self, source: Source) -> str:
        return self.ocr if profile_of(source) == "ocr" else self.documents


class Cluster:
    """Making one connects, and raises `ZhudagError` within `CONNECT_SECONDS` if no broker answers."""

    transaction_bytes = 2 * 2**20  # further output goes into the next transaction, so that none comes near expiring

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.topics = Topics(*(f"{settings.topic_prefix}pages.{name}" for name in Topics._fields))
        self.replays_topic = f"{settings.topic_prefix}pages.replays"
        self._registry = _open_registry(settings) if settings.registry else None
        if settings.msk_region:
            msk_token(settings.msk_region)  # within a client, a failure would only show as a time-out
        self._connect()

    @contextmanager
    def disconnected(self) -> Iterator[None]:
        """librdkafka's threads end meanwhile, so that the caller may fork."""
        del self.admin
        gc.collect()
        yield
        self._connect()

    def decode(self, value: bytes, kind: type[E]) -> E:
        """Read a record's value. Raises `DecodeError` for a bad record, and `ZhudagError` if the registry is down."""
        return decode(value, kind, self._registry.schema_of if self._registry else None)

    def encoder(self, topic: str, kind: type[E]) -> Callable[[E], bytes]:
        """How to write to a topic. The registry, if there is one, is asked now and not again."""
        return partial(encode, schema_id=self._registry.id_of(topic, schema(kind)) if self._registry else None)

    @contextmanager
    def translate_errors(self, action: str) -> Iterator[None]:
        """Turn Kafka's errors into a message for the user."""
        try:
            yield
        except KafkaException as error:
            cause = redact(error.args[0].str()).rstrip(".")
            raise ZhudagError(f"Could not {action} on {self.settings.brokers}: {cause}.") from None

    def producer(self, particular: dict[str, Any]) -> Producer:
        """A producer that keeps order and never duplicates."""
        with self.translate_errors("set up a producer"):
            return Producer(client_config(self.settings, "producer", particular))

    def consumer(self, group: str | None, particular: dict[str, Any] | None = None) -> Consumer:
        """A consumer that sees only committed records, and commits nothing by itself."""
        # librdkafka wants a name even where no group is joined. This one falls under the workers' access rules.
        name = {"group.id": group or f"{self.settings.worker_group}.reader"}
        with self.translate_errors("set up a consumer"):
            return Consumer(client_config(self.settings, "consumer", name | (particular or {})))

    def load_metadata(self, client: Producer | Consumer, topics: Sequence[str]) -> None:
        """Have a new client look its topics up now. Left to itself, it does so at a timer's tick, up to a second on."""
        with self.translate_errors("look the topics up"):
            for topic in topics:
                client.list_topics(topic, timeout=REQUEST_SECONDS)

    def topic_names(self) -> set[str]:
        return set(self._layout())

    def partitions(self, topics: Sequence[str]) -> list[Partition]:
        """The topics' partitions. Raises `ZhudagError` if a topic is missing."""
        found = self._layout()
        if missing := [topic for topic in topics if topic not in found]:
            raise ZhudagError(
                f"Missing topics on {self.settings.brokers}: {', '.join(missing)}."
                " Run `zhudag topics create`, or check --topic-prefix."
            )
        return [(topic, number) for topic in topics for number in sorted(found[topic])]

    def replication_factor(self, topic: str) -> int:
        """The fewest replicas that any of its partitions has."""
        return min(len(partition.replicas) for partition in self._layout()[topic].values())

    def topic_config(self, topic: str) -> dict[str, str]:
        """Only the properties that the broker reports: managed services leave some out."""
        resource = ConfigResource(ConfigResource.Type.TOPIC, topic)
        with self.translate_errors(f"read the configuration of {topic}"):
            entries = self.admin.describe_configs([resource], request_timeout=REQUEST_SECONDS)[resource].result()
        return {name: entry.value for name, entry in entries.items() if entry.value is not None}

    def record_limit(self, topic: str) -> int:
        """The most bytes of key and value that the topic takes in one record, before compression."""
        self.partitions([topic])
        return int(self.topic_config(topic).get("max.message.bytes", USUAL_RECORD_BYTES)) - RECORD_OVERHEAD

    def size_error(self, data: bytes) -> str | None:
        """Why the broker would acknowledge a record within its limit and then lose it. A real one never does."""
        return None

    def _layout(self) -> dict[str, dict[int, PartitionMetadata]]:
        with self.translate_errors("list the topics"):
            self.admin.poll(0)  # or its errors and log lines would pile up
            found = self.admin.list_topics(timeout=REQUEST_SECONDS).topics  # asking by name could create them
        return {name: topic.partitions for name, topic in found.items()}

    def _connect(self) -> None:
        errors: dict[int, str] = {}  # the latest of each kind

        def notice(error: KafkaError) -> None:
            errors[error.code()] = error.str()

        def still_trying(_: BaseException) -> bool:
            self.admin.poll(0)  # serves `notice`
            return KafkaError._ALL_BROKERS_DOWN not in errors

        try:
            self.admin = AdminClient(client_config(self.settings, "admin", {"error_cb": notice}))
        except KafkaException as error:
            raise ZhudagError(f"Mend the `librdkafka` settings: {redact(error.args[0].str())}") from None
        try:
            Retrying(
                retry=retry_if_exception_type(KafkaException) & retry_if_exception(still_trying),
                stop=stop_after_delay(CONNECT_SECONDS),
                wait=wait_fixed(0.05),
                reraise=True,
            )(self.admin.list_topics, timeout=2)
        except KafkaException:
            raise ZhudagError(_why_not_connected(self.settings.brokers, errors)) from None


def _why_not_connected(brokers: str, errors: dict[int, str]) -> str:
    if refusal := errors.get(KafkaError._AUTHENTICATION) or errors.get(KafkaError._SSL):
        return f"Kafka at {brokers} and this client disagree ({redact(refusal)}). Check the `librdkafka` settings."
    return (
        f"No Kafka broker answers at {brokers}. Start one (deploy/local-kafka start), or name yours as HOST:PORT with"
        " --brokers or ZHUDAG_BROKERS. If it wants TLS or SASL, set `security.protocol` in the `librdkafka` settings."
    )


def _open_registry(settings: Settings) -> "SchemaRegistry":
    try:
        from zhudag.stream.client.schema_registry import SchemaRegistry
    except ImportError as error:
        raise ZhudagError(f"A schema registry needs {error.name}. Install zhudag with its `registry` extra.") from None
    return SchemaRegistry(unwrap_secrets(settings.registry))
