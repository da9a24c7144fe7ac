import hashlib
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from confluent_kafka import KafkaError, KafkaException

from zhudag.errors import ZhudagError
from zhudag.stream import worker
from zhudag.stream.outcomes import EngineFaultError
from zhudag.stream.transactions import Transactions
from zhudag_events import MAX_DEAD_LETTER_BYTES, Page, encode


def ids(pages):
    return sorted(page.id for page in pages)


def test_every_page_of_both_topics_gets_one_event_and_a_second_run_adds_none(stream, fake, pages):
    assert stream.work() == []
    sent = pages(700)
    stream.publish(sent)
    assert sum(commit.events for commit in stream.work()) == 700
    assert sum(commit.events for commit in stream.work()) == 0
    assert sorted(stream.events(), key=lambda event: int(event.id[1:])) == list(fake().correct_pages(sent))


def test_bad_records_become_dead_letters_and_the_partition_goes_on(stream, fake, limit_topic):
    limit_topic(stream.topics.edits, 20_000)

    def record(name, text):
        return name.encode(), encode(Page.model_construct(id=name, source="ocr", text=text))

    records = [
        record("first", "ཀ"),
        (b"junk", b"\xff\x00"),
        (b"empty", b""),
        (b"tombstone", None),
        record("long", "ཀ" * 200_001),
        record("poison", "poison"),
        record("noisy", "ད" * 1000),
        record("last", "ཀ"),
    ]
    stream.put(stream.topics.ocr, records)
    stream.work(fake(faults={"poison": IndexError("no such syllable")}))
    assert stream.ids() == ["first", "last"]
    letters = {letter.key: letter for letter in stream.dead_letters()}
    assert {key: (letter.offset, letter.cause) for key, letter in letters.items()} == {
        b"junk": (1, "malformed"),
        b"empty": (2, "malformed"),
        b"long": (4, "too_large"),
        b"poison": (5, "engine_error"),
        b"noisy": (6, "event_too_large"),
    }
    assert letters[b"poison"].detail == "IndexError: no such syllable"
    long, value = letters[b"long"], records[4][1]
    assert (long.topic, long.partition, long.size) == (stream.topics.ocr, 0, len(value))
    assert (long.record, long.sha256) == (value[:MAX_DEAD_LETTER_BYTES], hashlib.sha256(value).hexdigest())


def test_a_device_fault_stops_the_worker_and_the_next_one_loses_nothing(stream, fake, pages):
    sent = pages(20)
    stream.publish(sent)
    with pytest.raises(EngineFaultError, match="illegal memory access"):
        stream.work(fake(faults={sent[7].text: RuntimeError("CUDA error: an illegal memory access")}))
    stream.work()
    assert (stream.ids(), stream.dead_letters()) == (ids(sent), [])


def test_a_flood_of_dead_letters_stops_the_worker_until_it_is_allowed(stream):
    stream.put(stream.topics.documents, [(b"%d" % number, b"{}") for number in range(300)])
    with pytest.raises(ZhudagError, match=r"(?s)the limit is 200.*single-object header.*--max-dead-letters"):
        stream.work()
    assert len(stream.dead_letters()) <= 200
    stream.cluster.settings = stream.cluster.settings.model_copy(update={"max_dead_letters": 1000})
    stream.work()
    assert sorted(letter.offset for letter in stream.dead_letters()) == list(range(300))


def test_after_an_abort_the_worker_reads_the_pages_again_and_readers_see_each_once(stream, pages, monkeypatch):
    deliver, calls = Transactions._deliver, []

    def fail_after_sending(self, outcomes):
        deliver(self, outcomes)
        calls.append(len(outcomes))
        if len(calls) in (1, 3):
            raise KafkaException(KafkaError(KafkaError._MSG_TIMED_OUT))

    monkeypatch.setattr(Transactions, "_deliver", fail_after_sending)
    monkeypatch.setattr(worker, "TRANSACTION_BYTES", 5000)  # so that one abort falls in the middle of a batch
    stream.publish(pages(300))
    stream.work()
    assert sum(calls) > 300
    assert stream.ids() == ids(pages(300))


def test_a_broker_that_keeps_rejecting_events_stops_the_worker_and_nothing_is_lost(stream, fake, pages, limit_topic):
    stream.publish(pages(10))
    with pytest.raises(ZhudagError, match="too large"):
        stream.work(fake(on_batch=lambda _: limit_topic(stream.topics.edits, 100)))
    limit_topic(stream.topics.edits, 100_000)
    stream.work()
    assert stream.ids() == ids(pages(10))


def test_a_worker_that_joins_in_the_middle_of_a_batch_takes_a_share_without_duplicates(stream, fake, pages):
    """The first worker holds a batch while the second joins, and dawdles until the second has had pages."""
    stream.publish(pages(6000))
    first_busy, second_busy = Event(), Event()

    def dawdle(_):
        first_busy.set()
        second_busy.wait(1)

    with ThreadPoolExecutor() as pool:
        first = pool.submit(stream.work, fake("first", on_batch=dawdle))
        assert first_busy.wait(60)
        stream.work(fake("second", on_batch=lambda _: second_busy.set()))
        events = stream.events()  # either worker ends only when the whole group is done
        first.result()
    assert ids(events) == ids(pages(6000))
    assert {event.model for event in events} == {"first", "second"}


def test_idle_is_reached_when_the_input_ends_in_an_aborted_transaction(stream, pages):
    producer = stream.cluster.producer({"transactional.id": stream.topics.ocr})
    producer.init_transactions(30)
    for page, finish in zip(pages(2), [producer.commit_transaction, producer.abort_transaction], strict=True):
        producer.begin_transaction()
        producer.produce(stream.topics.ocr, encode(page), page.id, partition=0)
        producer.flush()
        finish(30)
    stream.work()
    assert stream.ids() == ["p0"]


def test_the_worker_survives_a_broker_restart_between_two_transactions(stream, kafka, fake, pages):
    batches = []

    def restart_at_the_second(batch):
        batches.append(batch)
        if len(batches) == 2:
            kafka.run("stop")
            kafka.run("start")

    stream.publish(pages(600))
    stream.work(fake(on_batch=restart_at_the_second))
    assert len(batches) > 2
    assert stream.ids() == ids(pages(600))
