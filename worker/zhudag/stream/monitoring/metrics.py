"""Every Prometheus metric, with its meaning. Only committed work is counted."""

import collections
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from threading import Event, Thread
from typing import get_args

from confluent_kafka import KafkaException
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from zhudag.stream.client.offsets import OffsetRanges, Offsets, by_topic
from zhudag.stream.cluster import Cluster
from zhudag.stream.monitoring.health import Health
from zhudag.stream.worker import Commit
from zhudag_events import Cause, ProfileName, Status, Tier

WATCH_SECONDS = 2  # between two readings of the lag

_ERROR_RATES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5)
_SECONDS = (0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 3, 5, 10, 30, 60, 300)


class Metrics:
    def __init__(self, health: Health, releases: Mapping[ProfileName, str]) -> None:
        self.registry = into = CollectorRegistry()
        ProcessCollector(registry=into)
        self._pages = Counter("zhudag_pages", "Pages that got an edit event.", ["profile", "status"], registry=into)
        self._characters = Counter("zhudag_characters", "Code points of those pages.", ["profile"], registry=into)
        self._edits = Counter("zhudag_edits", "Edits proposed.", ["profile", "tier"], registry=into)
        self._dead_letters = Counter("zhudag_dead_letters", "Records that got no event.", ["cause"], registry=into)
        self._error_rate = Histogram(
            "zhudag_error_rate",
            "A page's estimated share of wrong syllables.",
            ["profile"],
            buckets=_ERROR_RATES,
            registry=into,
        )
        self._batch_seconds = Histogram(
            "zhudag_batch_seconds", "From taking a batch to committing it.", buckets=_SECONDS, registry=into
        )
        self._lag = Gauge("zhudag_lag", "Records that the whole group has left, at most.", ["topic"], registry=into)
        in_use = Gauge("zhudag_release", "1 for the release in use.", ["profile", "release"], registry=into)
        for profile, release in releases.items():
            in_use.labels(profile, release).set(1)
        self.is_replay = Gauge("zhudag_replay", "1 in a replay's process, and 0 in a live worker.", registry=into)
        live = Gauge("zhudag_live", "1 unless the loop has stalled.", registry=into)
        live.set_function(lambda: health.why_dead() is None)
        ready = Gauge("zhudag_ready", "1 while the loop turns, in its group, with a broker in reach.", registry=into)
        ready.set_function(lambda: health.why_unready() is None)

        # A series that starts at 1 has no increase, so an alert would miss the first dead letter.
        for cause in get_args(Cause):
            self._dead_letters.labels(cause)
        for profile in get_args(ProfileName):
            self._characters.labels(profile)
            self._error_rate.labels(profile)
            for status in get_args(Status):
                self._pages.labels(profile, status)
            for tier in get_args(Tier):
                self._edits.labels(profile, tier)

    def count(self, commit: Commit) -> None:
        for profile in get_args(ProfileName):  # looking a series up for each page would cost as much as decoding it
            ours = [each for each in commit.corrected if each.event.profile.name == profile]
            events, error_rate = [each.event for each in ours], self._error_rate.labels(profile)
            self._characters.labels(profile).inc(sum(len(each.page.text) for each in ours))
            for status, pages in collections.Counter(event.status for event in events).items():
                self._pages.labels(profile, status).inc(pages)
            for tier, edits in collections.Counter(edit.tier for event in events for edit in event.edits).items():
                self._edits.labels(profile, tier).inc(edits)
            for event in events:
                if event.error_rate is not None:
                    error_rate.observe(event.error_rate)
        for letter in commit.dead_letters:
            self._dead_letters.labels(letter.cause).inc()
        if commit.corrected:
            self._batch_seconds.observe(commit.seconds)

    def set_lag(self, lag: Mapping[str, int]) -> None:
        for topic, records in lag.items():
            self._lag.labels(topic).set(records)


@contextmanager
def monitor_lag(
    cluster: Cluster, group: str, spans: OffsetRanges | None, health: Health, report: Callable[[dict[str, int]], None]
) -> Iterator[None]:
    """Call `report` now and then with each page topic's lag. Whether the brokers answer goes to `health`."""
    done, offsets = Event(), Offsets(cluster, cluster.topics.pages, group)

    def watch() -> None:
        with offsets:
            while not done.is_set():
                try:
                    lag = by_topic(offsets.lag(spans))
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
