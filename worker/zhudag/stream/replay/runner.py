"""A replay is the worker's loop in a group of its own, confined to a plan's offsets."""

from collections.abc import Generator
from contextlib import closing
from threading import Event

from zhudag.corrector import PageCorrector
from zhudag.errors import ZhudagError
from zhudag.stream.client.offsets import Offsets
from zhudag.stream.client.retry import with_retry
from zhudag.stream.client.topics import ensure_topic
from zhudag.stream.cluster import Cluster, Partition
from zhudag.stream.monitoring.health import Health
from zhudag.stream.monitoring.log import log
from zhudag.stream.processor import Scope
from zhudag.stream.replay.plan import ReplayPlan, record_state
from zhudag.stream.worker import Commit, run_worker
from zhudag_events import Cause


class Replay:
    """One process's part in a replay. Any number may run at once, and any may be killed."""

    def __init__(self, cluster: Cluster, plan: ReplayPlan) -> None:
        self._cluster, self._plan = cluster, plan
        self.finished = plan.state == "finished"

    def run(
        self, corrector: PageCorrector, stop: Event | None = None, health: Health | None = None
    ) -> Generator[Commit, None, None]:
        """Work until the whole replay is finished, other processes' shares included, or until `stop` is set."""
        if self.finished:
            return
        cluster, plan = self._cluster, self._plan
        ensure_topic(cluster, plan.edits_topic)
        # The live workers have a dead letter for each record that is no page, and a shadow leaves no trace outside.
        causes: tuple[Cause, ...] = () if plan.request.shadow else ("engine_error", "event_too_large")
        scope = Scope(plan.edits_topic, plan.spans, plan.request.volumes, causes)
        with (
            cluster.translate_errors("follow the replay"),
            Offsets(cluster, cluster.topics.pages, plan.group) as offsets,
        ):
            if plan.state == "begun" and not with_retry(offsets.commits, stop, health):
                raise ZhudagError(
                    f"The broker has forgotten how far the replay {plan.name} came (offsets.retention.minutes), so"
                    " resuming would repeat its events. If that is acceptable, start afresh with another --name."
                )
            left = with_retry(lambda: offsets.lag(plan.spans), stop, health)
            ahead = {part: range(span.stop - left[part], span.stop) for part, span in plan.spans.items()}
            held = with_retry(offsets.watermarks, stop, health)
            gone = _gone(ahead, held)
            _warn_of_retention("has already removed pages that the replay would cover", plan.expired + gone)

            begun = plan.state == "begun"
            commits = run_worker(cluster, corrector, plan.group, until_idle=True, stop=stop, scope=scope, health=health)
            with closing(commits):
                for commit in commits:
                    if not begun:
                        record_state(cluster, plan, "begun")
                        begun = True
                    yield commit

            gone_since = _gone(ahead, with_retry(offsets.watermarks, stop, health)) - gone
            _warn_of_retention("removed pages during the replay, which may have missed them", gone_since)
            if not any(with_retry(lambda: offsets.lag(plan.spans), stop, health).values()):
                record_state(cluster, plan, "finished")
                self.finished = True


def _gone(wanted: dict[Partition, range], held: dict[Partition, range]) -> int:
    return sum(len(range(span.start, min(span.stop, held[partition].start))) for partition, span in wanted.items())


def _warn_of_retention(what: str, records: int) -> None:
    if records:
        log.warning(f"Retention {what}. Ingest them again to correct them", records_at_most=records)
