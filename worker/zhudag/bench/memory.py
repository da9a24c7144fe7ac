"""How much memory a process and its children hold."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

import psutil


@contextmanager
def watching_memory() -> Iterator[list[int]]:
    """Yields a list that gains, each second, the bytes that this process and its children hold."""
    own = psutil.Process()
    sizes, done = [bytes_held(own)], Event()

    def watch() -> None:
        while not done.wait(1):
            sizes.append(bytes_held(own))

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield sizes
    finally:
        done.set()
        watcher.join()


def bytes_held(parent: psutil.Process) -> int:
    total = 0
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            # On Linux, a page that several processes share counts once.
            total += process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss
    return total
