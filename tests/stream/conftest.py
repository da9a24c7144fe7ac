import os
import runpy
import shutil
import socket
import subprocess
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import pytest
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from zhudag.settings import Settings
from zhudag.stream.cluster import Cluster
from zhudag.stream.edits import read_edits
from zhudag.stream.intake import Intake
from zhudag.stream.publishing import Publisher
from zhudag.stream.topics import create_topics
from zhudag.stream.worker import run_worker
from zhudag_events import DeadLetter, Page, decode

FakeCorrector = runpy.run_path(str(Path(__file__).with_name("fake_engine.py")))["FakeCorrector"]


@pytest.fixture(autouse=True)
def no_settings_from_outside(monkeypatch):
    for name in [name for name in os.environ if name.upper().startswith("ZHUDAG_") and name != "ZHUDAG_MODELS"]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def local_kafka():
    return Path(__file__).parents[2] / "deploy" / "local-kafka"


@pytest.fixture(scope="session")
def kafka(local_kafka, tmp_path_factory):
    """Apache Kafka, on ports and in a folder of its own. `kafka.run("stop")` and `kafka.run("start")` restart it."""
    if missing := [program for program in ("java", "mvn") if not shutil.which(program)]:
        refuse = pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip
        refuse(f"The broker tests need Java 17 and Maven to run Apache Kafka; not found: {', '.join(missing)}")
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        port, controller_port = (str(server.getsockname()[1]) for server in (first, second))
    where = ["--port", port, "--controller-port", controller_port, "--data", tmp_path_factory.mktemp("kafka")]

    def run(action):
        subprocess.run([local_kafka, action, *where], check=True)

    try:
        run("start")
        yield SimpleNamespace(address=f"127.0.0.1:{port}", run=run)
    finally:
        run("stop")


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
        with closing(Intake(self.cluster, [topic], None)) as intake:
            return [record for batch in intake.batches(until_idle=True) for record in batch if record.value is not None]

    def dead_letters(self):
        return [decode(record.value, DeadLetter) for record in self.records(self.topics.dead)]


@pytest.fixture
def bare_cluster(kafka):
    return Cluster(Settings(brokers=kafka.address, topic_prefix=f"{uuid4().hex[:8]}.", partitions=2))


@pytest.fixture
def stream(bare_cluster):
    create_topics(bare_cluster)
    return Stream(bare_cluster)


@pytest.fixture
def limit_topic(bare_cluster):
    """`limit_topic(name, size)` sets a topic's max.message.bytes."""

    def limit(topic, size):
        entry = ConfigEntry("max.message.bytes", str(size), incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource("topic", topic, incremental_configs=[entry])
        bare_cluster.admin.incremental_alter_configs([resource])[resource].result()
        while bare_cluster.topic_config(topic)["max.message.bytes"] != str(size):
            pass

    return limit
