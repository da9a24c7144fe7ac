"""Where the time goes."""

import statistics
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack

import torch
from torch import nn

from zhudag.bench.workloads import Workload
from zhudag.corrector import Corrector
from zhudag.model.tispell import TiSpell
from zhudag_events import Page

_LATENCY_PAGES = 40


def phases(corrector: Corrector, model: TiSpell, workload: Workload) -> dict[str, float]:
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
