"""The whole flow in one process, on librdkafka's built-in broker.

That broker keeps 5 MiB a partition and silently drops what is older. So publishing, correcting and reading take turns,
and none writes more than it keeps before the next has read it.
"""

import zlib
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice

from confluent_kafka import Producer

from zhudag.corrector import PageCorrector
from zhudag.errors import ZhudagError
from zhudag.sequences import chunks
from zhudag.settings import DEAD_LETTER_WINDOW, Settings
from zhudag.stream.cluster import CONNECT_SECONDS, Cluster
from zhudag.stream.edits import read_edits
from zhudag.stream.publishing import Publisher
from zhudag.stream.worker import run_worker
from zhudag_events import EditEvent, Page, encode, profile_of, text_sha256

ROUND_BYTES = 2**19
_SAFE_BYTES = 4 * 2**20  # of the 5 MiB: the rest allows for zlib, which measures, and zstd, which sends, to differ
_NAMED_FAILURES = 5


class EmbeddedCluster(Cluster):
    """A broker that lives as long as this object. It ignores the user's settings, so the demo touches no real topic."""

    transaction_bytes = ROUND_BYTES

    def __init__(self) -> None:
        self._host = Producer({"test.mock.num.brokers": 1, "log_level": 2})
        (broker,) = self._host.list_topics(timeout=CONNECT_SECONDS).brokers.values()
        address = f"{broker.host}:{broker.port}"
        super().__init__(Settings.model_construct(brokers=address, max_dead_letters=DEAD_LETTER_WINDOW))
        for topic in self.topics:
            self._host.list_topics(topic, timeout=CONNECT_SECONDS)  # here, asking for a topic creates it

    def record_limit(self, topic: str) -> int:
        return 64 * 2**20  # the broker has no limit; this is within what a client will receive

    def size_error(self, data: bytes) -> str | None:
        if len(data) > _SAFE_BYTES and len(zlib.compress(data)) > _SAFE_BYTES:
            return f"even compressed it exceeds the embedded broker's {_SAFE_BYTES:,} bytes; use `zhudag correct`"
        return None


def run_demo(pages: Iterable[Page], corrector: PageCorrector) -> Iterator[tuple[Page, EditEvent]]:
    """Publish the pages, run the worker, and yield each page with the event read back for it, lazily and in order.

    If a page becomes a dead letter, the others are still yielded, and `ZhudagError` names it at the end.
    """
    cluster = EmbeddedCluster()
    publisher = Publisher(cluster)
    failed: list[str] = []
    with closing(run_worker(cluster, corrector, group=None)) as commits, closing(read_edits(cluster)) as events:
        for run in chunks(pages, ROUND_BYTES, lambda page: len(encode(page))):
            # Partitions shuffle the pages, but those with one id and profile share a partition and stay in order.
            answers: defaultdict[tuple[str, str, int, str], deque[EditEvent]] = defaultdict(deque)
            waiting = publisher.publish(run)
            while waiting:
                commit = next(commits)
                waiting -= commit.events + len(commit.dead_letters)
                for event in islice(events, commit.events):
                    answers[event.id, event.profile.name, event.revision, event.text_sha256].append(event)
            for page in run:
                if found := answers[page.id, profile_of(page.source), page.revision, text_sha256(page.text)]:
                    yield page, found.popleft()
                else:
                    failed.append(page.id)
    if failed:
        named = ", ".join(map(repr, failed[:_NAMED_FAILURES])) + (", ..." if len(failed) > _NAMED_FAILURES else "")
        raise ZhudagError(f"Pages that could not be corrected: {len(failed):,} ({named}). The log gives each cause.")
