"""Create the topics, configured so that nothing a replay or a rebuilt store needs is ever removed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from uuid import uuid4

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.cimpl import NewTopic
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from zhudag.errors import ZhudagError
from zhudag.messages import plural
from zhudag.settings import Settings
from zhudag.stream.client.config import REQUEST_SECONDS
from zhudag.stream.client.offsets import Offsets
from zhudag.stream.cluster import Cluster

MAX_RECORD_BYTES = 8 * 2**20  # a page at the character limit is under 1 MiB, but its edit event can be several

_KEPT = {
    "cleanup.policy": "delete",
    "retention.ms": "-1",
    "retention.bytes": "-1",
    "max.message.bytes": str(MAX_RECORD_BYTES),
}
# A superseded text stays a week, so that a consumer that is behind still sees every revision.
_COMPACTION_LAG = "min.compaction.lag.ms"  # MSK Serverless forbids it, and the topics work without it
_REFUSED = {KafkaError.INVALID_CONFIG, KafkaError.INVALID_REQUEST, KafkaError.POLICY_VIOLATION}
_COMPACTED = _KEPT | {"cleanup.policy": "compact", _COMPACTION_LAG: str(7 * 24 * 3600 * 1000)}


class TopicReport(NamedTuple):
    name: str
    created: bool
    differences: list[str]  # from what we ask for, each with its remedy


def create_topics(cluster: Cluster) -> list[TopicReport]:
    """Create the topics that are missing, and return once they can be used. An existing topic is never altered."""
    topics = cluster.topics
    wanted = {topics.ocr: _COMPACTED, topics.documents: _COMPACTED, topics.edits: _KEPT, topics.dead: _KEPT}
    return _create(cluster, wanted | {cluster.replays_topic: _KEPT})


def ensure_topic(cluster: Cluster, name: str) -> None:
    """Create a topic that keeps everything. One that exists needs no right to create topics."""
    if name not in cluster.topic_names():
        _create(cluster, {name: _KEPT})


def retention_faults(cluster: Cluster) -> Iterator[str]:
    """How topics that someone else created lose what a replay, or a store that is rebuilt, would need."""
    for topic in (*cluster.topics.pages, cluster.topics.edits):
        config = cluster.topic_config(topic)
        policy = config.get("cleanup.policy", "delete")
        limits = [name for name in ("retention.ms", "retention.bytes") if int(config.get(name, -1)) >= 0]
        if limits and "delete" in policy:
            found = " and ".join(f"{name}={config[name]}" for name in limits)
            yield f"{topic} has {found}, so its old records are deleted. Set {' and '.join(limits)} to -1"
        if topic == cluster.topics.edits and "compact" in policy:
            yield f"{topic} is compacted, so only each page's last event is kept. Set cleanup.policy to delete"


def _create(cluster: Cluster, wanted: dict[str, dict[str, str]]) -> list[TopicReport]:
    least, copies = cluster.settings.min_insync_replicas, cluster.settings.replication_factor
    if least and copies and least > copies:
        raise ZhudagError(
            f"With min_insync_replicas {least} and replication_factor {copies}, nothing could be written."
            " Lower the first, or raise the second."
        )
    wanted = {name: config | ({"min.insync.replicas": str(least)} if least else {}) for name, config in wanted.items()}
    created = {name: _create_one(cluster, name, config) for name, config in wanted.items()}
    return [TopicReport(name, created[name], list(_differences(cluster, name, wanted[name]))) for name in wanted]


def _differences(cluster: Cluster, topic: str, config: dict[str, str]) -> Iterator[str]:
    settings = cluster.settings
    actual = config | _config_once_usable(cluster, topic)  # what the broker does not report cannot be checked
    if unlike := [f"{key} is {actual[key]}, not {value}" for key, value in config.items() if actual[key] != value]:
        yield f"{'; '.join(unlike)}. If the broker allows it, change that with Kafka's kafka-configs.sh."
    # Even a new topic can fall short: the broker's default replication factor may be below `min_insync_replicas`.
    copies = settings.replication_factor or settings.min_insync_replicas
    if copies and (found := cluster.replication_factor(topic)) < copies:
        yield (
            f"its replication factor is {found}, below the {copies} that you asked for. Add replicas with Kafka's"
            " kafka-reassign-partitions.sh, or delete it while it is empty and create it with --replication-factor."
        )
    asked = "partitions" in settings.model_fields_set and topic != cluster.replays_topic
    if asked and (found := len(cluster.partitions([topic]))) != settings.partitions:
        yield f"it has {plural(found, 'partition')}, not {settings.partitions}. --partitions only sizes new topics."


def _create_one(cluster: Cluster, name: str, config: dict[str, str]) -> bool:
    """False if the topic exists already."""
    # The replays' records are few, and their order settles which process planned first.
    partitions = 1 if name == cluster.replays_topic else cluster.settings.partitions
    topic = NewTopic(name, partitions, cluster.settings.replication_factor or -1, config=config)
    with cluster.translate_errors(f"create the topic {name}"):
        try:
            cluster.admin.create_topics([topic], request_timeout=REQUEST_SECONDS)[name].result()
        except KafkaException as error:
            if (code := error.args[0].code()) == KafkaError.TOPIC_ALREADY_EXISTS:
                return False
            if code not in _REFUSED or _COMPACTION_LAG not in config:
                raise
            return _create_one(cluster, name, {key: value for key, value in config.items() if key != _COMPACTION_LAG})
    return True


# Brokers learn of a topic a moment after the controller has made it.
@retry(
    retry=retry_if_exception_type(ZhudagError),
    stop=stop_after_delay(REQUEST_SECONDS),
    wait=wait_fixed(0.1),
    reraise=True,
)
def _config_once_usable(cluster: Cluster, topic: str) -> dict[str, str]:
    with cluster.translate_errors(f"reach {topic}"), Offsets(cluster, [topic]) as offsets:
        offsets.watermarks()
    return cluster.topic_config(topic)


@contextmanager
def temporary_topics(settings: Settings) -> Iterator[Cluster]:
    """The topics are deleted afterwards."""
    prefix = f"{settings.topic_prefix}bench-{uuid4().hex[:8]}."
    cluster = Cluster(settings.model_copy(update={"topic_prefix": prefix, "group": None}))
    names = [topic.name for topic in create_topics(cluster)]
    try:
        yield cluster
    finally:
        with cluster.translate_errors(f"delete the topics {prefix}*"):
            for deletion in cluster.admin.delete_topics(names).values():
                deletion.result()
