import multiprocessing
import subprocess
import sys
from itertools import count, islice

import pytest

from zhudag.corrector import Corrector, devices, pool
from zhudag.errors import EngineFaultError
from zhudag.ingest import read_pages
from zhudag.samples import PAGES


@pytest.fixture
def pages(monkeypatch):
    monkeypatch.setitem(devices.BATCH_CHARACTERS, "cpu", 600)
    return list(read_pages([PAGES])) * 3


@pytest.mark.parametrize("forks", [True, False] if sys.platform == "linux" else [False])
def test_several_processes_give_the_events_of_one(corrector, pages, monkeypatch, forks):
    monkeypatch.setattr(pool, "can_fork", lambda device: forks)
    several = Corrector("shipped", processes=2)
    assert list(several.correct_pages(pages)) == list(corrector.correct_pages(pages))
    assert list(several.estimate_pages(pages)) == list(corrector.estimate_pages(pages))


def test_endless_input_is_read_only_a_little_ahead(pages):
    read = count()
    events = Corrector("shipped", processes=2).correct_pages(pages[0] for _ in read)
    assert len(list(islice(events, 10))) == 10
    assert next(read) < 50


def test_a_killed_process_is_an_error_and_not_a_gap(pages):
    others = set(multiprocessing.active_children())
    several = Corrector("shipped", processes=2)
    events = several.correct_pages(pages * 10)
    next(events)
    (set(multiprocessing.active_children()) - others).pop().kill()
    with pytest.raises(EngineFaultError, match="killed"):
        list(events)


def test_the_processes_end_with_their_parent():
    script = (
        "import os; from zhudag import Corrector; kept = Corrector('shipped', processes=3); os.kill(os.getpid(), 9)"
    )
    # They share its output, so this returns only once all have ended.
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=300).returncode == -9


@pytest.mark.skipif(sys.platform != "linux", reason="needs process groups")
def test_a_signal_to_the_whole_group_is_for_the_parent_alone():
    assert (
        run_with_a_pool("""
signal.signal(signal.SIGTERM, lambda *_: None)
def busy(pipeline, batch):
    os.killpg(os.getppid(), signal.SIGTERM)
    return batch
print(list(ProcessPool(pipeline, None, 2).map(busy, [[1], [2], [3]])))
""").stdout
        == "[1, 2, 3]\n"
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_process_killed_half_way_through_its_answer_is_an_error_and_not_a_hang():
    assert (
        "process was killed"
        in run_with_a_pool("""
def send_half(self, data):
    os.write(self.fileno(), data[: len(data) // 2])
    os.kill(os.getpid(), signal.SIGKILL)
def dies(pipeline, batch):
    if batch == [1]:
        multiprocessing.connection.Connection._send = send_half
    return batch * 100
list(ProcessPool(pipeline, None, 2).map(dies, [[1], [2], [3]]))
""").stderr
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_once_started_the_pool_takes_even_lone_batches_from_several_threads():
    assert (
        run_with_a_pool("""
from concurrent.futures import ThreadPoolExecutor
both = multiprocessing.Barrier(2, timeout=120)
def meet(pipeline, batch):
    both.wait()
    return [os.getpid()]
(pool := ProcessPool(pipeline, None, 2)).start()
found = ThreadPoolExecutor().map(lambda batch: next(pool.map(meet, [batch])), [[1], [2]])
print(len(set(found) - {os.getpid()}))
""").stdout
        == "2\n"
    )


def run_with_a_pool(script):
    start = """
import multiprocessing.connection, os, signal, types
from zhudag.corrector.pool import ProcessPool
pipeline = types.SimpleNamespace(device=types.SimpleNamespace(type="cpu"))
"""
    command = [sys.executable, "-c", start + script]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, start_new_session=True)
