"""Clusters that others run: Amazon MSK's sign-in, brokers that refuse or hide properties, and an admin's topics."""

import base64
import json
import sys
import time
from types import SimpleNamespace

import pytest
from confluent_kafka.admin import AdminClient

from zhudag.settings import Settings, load_settings
from zhudag.stream.client.config import client_config
from zhudag.stream.client.topics import create_topics, retention_faults
from zhudag.stream.cluster import Cluster

SIGNER = "aws_msk_iam_sasl_signer"


class StandInSigner:
    """Takes the place of AWS's library, so no credentials are sought. The test broker accepts its unsigned tokens."""

    def __init__(self):
        self.seconds, self.failure, self.regions, self.tokens = 900, None, [], []

    def generate_auth_token(self, region):
        self.regions.append(region)
        if self.failure:
            raise self.failure
        now = time.time()
        parts = {"alg": "none"}, {"sub": "editor", "iat": int(now) - 5, "exp": int(now) + 900}
        encoded = (base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts)
        self.tokens.append(".".join([*encoded, ""]))
        return self.tokens[-1], int((now + self.seconds) * 1000)


@pytest.fixture
def signer(command, stream, kafka, monkeypatch):
    monkeypatch.setitem(sys.modules, SIGNER, SimpleNamespace(MSKAuthTokenProvider=(signer := StandInSigner())))
    monkeypatch.setenv("ZHUDAG_BROKERS", kafka.secure.address)
    monkeypatch.setenv("ZHUDAG_LIBRDKAFKA_SSL_CA_LOCATION", str(kafka.secure.certificate))
    monkeypatch.setenv("ZHUDAG_MSK_REGION", "us-east-1")
    return signer


def test_every_client_signs_in_to_msk_and_no_token_is_logged(signer, command, stream, pages, monkeypatch):
    monkeypatch.setenv("ZHUDAG_LIBRDKAFKA_DEBUG", "conf,security")
    stream.publish(pages(5))
    log = command("worker", "--until-idle").err
    assert "OAUTHBEARER" in log and not any(token in log for token in signer.tokens)
    assert (len(stream.ids()), set(signer.regions)) == (5, {"us-east-1"})


def test_a_token_is_renewed_before_it_expires(signer, eventually):
    signer.seconds = 2
    cluster = Cluster(load_settings())
    made = len(signer.tokens)
    eventually(lambda: len(signer.tokens) > made, 60)
    assert cluster.topics.ocr in cluster.topic_names()


def test_missing_credentials_and_a_missing_extra_are_named(signer, command, monkeypatch):
    signer.failure = ValueError("AWS Credentials can not be empty")
    assert "Check that this process has AWS credentials" in command("status", status=1).err
    monkeypatch.setitem(sys.modules, SIGNER, None)
    assert "its `msk` extra" in command("status", status=1).err


def test_the_group_protocol_is_pinned():
    assert client_config(Settings(), "consumer", {})["group.protocol"] == "classic"


def test_topics_are_made_without_a_property_that_the_broker_refuses(bare_cluster, monkeypatch):
    create = AdminClient.create_topics

    def refusing(admin, topics, **options):
        for topic in topics:
            if "min.compaction.lag.ms" in topic.config:
                topic.config = topic.config | {"min.compaction.lag.ms": "forbidden"}
        return create(admin, topics, **options)

    monkeypatch.setattr(AdminClient, "create_topics", refusing)
    reports = create_topics(bare_cluster)
    assert all(report.created for report in reports)
    assert reports[0].differences[0].startswith("min.compaction.lag.ms is 0, not 604800000.")
    assert bare_cluster.topic_config(bare_cluster.topics.ocr)["cleanup.policy"] == "compact"


def test_a_broker_that_reports_no_properties_can_be_used(stream, pages, monkeypatch):
    monkeypatch.setattr(Cluster, "topic_config", lambda cluster, topic: {})
    assert not any(report.differences for report in create_topics(stream.cluster))
    assert list(retention_faults(stream.cluster)) == []
    assert stream.publish(pages(3)) == 3


def test_min_insync_replicas_is_set_unless_no_write_could_meet_it(command, bare_cluster):
    options = ["topics", "create", "--min-insync-replicas", "2"]
    assert "nothing could be written" in command(*options, "--replication-factor", "1", status=1).err
    assert "its replication factor is 1, below the 2" in command(*options).err  # the broker's default
    assert {bare_cluster.topic_config(topic)["min.insync.replicas"] for topic in bare_cluster.topics} == {"2"}


def test_a_worker_warns_of_topics_that_lose_records(command, stream, configure_topic):
    configure_topic(stream.topics.documents, "retention.ms", 604_800_000)  # no matter, as it is only compacted
    assert list(retention_faults(stream.cluster)) == []
    configure_topic(stream.topics.documents, "cleanup.policy", "compact,delete")
    configure_topic(stream.topics.edits, "cleanup.policy", "compact")
    log = command("worker", "--until-idle").err
    assert f"{stream.topics.documents} has retention.ms=604800000" in log and "pages.edits is compacted" in log
