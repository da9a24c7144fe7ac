"""The state of a deployment, as the brokers know it."""

from collections import Counter

from pydantic import BaseModel

from zhudag.stream.clients import REQUEST_SECONDS
from zhudag.stream.cluster import Cluster
from zhudag.stream.offsets import Offsets, by_topic
from zhudag.stream.plans import Plan, Request, State, read_plans


class ReplayStatus(BaseModel):
    name: str
    request: Request
    edits_topic: str
    state: State
    processes: int
    left: int
    size: int


class Status(BaseModel):
    group: str
    workers: int
    lag: dict[str, int]  # by topic
    releases: dict[str, int]  # on how many partitions each made the latest commit
    replays: list[ReplayStatus]


def read_status(cluster: Cluster) -> Status:
    group = cluster.settings.worker_group
    with cluster.explaining("read the status"):
        with Offsets(cluster, cluster.topics.pages, group) as offsets:
            lag = by_topic(offsets.left())
            releases = Counter(commit.metadata or "unknown" for commit in offsets.commits().values())
        replays = [_replay_status(cluster, plan) for plan in read_plans(cluster).values()]
        return Status(group=group, workers=_members(cluster, group), lag=lag, releases=releases, replays=replays)


def _replay_status(cluster: Cluster, plan: Plan) -> ReplayStatus:
    left = processes = 0
    if plan.state != "finished":
        with Offsets(cluster, cluster.topics.pages, plan.group) as offsets:
            left, processes = sum(offsets.left(plan.spans).values()), _members(cluster, plan.group)
    return ReplayStatus(**dict(plan), processes=processes, left=left, size=plan.size)


def _members(cluster: Cluster, group: str) -> int:
    answers = cluster.admin.describe_consumer_groups([group], request_timeout=REQUEST_SECONDS)
    return len(answers[group].result().members)
