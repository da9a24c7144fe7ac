"""Characters a second through the library, `zhudag correct`, and the worker."""

import os
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from zhudag.bench.workloads import Workload
from zhudag.corrector import PageCorrector
from zhudag.errors import ZhudagError
from zhudag.settings import Settings
from zhudag.stream.client.topics import temporary_topics
from zhudag.stream.publishing import Publisher
from zhudag.stream.worker import run_worker
from zhudag_events import Page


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


def worker_rate(settings: Settings, corrector: PageCorrector, workload: Workload) -> float | None:
    """From the first commit to the last, which leaves out joining the group. None if one commit took it all."""
    with temporary_topics(settings) as cluster:
        Publisher(cluster).publish(workload.pages)
        commits = [
            (time.perf_counter(), sum(len(corrected.page.text) for corrected in commit.corrected))
            for commit in run_worker(cluster, corrector, cluster.settings.worker_group, until_idle=True)
        ]
    times, characters = zip(*commits, strict=True)
    return sum(characters[1:]) / (times[-1] - times[0]) if len(commits) > 1 else None
