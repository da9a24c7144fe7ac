import itertools
import json
import logging
import os
import runpy
import socket
import subprocess
import sys
import time
from pathlib import Path
from uuid import uuid4

import pytest
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from zhudag.settings import Settings
from zhudag.stream.client.consumer import scan
from zhudag.stream.client.topics import create_topics
from zhudag.stream.cluster import Cluster
from zhudag.stream.dead_letters import read_dead_letters
from zhudag.stream.edits import read_edits
from zhudag.stream.publishing import Publisher
from zhudag.stream.worker import frozen_heap, run_worker
from zhudag_events import Page

FAKE_CORRECTOR = str(Path(__file__).parents[1] / "fake_corrector.py")
FakeCorrector = runpy.run_path(FAKE_CORRECTOR)["FakeCorrector"]

# A test makes dozens of clients, and with the usual values each waits 50 ms to connect and 100 ms to see a topic's end.
BRISK = {"reconnect.backoff.ms": "20", "fetch.wait.max.ms": "20"}


@pytest.fixture(autouse=True)
def no_settings_from_outside(monkeypatch):
    for name in [name for name in os.environ if name.upper().startswith("ZHUDAG_") and name != "ZHUDAG_MODELS"]:
        monkeypatch.delenv(name)


@pytest.fixture
def dead_address():
    """An address that is ours for the test, and where nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture
def fake():
    return FakeCorrector


@pytest.fixture
def pages():
    """`pages(n)` makes n different pages, of all four sources."""
    sources = ["ocr", "pdf", "ocr", "epub", "ocr", "typed"]
    return lambda count: [Page(id=f"p{n}", source=sources[n % 6], text=f"བྱད་ཆུབ། {n}") for n in range(count)]


class Stream:
    """Topics of one test's own, and what a user does with them."""

    def __init__(self, cluster):
        self.cluster, self.topics = cluster, cluster.topics

    def publish(self, pages):
        return Publisher(self.cluster).publish(pages)

    def put(self, topic, records):
        """Write (key, value) records to partition 0, as another program would."""
        producer = self.cluster.producer({})
        for key, value in records:
            producer.produce(topic, value, key, partition=0)
        assert producer.flush(30) == 0

    def work(self, corrector=None, group="workers"):
        group = self.cluster.settings.topic_prefix + group
        return list(run_worker(self.cluster, corrector or FakeCorrector(), group, until_idle=True))

    def events(self, group=None):
        return list(read_edits(self.cluster, group, until_idle=True))

    def ids(self):
        return sorted(event.id for event in self.events())

    def records(self, topic):
        return list(scan(self.cluster, [topic]))

    def dead_letters(self):
        return list(read_dead_letters(self.cluster))

    def with_settings(self, **changes):
        """The same topics through another connection."""
        return Stream(Cluster(Settings(**dict(self.cluster.settings) | changes)))


@pytest.fixture
def bare_cluster(kafka):
    return Cluster(Settings(brokers=kafka.address, topic_prefix=f"{uuid4().hex[:8]}.", partitions=2, librdkafka=BRISK))


@pytest.fixture
def stream(bare_cluster):
    create_topics(bare_cluster)
    return Stream(bare_cluster)


@pytest.fixture
def configure_topic(bare_cluster, eventually):
    def alter(topic, name, value):
        entry = ConfigEntry(name, str(value), incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource("topic", topic, incremental_configs=[entry])
        bare_cluster.admin.incremental_alter_configs([resource])[resource].result()
        eventually(lambda: bare_cluster.topic_config(topic)[name] == str(value))

    def configure(topic, name, value):
        alter(topic, name, value)
        # The broker reports a change a moment before its logs obey it, but it finishes one change before the next.
        alter(topic, "file.delete.delay.ms", next(delays))

    delays = itertools.count(1000)
    return configure


@pytest.fixture
def limit_topic(configure_topic):
    return lambda topic, size: configure_topic(topic, "max.message.bytes", size)


@pytest.fixture
def eventually():
    """`eventually(condition)` returns its first true value. The limit only keeps a broken test from hanging."""

    def wait(condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(0.1)
        return found

    return wait


@pytest.fixture
def command(bare_cluster, zhudag, monkeypatch):
    """The `zhudag` command in this process, on the test's topics. `--model M` gives a fake corrector of version M."""
    monkeypatch.setenv("ZHUDAG_BROKERS", bare_cluster.settings.brokers)
    monkeypatch.setenv("ZHUDAG_TOPIC_PREFIX", bare_cluster.settings.topic_prefix)
    for name, value in BRISK.items():
        monkeypatch.setenv(f"ZHUDAG_LIBRDKAFKA_{name.replace('.', '_').upper()}", value)
    monkeypatch.setattr("zhudag.corrector.loading.load_releases", FakeCorrector.load)
    monkeypatch.setattr(logging.getLogger(), "handlers", [])

    def run(*arguments, status=0):
        with frozen_heap():  # or the collection before a worker forks would walk all that the tests have loaded
            result = zhudag(*arguments)
        assert result.status == status, result.err
        return result

    return run


@pytest.fixture
def spawn(command, tmp_path, pytestconfig, monkeypatch):
    """As `command`, but in a process of its own, whose `log()` gives its JSON entries. It rebalances quickly."""
    monkeypatch.setenv("ZHUDAG_LOG_FORMAT", "json")
    if not pytestconfig.getoption("--full-size"):
        monkeypatch.setenv("ZHUDAG_LIBRDKAFKA_HEARTBEAT_INTERVAL_MS", "250")
    processes = []

    def start(*arguments):
        path = tmp_path / f"process-{len(processes)}.log"
        with path.open("wb") as log:
            processes.append(process := subprocess.Popen([sys.executable, FAKE_CORRECTOR, *arguments], stderr=log))
        process.log = lambda: [json.loads(line) for line in path.read_text().split("\n")[:-1]]
        process.logged = lambda words: [entry for entry in process.log() if words in entry["event"]]
        return process

    yield start
    for process in processes:
        process.kill()
        process.wait()
