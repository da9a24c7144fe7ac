"""The measurements: speed through the library, `zhudag correct` and the worker; where the time goes; and memory."""

import os
import statistics
import subprocess
import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import psutil
import torch
from torch import nn

from zhudag.bench.workloads import Workload
from zhudag.corrector import Corrector
from zhudag.errors import ZhudagError
from zhudag.model.network import Network
from zhudag.settings import Settings
from zhudag.stream.client.topics import temporary_topics
from zhudag.stream.publishing import Publisher
from zhudag.stream.worker import run_worker
from zhudag_events import Page

_LATENCY_PAGES = 40


def library_rate(work: Callable[[Sequence[Page]], Iterator[object]], workload: Workload) -> float:
    start = time.perf_counter()
    deque(work(workload.pages), 0)
    return workload.characters / (time.perf_counter() - start)


def command_seconds(settings: Settings, pages: Sequence[Page]) -> float:
    """Of the whole process, from JSON Lines to JSON Lines."""
    chosen = settings.model_dump(include={"models", "model", "device", "processes"}, exclude_none=True)
    variables = os.environ | {f"ZHUDAG_{name.upper()}": str(value) for name, value in chosen.items()}
    with TemporaryDirectory() as folder:
        given, out = Path(folder, "pages.jsonl"), Path(folder, "out.jsonl")
        with given.open("w", encoding="utf-8") as file:
            file.writelines(f"{page.model_dump_json(exclude_defaults=True)}\n" for page in pages)
        command = [sys.executable, "-m", "zhudag", "correct", str(given), "-o", str(out)]
        start = time.perf_counter()
        ended = subprocess.run(command, env=variables, capture_output=True, encoding="utf-8")
        if ended.returncode:
            raise ZhudagError(f"`zhudag correct` failed: {ended.stderr.strip()}")
        return time.perf_counter() - start


def worker_rate(settings: Settings, corrector: Corrector, workload: Workload) -> float | None:
    """From the first commit to the last, which leaves out joining the group. None if one commit took it all."""
    with temporary_topics(settings) as cluster:
        Publisher(cluster).publish(workload.pages)
        commits = [
            (time.perf_counter(), sum(len(corrected.page.text) for corrected in commit.corrected))
            for commit in run_worker(cluster, corrector, cluster.settings.worker_group, until_idle=True)
        ]
    times, characters = zip(*commits, strict=True)
    return sum(characters[1:]) / (times[-1] - times[0]) if len(commits) > 1 else None


def phases(corrector: Corrector, model: Network, workload: Workload) -> dict[str, float]:
    """Seconds on one core. `corrector` has one process, which runs `model`."""
    seconds: dict[str, float] = Counter()  # type: ignore[assignment]

    def now() -> float:
        if corrector.device.type == "cuda":
            torch.cuda.synchronize(corrector.device)
        return time.perf_counter()

    def time_calls(name: str, module: nn.Module) -> None:
        def count(sign: int) -> None:
            seconds[name] += sign * now()

        undo.callback(module.register_forward_pre_hook(lambda *_: count(-1)).remove)
        undo.callback(module.register_forward_hook(lambda *_: count(1)).remove)

    with ExitStack() as undo:
        undo.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
        parts = {"cutter": model.cutter, "encoder": model.encoder, "judge": model.judge}
        for name, module in {"model": model, **parts}.items():
            time_calls(name, module)
        start = now()
        for _ in corrector.correct_pages(workload.pages):
            pass
        total = now() - start
    inner = {name: seconds[name] for name in parts}
    return {"host": total - seconds["model"], **inner, "candidates": seconds["model"] - sum(inner.values())}


def latency(corrector: Corrector, pages: Sequence[Page]) -> float:
    """The median seconds for a page that comes alone."""
    seconds = []
    for page in pages[:: 1 + len(pages) // _LATENCY_PAGES]:
        start = time.perf_counter()
        next(corrector.correct_pages([page]))
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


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
