"""The measurements: speed through each interface and of the baseline; where the time goes; memory; and operations."""

import os
import statistics
import subprocess
import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Any

import psutil
import torch
from torch import nn
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from zhudag.bench.workloads import Workload
from zhudag.corrector import Corrector
from zhudag.errors import ZhudagError
from zhudag.model.network import Network
from zhudag.settings import Settings
from zhudag.stream.client.topics import temporary_topics
from zhudag.stream.publishing import Publisher
from zhudag.stream.worker import frozen_heap, run_worker
from zhudag_events import Page

_LATENCY_PAGES = 40

_BASELINE_TOKENS, _CHARACTERS_A_TOKEN = 384, 1.27
_BASELINE_WINDOWS = {"cpu": 8, "cuda": 256}
_BASELINE_RUNS = 3

# Operations whose result's size depends on the data, or that read a value back.
_WAITING = {"nonzero", "masked_select", "bincount", "item", "_local_scalar_dense", "is_nonzero", "equal", "one_hot"}
_INDEXING = {"index", "index_put", "index_put_"}


def library_rate(work: Callable[[Sequence[Page]], Iterator[object]], workload: Workload) -> float:
    start = time.perf_counter()
    deque(work(workload.pages), 0)
    return workload.characters / (time.perf_counter() - start)


def command_seconds(settings: Settings, pages: Sequence[Page]) -> float:
    """Of the whole process, from JSON Lines to JSON Lines."""
    names = {"models", "model", "device", "bf16", "processes", "witnesses"}
    chosen = settings.model_dump(include=names, exclude_none=True)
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


def worker_rate(settings: Settings, corrector: Corrector, workload: Workload) -> float:
    """From taking the first batch to committing the last, which leaves out joining the group."""
    with temporary_topics(settings) as cluster, frozen_heap():
        Publisher(cluster).publish(workload.pages)
        commits = run_worker(cluster, corrector, cluster.settings.worker_group, until_idle=True)
        times = [(time.perf_counter(), commit.seconds) for commit in commits if commit.events]
    return workload.characters / (times[-1][0] - min(end - seconds for end, seconds in times))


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
        parts = {"cutter": model.cutter, "encoder": model.encoder, "judge": model.judge}
        for name, module in {"model": model, **parts}.items():
            time_calls(name, module)
        start = now()
        deque(corrector.correct_pages(workload.pages), 0)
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


@torch.inference_mode()
def baseline_rate(device: torch.device) -> float:
    """Characters a second of the published TiSpell's encoder as BDRC runs it: RoBERTa, 6 layers of width 768, in fp32.

    Random weights time the same. Leaving out its heads and its tokenizer favours it.
    """
    from transformers import RobertaConfig, RobertaModel  # slow to import

    config = RobertaConfig(num_hidden_layers=6, vocab_size=1000, max_position_embeddings=_BASELINE_TOKENS + 2)
    model, seconds = RobertaModel(config).train(False).to(device), []
    tokens = torch.randint(3, config.vocab_size, (_BASELINE_WINDOWS[device.type], _BASELINE_TOKENS), device=device)
    for _ in range(_BASELINE_RUNS):
        start = time.perf_counter()
        model(tokens).pooler_output.cpu()  # which waits for a GPU to finish
        seconds.append(time.perf_counter() - start)
    return tokens.numel() * _CHARACTERS_A_TOKEN / min(seconds)


@dataclass
class OperationCounts:
    operations: int
    waits: int  # that make the host wait for the device


class _CountOperations(TorchDispatchMode):
    operations = waits = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, options = func.overloadpacket.__name__, kwargs or {}
        by_mask = name in _INDEXING and any(index is not None and index.dtype == torch.bool for index in args[1])
        unsized = func._overloadname in ("Tensor", "self_Tensor") and options.get("output_size") is None
        self.operations += 1
        self.waits += name in _WAITING or "unique" in name or by_mask or (name == "repeat_interleave" and unsized)
        return func(*args, **options)


class _CountCopiesToHost(TorchFunctionMode):
    copies = 0

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.copies += func is torch.Tensor.cpu
        return func(*args, **(kwargs or {}))


def count_operations(work: Callable[[], object]) -> OperationCounts:
    """The model's operations are small, so on a GPU their number limits its speed before arithmetic does."""
    to_host, dispatched = _CountCopiesToHost(), _CountOperations()  # type: ignore[no-untyped-call]
    with to_host, dispatched:
        work()
    return OperationCounts(dispatched.operations, dispatched.waits + to_host.copies)
