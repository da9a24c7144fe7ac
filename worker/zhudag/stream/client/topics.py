"""Create the topics, configured so that nothing a replay or a rebuilt store needs is ever removed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from uuid import uuid4

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.cimpl import NewTopic
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from zhudag.errors import ZhudagError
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
_COMPACTED = _KEPT | {"cleanup.policy": "compact", "min.compaction.lag.ms": str(7 * 24 * 3600 * 1000)}


class TopicReport(NamedTuple):
    name: str
    created: bool
    differences: list[str]  # of a topic that was already there


def create_topics(cluster: Cluster) -> list[TopicReport]:
    """Create the topics that are missing, and return once they can be used. An existing topic is never altered."""
    topics = cluster.topics
    wanted = {topics.ocr: _COMPACTED, topics.documents: _COMPACTED, topics.edits: _KEPT, topics.dead: _KEPT}
    return _create(cluster, wanted | {cluster.replays_topic: _KEPT})


def ensure_topic(cluster: Cluster, name: str) -> None:
    """Create a topic that keeps everything. One that exists needs no right to create topics."""
    if name not in cluster.topic_names():
        _create(cluster, {name: _KEPT})


def _create(cluster: Cluster, wanted: dict[str, dict[str, str]]) -> list[TopicReport]:
    settings = cluster.settings
    copies = settings.replication_factor or -1
    new = [
        # The replays' records are few, and their order settles which process planned first.
        NewTopic(name, 1 if name == cluster.replays_topic else settings.partitions, copies, config=config)
        for name, config in wanted.items()
    ]
    requests = cluster.admin.create_topics(new, request_timeout=REQUEST_SECONDS)
    reports = []
    for name, config in wanted.items():
        created = True
        with cluster.translate_errors(f"create the topic {name}"):
            try:
                requests[name].result()
            except KafkaException as error:
                if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                    raise
                created = False
        actual = _config_once_usable(cluster, name)
        differences = [f"{key} is {actual[key]}, not {value}" for key, value in config.items() if actual[key] != value]
        reports.append(TopicReport(name, created, differences))
    return reports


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
