"""A process that corrects pages from Kafka: its corrector, its health probes and its metrics, around the loop."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from threading import Event

from zhudag.corrector import loading
from zhudag.errors import ZhudagError
from zhudag.rewriter.opinion import Outcome, RewriterStats
from zhudag.stream.client.offsets import OffsetRanges, backlog
from zhudag.stream.client.topics import retention_faults
from zhudag.stream.cluster import Cluster
from zhudag.stream.monitoring.health import Health, serve_http
from zhudag.stream.monitoring.log import log
from zhudag.stream.monitoring.metrics import Metrics, monitor_lag
from zhudag.stream.replay.plan import ReplayPlan, ReplayRequest, plan_replay
from zhudag.stream.replay.runner import Replay
from zhudag.stream.worker import Commit, frozen_heap, run_worker
from zhudag_events import Page


class WorkerService:
    """Making one loads the corrector that the cluster's settings name. `report` gets the number of records done."""

    def __init__(self, cluster: Cluster) -> None:
        cluster.partitions(cluster.topics)  # a missing topic is reported before the wait for the model
        self._cluster, settings = cluster, cluster.settings
        log.info("Loading the model")
        with cluster.disconnected():
            self._corrector = loading.load_corrector(settings, _log_losses, serving=True)
        self._health = Health(settings.stall_seconds)
        self._metrics = Metrics(self._health, self._corrector.releases)
        self.events = self.dead_letters = 0

    def backlog(self) -> int | None:
        return backlog(self._cluster, self._cluster.topics.pages, self._cluster.settings.worker_group)

    def work(
        self, *, until_idle: bool = False, stop: Event | None = None, report: Callable[[int], None] = lambda _: None
    ) -> None:
        """Correct pages as one of the live workers."""
        cluster, group = self._cluster, self._cluster.settings.worker_group
        with suppress(ZhudagError):  # an account may be allowed to read a topic, but not its configuration
            for fault in retention_faults(cluster):
                log.warning(f"A replay or a new store will miss records: {fault}")
        with self._monitored(group, None, self._metrics.set_lag):
            log.info("Worker ready", brokers=cluster.settings.brokers, group=group, releases=self._corrector.releases)
            commits = run_worker(cluster, self._corrector, group, until_idle=until_idle, stop=stop, health=self._health)
            for commit in commits:
                self._count(commit)
                report(self.events + self.dead_letters)

    def plan_replay(
        self,
        *,
        since: datetime | None = None,
        volumes: Collection[str] = (),
        shadow: bool = False,
        name: str | None = None,
    ) -> ReplayPlan:
        """With other protected terms, witnesses or rewriter it is another replay, and neither resumes the other."""
        releases = {profile: release + self._corrector.label for profile, release in self._corrector.releases.items()}
        request = ReplayRequest(releases=releases, since=since, volumes=frozenset(volumes), shadow=shadow)
        return plan_replay(self._cluster, request, name)

    def replay(
        self, plan: ReplayPlan, *, stop: Event | None = None, report: Callable[[int], None] = lambda _: None
    ) -> bool:
        """Take part in a replay, and return whether all of it is finished."""

        def follow(lag: dict[str, int]) -> None:
            self._metrics.set_lag(lag)
            report(plan.size - sum(lag.values()))

        self._metrics.is_replay.set(1)
        replay = Replay(self._cluster, plan)
        with self._monitored(plan.group, plan.spans, follow):
            for commit in replay.run(self._corrector, stop, self._health):
                self._count(commit)
        return replay.finished

    @contextmanager
    def _monitored(
        self, group: str, spans: OffsetRanges | None, on_lag: Callable[[dict[str, int]], None]
    ) -> Iterator[None]:
        with frozen_heap(), ExitStack() as stack:
            if address := self._cluster.settings.listen:
                host, port = stack.enter_context(serve_http(address, self._health, self._metrics.registry))
                log.info("Serving /metrics, /livez and /readyz", host=host, port=port)
            stack.enter_context(monitor_lag(self._cluster, group, spans, self._health, on_lag))
            yield

    def _count(self, commit: Commit) -> None:
        self._metrics.count(commit)
        self.events += commit.events
        self.dead_letters += len(commit.dead_letters)


def _log_losses(page: Page, outcomes: Sequence[Outcome]) -> None:
    (stats := RewriterStats()).add(page, outcomes)
    if stats.lost:
        (log.warning if stats.unanswered else log.info)(str(stats), page=page.id)
