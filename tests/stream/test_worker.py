import hashlib
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Condition, Event

import pytest
from confluent_kafka import KafkaError, KafkaException

from zhudag import Corrector
from zhudag.errors import EngineFaultError, ZhudagError
from zhudag.stream import worker
from zhudag.stream.client import fetcher
from zhudag.stream.monitoring.health import Health
from zhudag.stream.transactions import Transactions
from zhudag_events import MAX_DEAD_LETTER_BYTES, Page, encode


def impatient(stream, milliseconds):
    limits = dict.fromkeys(["max.poll.interval.ms", "session.timeout.ms"], str(milliseconds))
    return stream.with_settings(librdkafka=limits | {"heartbeat.interval.ms": "200"})


def as_a_pool(correct_pages):
    """What the worker takes for a corrector with two processes."""
    pool = Corrector.__new__(Corrector)
    pool.processes, pool.releases, pool.start_processes = 2, {"ocr": "fake", "typed": "fake"}, lambda: None
    pool.correct_pages = correct_pages
    return pool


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
    stream.put(stream.topics.documents, [(b"%d" % number, b"junk") for number in range(300)])
    with pytest.raises(ZhudagError, match=r"(?s)the limit is 200.*single-object header.*--max-dead-letters"):
        stream.work()
    assert len(stream.dead_letters()) <= 200
    stream.cluster.settings = stream.cluster.settings.model_copy(update={"max_dead_letters": 1000})
    stream.work()
    assert sorted(letter.offset for letter in stream.dead_letters()) == list(range(300))


@pytest.mark.parametrize("pooled", [False, True])
def test_after_an_abort_the_pages_are_read_again_and_readers_see_each_once(stream, fake, pages, monkeypatch, pooled):
    monkeypatch.setattr(worker, "FIRST_BYTES_A_PROCESS", 2**13)  # so that other batches are open at the aborts
    deliver, calls = Transactions._deliver, []

    def fail_after_sending(self, outcomes):
        deliver(self, outcomes)
        calls.append(len(outcomes))
        if len(calls) in (1, 3):
            raise KafkaException(KafkaError(KafkaError._MSG_TIMED_OUT))

    monkeypatch.setattr(Transactions, "_deliver", fail_after_sending)
    stream.cluster.transaction_bytes = 5000  # so that one abort falls in the middle of a batch
    stream.publish(pages(300))
    stream.work(as_a_pool(fake().correct_pages) if pooled else fake())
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
    """The first worker holds a batch until the second has joined and has had pages."""
    stream.publish(pages(1000))
    first_busy, second_busy = Event(), Event()

    def dawdle(_):
        first_busy.set()
        second_busy.wait(120)

    with ThreadPoolExecutor() as pool:
        first = pool.submit(stream.work, fake("first", on_batch=dawdle))
        assert first_busy.wait(120)
        stream.work(fake("second", on_batch=lambda _: second_busy.set()))
        events = stream.events()  # either worker ends only when the whole group is done
        first.result()
    assert ids(events) == ids(pages(1000))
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


def test_a_backlog_on_one_topic_does_not_hold_up_the_other(stream, fake, monkeypatch):
    monkeypatch.setattr(fetcher, "FULL_BYTES", 2**20)  # so that the backlog is paused and resumed several times
    backlog = [Page(id=f"old{n}", source="ocr", text="ཀ" * 1000) for n in range(4000)]
    stream.publish(backlog)
    order = []

    def note(batch):
        if not order:
            stream.publish([Page(id="new", source="typed", text="ཀ")])
        order.extend(page.id for page in batch)
        time.sleep(0.01 if "new" in order else 0.03 * len(batch))  # so that the new page has 30 seconds to arrive

    stream.work(fake(on_batch=note))
    assert order.index("new") < 1000
    assert sorted(order) == sorted([*ids(backlog), "new"])


def test_a_batch_that_outlasts_the_poll_interval_is_committed_at_the_first_try(stream, fake, pages):
    stream.publish(pages(1))
    batches = []

    def slowly(batch):
        batches.append(batch)
        assert len(batches) == 1
        time.sleep(5)

    impatient(stream, 3500).work(fake(on_batch=slowly))
    assert (stream.ids(), len(batches)) == (["p0"], 1)


def test_a_worker_that_has_stalled_says_so_and_gives_up_its_pages(stream, fake, pages):
    stream.publish(pages(10))
    health, verdicts = Health(stall_seconds=0.5), []

    def hang_until_another_has_done_it_all(_):
        stream.work(fake("other"))
        verdicts.append(health.why_dead())

    cluster, group = impatient(stream, 1500).cluster, stream.cluster.settings.topic_prefix + "workers"
    stalling = fake(on_batch=hang_until_another_has_done_it_all)
    list(worker.run_worker(cluster, stalling, group, until_idle=True, health=health))
    assert "has not turned" in verdicts[0]
    assert sorted((event.id, event.model) for event in stream.events()) == [(name, "other") for name in ids(pages(10))]


def test_running_out_of_memory_makes_the_following_batches_smaller(stream, fake, pages):
    sizes = []

    def room_for_forty(batch):
        sizes.append(len(batch))
        if len(batch) > 40:
            raise RuntimeError("CUDA out of memory")

    stream.publish(pages(500))
    stream.work(fake(on_batch=room_for_forty))
    assert (stream.ids(), stream.dead_letters()) == (ids(pages(500)), [])
    assert 1 <= sum(size > 40 for size in sizes) <= 2


def test_the_new_group_protocol_works_too(stream, pages):
    stream.publish(pages(50))
    stream.with_settings(librdkafka={"group.protocol": "consumer"}).work()
    assert stream.ids() == ids(pages(50))


def test_the_next_batch_is_corrected_while_one_is_committed(stream, fake, pages, monkeypatch):
    stream.put(stream.topics.ocr, [(page.id, encode(page)) for page in pages(1000)])
    deliver, batches, overlapped = Transactions._deliver, [], []
    ahead = Condition()

    def begin(batch):
        with ahead:
            batches.append(batch)
            ahead.notify()
        time.sleep(0.2)  # so that the rest of the topic has arrived

    def deliver_once_the_next_has_begun(self, results):
        if not overlapped:
            with ahead:
                overlapped.append(ahead.wait_for(lambda: len(batches) > 1, 120))
        deliver(self, results)

    monkeypatch.setattr(Transactions, "_deliver", deliver_once_the_next_has_begun)
    stream.work(fake(on_batch=begin))
    assert overlapped == [True]
    assert stream.ids() == ids(pages(1000))


def test_a_pool_starts_on_the_next_batch_before_it_has_finished_one_and_they_commit_in_order(stream, fake, pages):
    sent, overtaken, waits = pages(3000), Event(), []
    stream.put(stream.topics.ocr, [(page.id, encode(page)) for page in sent])

    def let_the_second_batch_end_first(batch):
        yield from fake().correct_pages(batch)
        if batch[0] == sent[0]:
            waits.append(overtaken.wait(60))
        elif batch[0] in sent:
            overtaken.set()

    pool = as_a_pool(let_the_second_batch_end_first)
    assert [each.page for commit in stream.work(pool) for each in commit.corrected] == sent
    assert (waits, stream.ids()) == ([True], ids(sent))
