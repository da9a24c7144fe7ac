"""The parts of the loop that need no broker."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zhudag.cli.logs import seconds_left
from zhudag.stream.client.fetcher import FULL_BYTES, ConsumerRecord, PrefetchQueue
from zhudag.stream.monitoring.health import Health
from zhudag.stream.replay.diff import differences
from zhudag.stream.worker import BATCH_SECONDS, BatchSizer
from zhudag_events import Edit

seeded = settings(derandomize=True, deadline=None, max_examples=100, database=None)


@seeded
@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 1), st.integers(0, 900))), st.randoms())
def test_prefetch_gives_each_record_once_and_in_its_partition_s_order(shapes, random):
    records = [ConsumerRecord(topic, number, at, None, bytes(size)) for at, (topic, number, size) in enumerate(shapes)]
    prefetch, taken = PrefetchQueue(), []
    for record in records:
        prefetch.add(record)
    prefetch.drop({("a", 1)})
    while batch := prefetch.take(random.randint(1, 5), random.randint(1, 2000)):
        committed = random.randint(1, len(batch))
        taken += batch[:committed]
        prefetch.put_back(batch[committed:])
    assert sorted(taken, key=lambda record: record.topic_partition) == sorted(
        r for r in records if r.topic_partition != ("a", 1)
    )


def test_topics_take_turns_even_in_batches_of_one_and_an_idle_topic_saves_up_none():
    prefetch = PrefetchQueue()
    for offset in range(100):
        prefetch.add(ConsumerRecord("busy", 0, offset))
    prefetch.take(50, 10**6)
    for offset in range(10):
        prefetch.add(ConsumerRecord("quiet", 0, offset))
    assert [prefetch.take(1, 1)[0].topic for _ in range(10)].count("quiet") == 5


def test_a_full_topic_stays_paused_until_most_of_it_is_taken():
    prefetch, full = PrefetchQueue(), []
    for offset in range(10):
        prefetch.add(ConsumerRecord("a", 0, offset, None, bytes(FULL_BYTES // 10)))
    while prefetch:
        full.append(prefetch.full_topics() == {"a"})
        prefetch.take(1, 1)
    assert full == [True] * 8 + [False] * 2


@pytest.mark.parametrize(("bytes_a_second", "expected"), [(10, 10 * BATCH_SECONDS), (10**9, 2**19)])
def test_batches_settle_at_what_the_engine_does_in_time(bytes_a_second, expected):
    sizer = BatchSizer(2**19)
    for _ in range(5):
        sizer.took(sizer.bytes, sizer.bytes / bytes_a_second, records=100)
    assert sizer.bytes == pytest.approx(expected, abs=1)


def test_a_batch_of_slow_pages_has_one_for_each_process_unless_memory_ran_out():
    sizer = BatchSizer(10**7, processes=8)
    sizer.took(600_000, 3 * BATCH_SECONDS, records=1)
    assert sizer.bytes == 8 * 600_000
    sizer.ran_out_of_memory(sizer.bytes)
    sizer.took(600_000, 3 * BATCH_SECONDS, records=1)
    assert sizer.bytes < 5 * 600_000


def test_batches_grow_back_slowly_after_memory_ran_out():
    sizer, sizes = BatchSizer(2**19), []
    sizer.ran_out_of_memory(10_000)
    for _ in range(500):
        sizer.took(sizer.bytes, 0.001, records=100)
        sizes.append(sizer.bytes)
    assert sizes[50] < 10_000 and sizes[-1] == 2**19


def test_health_follows_the_loop():
    now = [0]
    health = Health(60, lambda: now[0])
    assert (health.why_dead(), health.why_unready()) == (None, "not a member of the consumer group")
    health.member, now[0] = True, 61
    assert health.why_dead() == health.why_unready() == "the loop has not turned for 61 seconds"
    health.beat()
    health.connected = False
    assert (health.why_dead(), health.why_unready()) == (None, "no broker answers")


def test_time_left_is_unknown_until_something_is_done():
    assert [seconds_left(0, 10, 300), seconds_left(100, 10, 300)] == [None, 30]


def edit(start, end, replacement="ང", tier="confident", confidence=0.9):
    return Edit(**locals(), original="ད" * (end - start), kind="spelling", stage="model")


def test_edits_are_told_apart_as_kept_added_dropped_and_changed():
    old = [edit(0, 1), edit(2, 3), edit(4, 5), edit(6, 7), edit(8, 11), edit(20, 20), edit(20, 21)]
    new = [
        edit(0, 1, confidence=0.99),
        edit(3, 4),
        edit(4, 5, "ན"),
        edit(6, 7, tier="suggested"),
        edit(9, 10),
        edit(20, 21),
    ]
    expected = ["kept", "dropped", "added", "changed", "changed", "changed", "dropped", "kept"]
    assert [one.change for one in differences(old, new)] == expected


_edits = st.lists(st.integers(0, 20)).map(sorted).map(lambda at: list(map(edit, at[::2], at[1::2])))


@seeded
@given(_edits, _edits)
def test_differences_account_for_every_edit_once(old, new):
    found = differences(old, new)
    assert ([one.old for one in found if one.old], [one.new for one in found if one.new]) == (old, new)
    assert {one.change for one in differences(old, old)} <= {"kept"}
