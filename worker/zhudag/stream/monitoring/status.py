"""The state of a deployment, as the brokers know it."""

from collections import Counter

from pydantic import BaseModel

from zhudag.stream.client.config import REQUEST_SECONDS
from zhudag.stream.client.offsets import Offsets, by_topic
from zhudag.stream.cluster import Cluster
from zhudag.stream.replay.plan import ReplayPlan, ReplayRequest, State, read_plans


class ReplayStatus(BaseModel):
    name: str
    request: ReplayRequest
    edits_topic: str
    state: State
    processes: int
    left: int
    size: int


class DeploymentStatus(BaseModel):
    group: str
    workers: int
    lag: dict[str, int]  # by topic
    releases: dict[str, int]  # on how many partitions each made the latest commit
    replays: list[ReplayStatus]


def read_status(cluster: Cluster) -> DeploymentStatus:
    group = cluster.settings.worker_group
    with cluster.translate_errors("read the status"):
        with Offsets(cluster, cluster.topics.pages, group) as offsets:
            lag = by_topic(offsets.lag())
            releases = Counter(commit.metadata or "unknown" for commit in offsets.commits().values())
        replays = [_replay_status(cluster, plan) for plan in read_plans(cluster).values()]
        workers = _members(cluster, group)
    return DeploymentStatus(group=group, workers=workers, lag=lag, releases=releases, replays=replays)


def _replay_status(cluster: Cluster, plan: ReplayPlan) -> ReplayStatus:
    left = processes = 0
    if plan.state != "finished":
        with Offsets(cluster, cluster.topics.pages, plan.group) as offsets:
            left, processes = sum(offsets.lag(plan.spans).values()), _members(cluster, plan.group)
    return ReplayStatus(**dict(plan), processes=processes, left=left, size=plan.size)


def _members(cluster: Cluster, group: str) -> int:
    answers = cluster.admin.describe_consumer_groups([group], request_timeout=REQUEST_SECONDS)
    return len(answers[group].result().members)
