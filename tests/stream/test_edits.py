from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from zhudag.errors import ZhudagError
from zhudag.stream.edits import read_edits
from zhudag_events import encode


@pytest.fixture
def records(fake, pages):
    return [(event.id, encode(event)) for event in fake().correct_pages(pages(3))]


def test_reading_twice_shows_the_events_twice_unless_a_group_is_named(stream, pages):
    group = stream.topics.edits
    stream.publish(pages(5))
    stream.work()
    assert [len(stream.events(name)) for name in (None, None, group, group, None)] == [5, 5, 5, 0, 5]


def test_an_event_that_the_reader_did_not_get_past_is_read_again(stream, records):
    stream.put(stream.topics.edits, records)
    events = read_edits(stream.cluster, stream.topics.edits)
    first = next(events)
    events.close()
    assert stream.events(stream.topics.edits)[0] == first


def test_idle_waits_for_events_behind_the_open_transaction_of_a_killed_worker(stream, records):
    killed = stream.cluster.producer({"transactional.id": stream.topics.edits})
    killed.init_transactions(30)
    killed.begin_transaction()
    killed.produce(stream.topics.edits, records[0][1], partition=0)
    killed.flush()
    stream.put(stream.topics.edits, records[1:])
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(stream.ids)
        wait([reading], timeout=1.5)  # a chance to give up too early
        killed.abort_transaction(30)
        assert reading.result() == ["p1", "p2"]


def test_a_foreign_record_is_reported_after_all_the_others_are_read(stream, records):
    stream.put(stream.topics.edits, [records[0], (b"key", b"junk"), records[1]])
    seen = []
    with pytest.raises(ZhudagError, match="no edit event: 1"):
        seen.extend(event.id for event in read_edits(stream.cluster, until_idle=True))
    assert seen == ["p0", "p1"]


def test_a_group_does_not_pass_an_event_of_a_later_version(stream):
    stream.put(stream.topics.edits, [(b"key", b"\xc3\x0112345678")])
    for _ in range(2):
        with pytest.raises(ZhudagError, match=r"Offset 0 .* upgrade"):
            stream.events(stream.topics.edits)
