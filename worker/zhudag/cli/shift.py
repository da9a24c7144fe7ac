"""What a process that corrects pages from Kafka has for its lifetime: a corrector, its health and its metrics."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from zhudag.cli.terminal import progress
from zhudag.stream import routing
from zhudag.stream.cluster import Cluster
from zhudag.stream.health import Health
from zhudag.stream.isolating import Engine
from zhudag.stream.listener import listening
from zhudag.stream.log import log
from zhudag.stream.metrics import Metrics
from zhudag.stream.worker import Commit
from zhudag_events import ProfileName


@dataclass
class Shift:
    corrector: routing.Corrects
    releases: dict[ProfileName, str]
    health: Health
    metrics: Metrics
    events: int = 0
    letters: int = 0

    def count(self, commit: Commit) -> None:
        self.metrics.count(commit)
        self.events += commit.events
        self.letters += len(commit.dead_letters)


@contextmanager
def start_shift(cluster: Cluster) -> Iterator[Shift]:
    """The one place where `worker` and `replay` open their corrector. Probes are answered while it loads."""
    cluster.partitions(cluster.topics)  # a missing topic is reported before the wait for the model
    settings = cluster.settings
    health = Health(settings.stall_seconds)
    metrics = Metrics(health)
    with ExitStack() as stack:
        if settings.listen:
            host, port = stack.enter_context(listening(settings.listen, health, metrics.registry))
            log.info("Serving /metrics, /livez and /readyz", host=host, port=port)
        with progress("Loading the model"):
            corrector = routing.open_corrector(settings)
        releases = Engine(corrector).releases
        metrics.set_releases(releases)
        yield Shift(corrector, releases, health, metrics)
