"""Workers are killed, frozen, added and removed, and the broker restarts, while pages keep coming.

`pytest tests/stream/test_faults.py --full-size -s` runs the long form. `--real-model PAGES` runs either form with the
shipped release and its pool of processes, and `--witnesses INDEX` adds an index.
"""

import json
import math
import os
import random
import shutil
import signal
import time
from collections import Counter
from contextlib import closing
from http.client import HTTPConnection
from itertools import cycle, islice

import psutil
import pytest
from confluent_kafka import OFFSET_BEGINNING, TopicPartition

from zhudag.corrector.loading import load_releases
from zhudag.ingest import read_pages
from zhudag.releases.manifest import MANIFEST, SHIPPED
from zhudag.settings import load_settings
from zhudag.stream.client.offsets import Offsets, backlog
from zhudag.stream.client.retry import with_retry
from zhudag.stream.client.topics import create_topics
from zhudag.stream.cluster import Cluster
from zhudag_events import Page, encode

BAD = [b"\xff not a page", b'{"id": "cut short', encode(Page(id="breaks the engine", source="ocr", text="poison"))]


@pytest.fixture(autouse=True)
def time_outs(spawn, pytestconfig, monkeypatch):
    """The workers fetch and reconnect as they do in production. The short form ends their sessions sooner."""
    monkeypatch.delenv("ZHUDAG_LIBRDKAFKA_RECONNECT_BACKOFF_MS")
    monkeypatch.delenv("ZHUDAG_LIBRDKAFKA_FETCH_WAIT_MAX_MS")
    if not pytestconfig.getoption("--full-size"):
        monkeypatch.setenv("ZHUDAG_LIBRDKAFKA_SESSION_TIMEOUT_MS", "2500")
        monkeypatch.setenv("ZHUDAG_LIBRDKAFKA_TRANSACTION_TIMEOUT_MS", "3000")


@pytest.fixture
def long_wait(pytestconfig):
    """The seconds that all the pages may take."""
    return 3600 if pytestconfig.getoption("--real-model") else 600


@pytest.fixture
def bare_cluster(bare_cluster):
    create_topics(cluster := Cluster(bare_cluster.settings.model_copy(update={"partitions": 6})))
    return cluster


@pytest.fixture
def real_settings(spawn, pytestconfig, monkeypatch, tmp_path):
    """Under --real-model, the workers' settings, with the shipped release as the versions `first` and `second` too."""
    if not pytestconfig.getoption("--real-model"):
        return None
    monkeypatch.setenv("REAL_MODEL", "1")
    monkeypatch.setenv("ZHUDAG_MODELS", str(tmp_path / "models"))
    for version in ("first", "second"):
        manifest = shutil.copytree(SHIPPED, tmp_path / "models" / version) / MANIFEST
        manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | {"version": version}))
    if index := pytestconfig.getoption("--witnesses"):
        monkeypatch.setenv("ZHUDAG_WITNESSES", index := str(pytestconfig.invocation_params.dir / index))
    return load_settings(witnesses=index, processes=1)


@pytest.fixture
def pages(pages, real_settings, pytestconfig):
    """Under --real-model, they have the texts of that file, repeated as needed."""
    if not real_settings:
        return pages
    path = pytestconfig.invocation_params.dir / pytestconfig.getoption("--real-model")
    texts = [page.text for page in read_pages([path])]
    return lambda count: [page.model_copy(update={"text": text}) for page, text in zip(pages(count), cycle(texts))]


