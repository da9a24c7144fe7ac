"""Follow a group's lag from a thread of its own, which goes on when the loop is busy or stuck."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from confluent_kafka import KafkaException

from zhudag.stream.cluster import Cluster
from zhudag.stream.health import Health
from zhudag.stream.offsets import Offsets, Spans, by_topic

WATCH_SECONDS = 2


@contextmanager
def watching_lag(
    cluster: Cluster, group: str, spans: Spans | None, health: Health, report: Callable[[dict[str, int]], None]
) -> Iterator[None]:
    """Call `report` now and then with each page topic's lag. Whether the brokers answer goes to `health`."""
    done, offsets = Event(), Offsets(cluster, cluster.topics.pages, group)

    def watch() -> None:
        with offsets:
            while not done.is_set():
                try:
                    lag = by_topic(offsets.left(spans))
                except KafkaException:
                    health.connected = False
                else:
                    health.connected = True
                    report(lag)
                done.wait(WATCH_SECONDS)

    thread = Thread(target=watch)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
