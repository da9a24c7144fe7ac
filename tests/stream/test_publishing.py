import psutil
import pytest

from zhudag.errors import ZhudagError
from zhudag.settings import Settings
from zhudag.stream.client import producer
from zhudag.stream.client.topics import create_topics
from zhudag.stream.cluster import Cluster
from zhudag.stream.publishing import Publisher
from zhudag_events import MAX_PAGE_CHARACTERS, Page, decode


def test_topics_keep_everything_and_only_pages_are_compacted(bare_cluster):
    assert [report.created for report in create_topics(bare_cluster)] == [True] * 5
    configs = [bare_cluster.topic_config(topic) for topic in bare_cluster.topics]
    assert [config["cleanup.policy"] for config in configs] == ["compact", "compact", "delete", "delete"]
    assert {config["retention.ms"] for config in configs} == {"-1"}


def test_creating_again_changes_nothing_and_reports_what_differs(stream, limit_topic):
    limit_topic(stream.topics.edits, 5000)
    reports = create_topics(stream.cluster)
    assert not any(report.created for report in reports)
    ((name, _, (difference,)),) = [report for report in reports if report.differences]
    assert name == stream.topics.edits and difference.startswith("max.message.bytes is 5000, not 8388608.")


def test_topics_with_other_partitions_or_fewer_replicas_than_were_asked_for_are_reported(stream, command):
    assert command("topics", "create").err == ""
    warnings = command("topics", "create", "--partitions", "12", "--replication-factor", "3").err
    assert warnings.count("it has 2 partitions, not 12") == 4  # the replays' topic always has one
    assert warnings.count("its replication factor is 1, below the 3") == 5


def test_pages_go_to_the_topic_of_their_source_keyed_by_id(stream, pages):
    sent = [*pages(12), Page(id="largest", source="ocr", text="𝔞" * MAX_PAGE_CHARACTERS, before="ཀ" * 100_000)]
    assert stream.publish(sent) == 13
    for topic, sources in [(stream.topics.ocr, {"ocr"}), (stream.topics.documents, {"pdf", "epub", "typed"})]:
        found = {record.key.decode(): decode(record.value, Page) for record in stream.records(topic)}
        assert found == {page.id: page for page in sent if page.source in sources}


def test_keys_are_partitioned_as_java_does(stream):
    # murmur2 of each key, from Apache Kafka's own UtilsTest
    hashes = {"21": -973932308, "foobar": -790332482, "a-little-bit-long-string": -985981536, "abc": 479470107}
    stream.publish(Page(id=key, source="ocr", text="") for key in hashes)
    found = {record.key.decode(): record.partition for record in stream.records(stream.topics.ocr)}
    assert found == {key: (value & 0x7FFFFFFF) % 2 for key, value in hashes.items()}


def test_a_page_too_large_for_its_topic_is_named_and_those_before_it_arrive(stream, limit_topic):
    limit_topic(stream.topics.ocr, 5000)
    with pytest.raises(ZhudagError, match=r"Page 'big' is too large.*max\.message\.bytes"):
        stream.publish([Page(id="small", source="ocr", text="ཀ"), Page(id="big", source="ocr", text="ཀ" * 5000)])
    assert [record.key for record in stream.records(stream.topics.ocr)] == [b"small"]


def test_a_record_that_the_broker_rejects_is_an_error(stream, limit_topic):
    publisher = Publisher(stream.cluster)
    limit_topic(stream.topics.ocr, 100)
    with pytest.raises(ZhudagError, match=r"did not take every page.*too large.*acknowledged 0"):
        publisher.publish([Page(id="p", source="ocr", text="".join(map(chr, range(0x4E00, 0x5E00))))])


def test_missing_topics_are_an_error_and_are_not_created(bare_cluster):
    for _ in range(2):
        with pytest.raises(ZhudagError, match=r"Missing topics.*zhudag topics create"):
            Publisher(bare_cluster)


def test_an_unreachable_broker_is_an_error(dead_address):
    with pytest.raises(ZhudagError, match=f"No Kafka broker answers at {dead_address}"):
        Cluster(Settings(brokers=dead_address))


def test_a_cluster_can_end_its_threads_for_a_fork(bare_cluster):
    before = psutil.Process().num_threads()
    with bare_cluster.disconnected():
        assert psutil.Process().num_threads() < before
    assert isinstance(bare_cluster.topic_names(), set)


def test_pages_are_not_queued_faster_than_the_broker_takes_them(stream, monkeypatch):
    """Or on a slow link, they would run out of time in the queue."""
    monkeypatch.setattr(producer, "QUEUE_BYTES", 30_000)
    slow = stream.with_settings(librdkafka={"linger.ms": "50"})
    sender, queued = producer.CheckedProducer(slow.cluster, [stream.topics.ocr]), []
    for number in range(100):
        sender.send(producer.ProducerRecord(stream.topics.ocr, b"%d" % number, bytes(3000)))
        queued.append(number + 1 - sender.delivered)
    sender.flush()
    assert (max(queued) <= 10, sender.delivered) == (True, 100)
