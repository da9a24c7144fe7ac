"""Spreads batches over processes. Each runs the whole pipeline, so preparing, inference and editing all overlap."""

import gc
import multiprocessing.connection
import os
import signal
import sys
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import chain, islice
from threading import Thread
from typing import TypeVar

import torch

from zhudag.corrector.pipeline import ProfileRouter
from zhudag.errors import EngineFaultError
from zhudag_events import Page

Result = TypeVar("Result")
Task = Callable[[ProfileRouter, list[Page]], list[Result]]

_router: ProfileRouter  # of a child process


def can_fork(device: torch.device) -> bool:
    """A fork starts at once and shares the model's memory, but CUDA and macOS do not survive one."""
    return sys.platform == "linux" and device.type == "cpu"


class ProcessPool:
    """`make` builds a router like `router`, for a process that cannot inherit it."""

    def __init__(self, router: ProfileRouter, make: Callable[[], ProfileRouter], processes: int) -> None:
        self._router, self._processes, self._pool = router, processes, None
        self._serving = False
        if processes > 1 and can_fork(router.device):
            self._pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _start, (lambda: router,))
            self._pool.submit(int).result()  # fork now, before the caller has threads and connections
            _close_result_pipe(self._pool)  # or a later pool would inherit the pipe
        elif processes > 1:
            self._pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _start, (make,))
        if self._pool:  # left to wind itself down, a pool can race with Python's exit and print a traceback
            weakref.finalize(self, self._pool.shutdown, cancel_futures=True)

    def start(self) -> None:
        """From now on the pool takes every batch, so several threads may call `map` at once."""
        if self._pool and not self._serving:
            self._serving = True
            # The executor spawns a process for each task that finds none idle.
            wait([self._pool.submit(int) for _ in range(self._processes)])

    def map(self, task: Task[Result], batches: Iterable[list[Page]]) -> Iterator[Result]:
        """The results in order. Until `start`, a lone batch stays in this process, which answers it sooner."""
        batches = iter(batches)
        first = list(islice(batches, 2)) if self._pool else []
        if self._pool and (self._serving or len(first) > 1):
            yield from self._spread(self._pool, task, chain(first, batches))
        else:
            for batch in chain(first, batches):
                yield from task(self._router, batch)

    def _spread(self, pool: ProcessPoolExecutor, task: Task[Result], batches: Iterator[list[Page]]) -> Iterator[Result]:
        running: deque[Future[list[Result]]] = deque()
        try:
            for batch in batches:
                running.append(pool.submit(_run, task, batch))
                if len(running) > 2 * self._processes:
                    yield from _result(pool, running.popleft())
            while running:
                yield from _result(pool, running.popleft())
        except BrokenProcessPool:
            running.clear()  # the pool is failing them, and Python 3.11's stops short at a cancelled one
            raise EngineFaultError(
                "A correcting process was killed, most likely for want of memory."
                " Start again, with fewer processes (ZHUDAG_PROCESSES) if it recurs."
            ) from None
        finally:
            for future in running:
                future.cancel()


def _result(pool: ProcessPoolExecutor, future: Future[list[Result]]) -> list[Result]:
    """The pool waits for ever for the rest of a killed process's result, unless all the pipe's writers are closed."""
    while not wait([future], timeout=1).done:
        processes = list(pool._processes.values())
        if multiprocessing.connection.wait([process.sentinel for process in processes], timeout=0):
            for process in processes:
                process.kill()
            _close_result_pipe(pool)
            raise BrokenProcessPool  # the pool may never fail this future, if another call has cancelled one
    return future.result()


def _close_result_pipe(pool: ProcessPoolExecutor) -> None:
    pool._result_queue._writer.close()  # type: ignore[attr-defined]


def _start(make: Callable[[], ProfileRouter]) -> None:
    global _router
    gc.freeze()  # what was inherited is neither copied nor finalised
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform != "win32":
        os.setpgid(0, 0)  # and so is a SIGTERM to its group, as `timeout` sends
    Thread(target=_end_with_parent, daemon=True).start()
    torch.set_num_threads(1)
    _router = make()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(task: Task[Result], batch: list[Page]) -> list[Result]:
    return task(_router, batch)