class Feed:
    """Publishes a fixed list of records, a hundredth of them bad, a few at a time."""

    def __init__(self, stream, pages):
        self.good, self.bad = [page.id for page in pages], [f"bad{n}" for n in range(len(pages) // 100)]
        records = [(stream.topics.for_source(page.source), encode(page), page.id) for page in pages]
        records += [(stream.topics.pages[n % 2], BAD[n % 3], key) for n, key in enumerate(self.bad)]
        random.Random(0).shuffle(records)
        self._records, self._producer = iter(records), stream.cluster.producer({"message.timeout.ms": 0})

    def send(self, count):
        for record in islice(self._records, count):
            self._producer.produce(*record)

    def until(self, condition, seconds=180, most=math.inf):
        """Trickle records in meanwhile, so that every worker has something to do."""
        deadline, sent = time.monotonic() + seconds, 0
        while not condition():
            assert time.monotonic() < deadline, "the condition never came true"
            if (sent := sent + 1) <= most:
                self.send(1)
            time.sleep(0.1)

    def finish(self):
        self.send(None)
        assert self._producer.flush(120) == 0


def is_ready(worker):
    with closing(HTTPConnection("127.0.0.1", worker.logged("Serving")[0]["port"], timeout=30)) as connection:
        connection.request("GET", "/readyz")
        return connection.getresponse().status == 200


def count_with_aborted(cluster, topic):
    places = [TopicPartition(*partition, OFFSET_BEGINNING) for partition in cluster.partitions([topic])]
    records = ends = 0
    with closing(cluster.consumer(None, {"isolation.level": "read_uncommitted"})) as consumer:
        consumer.assign(places)
        while ends < len(places):
            at_end = consumer.poll(60).error() is not None
            records, ends = records + (not at_end), ends + at_end
    return records


def test_every_page_gets_one_event_and_every_bad_record_one_dead_letter(
    stream, kafka, spawn, pages, real_settings, pytestconfig, eventually, long_wait, monkeypatch
):
    count, kills, frozen_seconds = (20_000, 24, 50) if pytestconfig.getoption("--full-size") else (3000, 2, 5)
    monkeypatch.setenv("FAKE_SECONDS_A_PAGE", "0.003")
    feed, chance = Feed(stream, pages(count)), random.Random(0)

    def join():
        workers.append(worker := spawn("worker", "--listen", "0"))
        feed.until(lambda: worker.logged("Worker ready"), most=50)  # a slow start must not use up the records

    def leave():
        (worker := workers.pop(0)).terminate()
        assert worker.wait(120) == 0, worker.log()

    def kill_at_any_moment():
        time.sleep(chance.random() / 2)
        workers.pop(0).kill()
        join()

    def kill_within_a_transaction():
        (worker := workers.pop(0)).send_signal(signal.SIGUSR1)
        feed.until(lambda: worker.poll() is not None)
        assert worker.returncode == -signal.SIGKILL, worker.log()
        join()

    def freeze_past_the_session_and_the_transaction():
        (worker := workers[-1]).send_signal(signal.SIGUSR2)
        feed.until(lambda: psutil.Process(worker.pid).status() == psutil.STATUS_STOPPED)
        thaw = time.monotonic() + frozen_seconds
        feed.until(lambda: time.monotonic() > thaw)
        os.kill(worker.pid, signal.SIGCONT)
        feed.until(lambda: worker.logged("Transaction aborted") and worker.logged("gave this consumer's partitions"))

    def restart_the_broker():
        kafka.run("stop")
        time.sleep(frozen_seconds if kills > 20 else 0)  # the long form outlasts every time-out
        kafka.run("start")

    workers = []
    faults = [kill_within_a_transaction, kill_at_any_moment] * (kills // 2)
    faults[len(faults) // 2 : len(faults) // 2] = [join, leave]
    faults = [join, join, join, *faults, freeze_past_the_session_and_the_transaction, restart_the_broker]
    with Offsets(stream.cluster, stream.topics.pages, stream.cluster.settings.worker_group) as offsets:
        offsets.lag()  # it learns the leaders now, and must outlive them
        for fault in faults:
            feed.send(count // 2 // len(faults))
            fault()
        feed.finish()
        eventually(lambda: not any(with_retry(offsets.lag).values()), long_wait)
    eventually(lambda: all(map(is_ready, workers)))
    while workers:
        leave()  # which also shows that each outlived the freeze and the outage

    assert Counter(stream.ids()) == Counter(feed.good)
    assert Counter(letter.key.decode() for letter in stream.dead_letters()) == Counter(feed.bad)
    if real_settings:
        some, events = pages(count)[:: count // 100], {event.id: event for event in stream.events()}
        for direct in load_releases(real_settings).correct_pages(some):
            assert events[direct.id].event_id == direct.event_id
    aborted = count_with_aborted(stream.cluster, stream.topics.edits) - count
    assert aborted > 0, "no fault struck a transaction"
    print(f"{count:,} events and {len(feed.bad)} dead letters, once each; {kills} kills; {aborted} events aborted")


def test_a_replay_that_is_killed_half_way_resumes_while_live_pages_keep_flowing(
    stream, spawn, pages, pytestconfig, eventually, long_wait, monkeypatch
):
    count = 20_000 if pytestconfig.getoption("--full-size") else 1500
    everything = pages(count + 100)
    old, during, after = everything[:count], everything[count:-50], everything[-50:]
    live_group = stream.cluster.settings.worker_group

    def left(group):
        return backlog(stream.cluster, stream.topics.pages, group)

    stream.publish(old)
    live = spawn("worker", "--model", "first")
    with monkeypatch.context() as doomed:
        doomed.setenv("KILLED_AT_EVENT", str(count // 2))
        replay = spawn("replay", "--model", "second")
    (started,) = eventually(lambda: replay.logged("Replay second"))
    name = started["event"].split()[1].rstrip(":")
    stream.publish(during)
    assert replay.wait(long_wait) == -signal.SIGKILL
    assert count // 2 <= eventually(lambda: left(f"{live_group}.replay.{name}")) < count
    eventually(lambda: left(live_group) == 0, long_wait)

    resumed = [spawn("replay", "--model", "second") for _ in range(2)]
    stream.publish(after)
    assert [process.wait(long_wait) for process in resumed] == [0, 0]
    eventually(lambda: left(live_group) == 0, long_wait)
    assert live.poll() is None
    expected = [(page.id, "first") for page in everything] + [(page.id, "second") for page in old]
    assert Counter((event.id, event.model) for event in stream.events()) == Counter(expected)
