"""A replay's plan: what it covers, fixed when it is first started. Plans are kept on a topic, for every process."""

import hashlib
import re
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, ValidationError

from zhudag.errors import ZhudagError
from zhudag.stream.client.consumer import scan
from zhudag.stream.client.offsets import Offsets
from zhudag.stream.client.producer import CheckedProducer, ProducerRecord
from zhudag.stream.client.topics import ensure_topic
from zhudag.stream.cluster import Cluster, Partition
from zhudag.stream.monitoring.log import log
from zhudag.stream.worker import release_label
from zhudag_events import ProfileName

MAX_NAME = 100  # characters
_NOT_IN_NAME = re.compile(r"[^A-Za-z0-9._-]")  # as in a topic's

State = Literal["planned", "begun", "finished"]
_STATES: list[State] = ["planned", "begun", "finished"]


class ReplayRequest(BaseModel, frozen=True):
    """What the user asked for. Asking again resumes the replay."""

    releases: dict[ProfileName, str]
    since: datetime | None = None
    volumes: frozenset[str] = frozenset()
    shadow: bool = False

    def default_name(self) -> str:
        """The release, a hash of the selection if there is one, and whether it is a shadow."""
        parts = [_NOT_IN_NAME.sub("_", release_label(self.releases))[:80]]
        if self.since or self.volumes:
            selection = repr((self.since and self.since.timestamp(), sorted(self.volumes)))
            parts.append(hashlib.sha256(selection.encode()).hexdigest()[:6])
        return "-".join([*parts, "shadow"] if self.shadow else parts)


class ReplayPlan(BaseModel, frozen=True):
    name: str
    request: ReplayRequest
    planned: datetime
    group: str
    edits_topic: str
    offsets: list[tuple[str, int, int, int]]  # topic, partition, start, end
    expired: int  # offsets that retention had taken from before the starts, and that may have been wanted
    state: State = "planned"

    @property
    def spans(self) -> dict[Partition, range]:
        return {(topic, partition): range(start, end) for topic, partition, start, end in self.offsets}

    @property
    def size(self) -> int:
        return sum(map(len, self.spans.values()))


def check_name(name: str) -> None:
    if not 0 < len(name) <= MAX_NAME or _NOT_IN_NAME.search(name):
        raise ZhudagError(f"A replay's name is up to {MAX_NAME} letters, digits, dots, _ and -. Mend --name.")


def read_plans(cluster: Cluster) -> dict[str, ReplayPlan]:
    """By name, oldest first. Of several plans with one name the first counts; the later only advance its state."""
    plans: dict[str, ReplayPlan] = {}
    if cluster.replays_topic in cluster.topic_names():
        for record in scan(cluster, [cluster.replays_topic]):
            try:
                plan = ReplayPlan.model_validate_json(record.value or b"")
            except ValidationError:
                log.warning("Not a replay's plan", topic=record.topic, offset=record.offset)
                continue
            first = plans.get(plan.name, plan)
            plans[plan.name] = first.model_copy(update={"state": max(first.state, plan.state, key=_STATES.index)})
    return plans


def plan_replay(cluster: Cluster, request: ReplayRequest, name: str | None = None) -> ReplayPlan:
    """The plan of this name, made now if there is none. Processes that start together get the same one."""
    check_name(name := request.default_name() if name is None else name)
    if name not in (plans := read_plans(cluster)):
        ensure_topic(cluster, cluster.replays_topic)
        record_state(cluster, _new_plan(cluster, request, name), "planned")
        plans = read_plans(cluster)
    if (plan := plans[name]).request != request:
        differing = ", ".join(field for field, value in request if getattr(plan.request, field) != value)
        raise ZhudagError(
            f"There is a replay {name} already, which differs in: {differing}."
            " Repeat its options to resume it (`zhudag status --json` shows them), or choose another --name."
        )
    return plan


def record_state(cluster: Cluster, plan: ReplayPlan, state: State) -> None:
    value = plan.model_copy(update={"state": state}).model_dump_json().encode()
    with cluster.translate_errors(f"write to {cluster.replays_topic}"):
        producer = CheckedProducer(cluster, [cluster.replays_topic])
        producer.send(ProducerRecord(cluster.replays_topic, plan.name.encode(), value, partition=0))
        producer.flush()


def _new_plan(cluster: Cluster, request: ReplayRequest, name: str) -> ReplayPlan:
    with cluster.translate_errors("read the offsets"), Offsets(cluster, cluster.topics.pages) as offsets:
        held = offsets.watermarks()
        spans = offsets.watermarks(request.since) if request.since else held
    return ReplayPlan(
        name=name,
        request=request,
        planned=datetime.now(UTC),
        group=f"{cluster.settings.worker_group}.replay.{name}",
        edits_topic=f"{cluster.topics.edits}.{name}" if request.shadow else cluster.topics.edits,
        offsets=[(*partition, span.start, span.stop) for partition, span in spans.items()],
        # Where a record older than `since` is still there, nothing later has gone.
        expired=sum(span.start for partition, span in spans.items() if span.start == held[partition].start),
    )
