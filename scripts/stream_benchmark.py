"""A real worker's latency, memory and rate, on topics of its own that are deleted afterwards.

python scripts/stream_benchmark.py latency PAGES.jsonl
python scripts/stream_benchmark.py memory PAGES.jsonl --pages 100000 --backlog 1000000
python scripts/stream_benchmark.py rate PAGES.jsonl --characters 50

It needs a broker. The broker, the release and the device are those of the ZHUDAG_* settings.
"""

import argparse
import random
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import cycle, islice
from pathlib import Path

import psutil

from zhudag.bench.measure import bytes_held, library_rate, worker_rate
from zhudag.bench.workloads import Workload
from zhudag.corrector.loading import load_releases
from zhudag.ingest import read_pages
from zhudag.settings import Settings, load_settings
from zhudag.stream.client.offsets import Offsets
from zhudag.stream.client.topics import temporary_topics
from zhudag.stream.cluster import Cluster
from zhudag.stream.edits import read_edits
from zhudag.stream.publishing import Publisher
from zhudag_events import Page

WARM_UP_PAGES = 10
SAMPLES = 10


@contextmanager
def a_worker(cluster: Cluster) -> Iterator[psutil.Popen]:
    where = ["--topic-prefix", cluster.settings.topic_prefix, "--group", cluster.settings.worker_group]
    worker = psutil.Popen([sys.executable, "-m", "zhudag", "worker", *where])
    try:
        yield worker
    finally:
        worker.terminate()
        worker.wait()


def latency(cluster: Cluster, pages: Iterator[Page], count: int) -> None:
    """From before a page is published until a read_committed reader has its event, one page at a time."""
    publisher, pauses, seconds = Publisher(cluster), random.Random(0), []
    with a_worker(cluster), closing(read_edits(cluster)) as events:
        for page in islice(pages, WARM_UP_PAGES + count):
            time.sleep(pauses.uniform(0.1, 0.4))  # so that the worker is idle, and at no fixed point of its polling
            start = time.perf_counter()
            publisher.publish([page])
            assert next(events).id == page.id
            seconds.append(time.perf_counter() - start)
    cuts = statistics.quantiles(seconds[WARM_UP_PAGES:], n=100, method="inclusive")
    print(f"{count:,} pages: median {cuts[49] * 1000:.0f} ms, 95th percentile {cuts[94] * 1000:.0f} ms")


def memory(cluster: Cluster, pages: Iterator[Page], count: int, backlog: int) -> None:
    """The memory of the worker's processes as they correct the first `count` pages of a backlog."""
    Publisher(cluster).publish(islice(pages, backlog))
    print(f"{'pages':>9} {'backlog':>10} {'mean MB':>8} {'peak MB':>8}")
    with a_worker(cluster) as worker, Offsets(cluster, cluster.topics.pages, cluster.settings.worker_group) as offsets:
        for goal in (count * step // SAMPLES for step in range(1, SAMPLES + 1)):
            left, sizes = backlog, []
            while backlog - left < goal and worker.poll() is None:
                time.sleep(0.5)
                if (left := sum(offsets.lag().values())) < backlog:  # not while the model loads
                    sizes.append(bytes_held(worker) / 2**20)
            if sizes:
                print(f"{backlog - left:>9,} {left:>10,} {statistics.mean(sizes):>8.0f} {max(sizes):>8.0f}", flush=True)


def rate(settings: Settings, workload: Workload) -> None:
    """The worker's characters a second, beside the library's before and after it, with the same corrector."""
    corrector = load_releases(settings)
    before = library_rate(corrector.correct_pages, workload)
    worker = worker_rate(settings, corrector, workload)
    after = library_rate(corrector.correct_pages, workload)
    print(f"library {before:,.0f} and {after:,.0f}, worker {worker:,.0f}: {worker / max(before, after):.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("figure", choices=["latency", "memory", "rate"])
    parser.add_argument("files", nargs="+", type=Path, help="pages, which are repeated under new ids as needed")
    parser.add_argument(
        "--pages", type=int, help="how many to measure: 200 for latency, 100,000 for memory, 50,000 for rate"
    )
    parser.add_argument("--backlog", type=int, default=0, help="how many to publish first; as many by default")
    parser.add_argument("--characters", type=int, help="cut each page to this length, for a shorter run")
    options = parser.parse_args()
    texts = [(page.source, page.text[: options.characters]) for page in read_pages(options.files)]
    random.Random(0).shuffle(texts)
    print(f"{statistics.mean(len(text) for _, text in texts):,.0f} characters a page, on average")
    pages = (Page(id=str(number), source=source, text=text) for number, (source, text) in enumerate(cycle(texts)))
    if options.figure == "rate":
        rate(load_settings(), Workload("pages", list(islice(pages, options.pages or 50_000))))
        return
    with temporary_topics(load_settings()) as cluster:
        if options.figure == "latency":
            latency(cluster, pages, options.pages or 200)
        else:
            count = options.pages or 100_000
            memory(cluster, pages, count, max(options.backlog, count))


if __name__ == "__main__":
    main()
