"""Topics and a group of their own for a benchmark, so that it never touches a deployment's."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import uuid4

from zhudag.settings import Settings
from zhudag.stream.cluster import Cluster
from zhudag.stream.topics import create_topics


@contextmanager
def scratch_topics(settings: Settings) -> Iterator[Cluster]:
    """The topics are deleted afterwards."""
    prefix = f"{settings.topic_prefix}bench-{uuid4().hex[:8]}."
    cluster = Cluster(settings.model_copy(update={"topic_prefix": prefix, "group": None}))
    names = [topic.name for topic in create_topics(cluster)]
    try:
        yield cluster
    finally:
        with cluster.explaining(f"delete the topics {prefix}*"):
            for deletion in cluster.admin.delete_topics(names).values():
                deletion.result()
