"""What a process that corrects pages from Kafka has for its lifetime: a corrector, its health and its metrics."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from zhudag.cli.terminal import progress
from zhudag.rewriter.opening import Hearings, second_opinion
from zhudag.rewriter.opinion import Outcome
from zhudag.rules.terms import Terms, read_terms
from zhudag.stream import routing
from zhudag.stream.cluster import Cluster
from zhudag.stream.isolation import FaultIsolator
from zhudag.stream.monitoring.health import Health, serve_http
from zhudag.stream.monitoring.log import log
from zhudag.stream.monitoring.metrics import Metrics
from zhudag.stream.worker import Commit
from zhudag_events import Page, ProfileName


@dataclass
class WorkerService:
    corrector: routing.Corrects
    releases: dict[ProfileName, str]
    health: Health
    metrics: Metrics
    label: str = ""  # of what changes the edits beside the releases: protected terms, or a rewriter and its limits
    events: int = 0
    letters: int = 0

    def count(self, commit: Commit) -> None:
        self.metrics.count(commit)
        self.events += commit.events
        self.letters += len(commit.dead_letters)


@contextmanager
def start_service(cluster: Cluster) -> Iterator[WorkerService]:
    """The one place where `worker` and `replay` open their corrector. Probes are answered while it loads."""
    cluster.partitions(cluster.topics)  # a missing topic is reported before the wait for the model
    settings = cluster.settings
    health = Health(settings.stall_seconds)
    metrics = Metrics(health)
    with ExitStack() as stack:
        if settings.listen:
            host, port = stack.enter_context(serve_http(settings.listen, health, metrics.registry))
            log.info("Serving /metrics, /livez and /readyz", host=host, port=port)
        with progress("Loading the model"):
            corrector = routing.open_corrector(settings)
        releases = FaultIsolator(corrector).releases
        metrics.set_releases(releases)
        running = WorkerService(corrector, releases, health, metrics)
        if settings.rewriter:
            with progress("Loading the rewriter"):
                # However slow it is, a batch ends long before the worker would count as stalled.
                opinion = second_opinion(corrector.correct_pages, settings, _log_losses, settings.stall_seconds / 2)
            running.corrector, running.label = opinion, f"+{opinion.identity[:6]}-{opinion.rewriter.name}"
        elif settings.protected and (terms := Terms(read_terms(settings.protected))):
            running.label = f"+{terms.sha256[:6]}-terms"
        yield running


def _log_losses(page: Page, outcomes: Sequence[Outcome]) -> None:
    (hearings := Hearings()).add(page, outcomes)
    if hearings.lost:
        (log.warning if hearings.unanswered else log.info)(str(hearings), page=page.id)
