"""The cost of an index of witnesses: to build, to store, to open, and to correct with. For Linux.

    python scripts/benchmark_witnesses.py EDITIONS... --pages PAGES.jsonl [--pages MORE.jsonl]

All times are CPU time on one core. The small index has a tenth of the pages, among them all those that are cited as
evidence, so the two indexes differ in size and not in what they have to say.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from zhudag import Corrector
from zhudag.ingest import read_entries, read_pages
from zhudag.witnesses import WitnessIndex, build_index
from zhudag.witnesses.seeds import find_seeds, pack
from zhudag_events import Page

REPEATS = 3


def seconds(work: Callable[[], object]) -> float:
    """The best of a few runs."""
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def build(editions: list[str], folder: Path) -> WitnessIndex:
    subprocess.run([sys.executable, "-m", "zhudag", "index", *editions, "--source", "ocr", "-o", folder], check=True)
    usage, index = resource.getrusage(resource.RUSAGE_CHILDREN), WitnessIndex(folder)
    size = sum(path.stat().st_size for path in folder.rglob("*.npy"))
    print(f"{index.syllables:,} syllables in {len(index.records)} shards, {size / 1e6:,.0f} MB on disk")
    print(f"built in {usage.ru_utime + usage.ru_stime:.0f} s, with at most {usage.ru_maxrss * 1024 / 1e6:,.0f} MB")
    print(f"opened in {seconds(lambda: WitnessIndex(folder)):.2f} s")
    return index


def correct(corrector: Corrector, pages: list[Page]) -> set[tuple[str, str]]:
    """The witnesses' pages that the edits cite."""
    edits = (edit for event in corrector.correct_pages(pages) for edit in event.edits)
    return {(each.witness, each.page) for edit in edits for each in edit.evidence}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("editions", nargs="+")
    parser.add_argument("--pages", action="append", required=True, type=Path)
    parser.add_argument("--model")
    args = parser.parse_args()
    workloads = {path.name: list(read_pages([path])) for path in args.pages}
    with tempfile.TemporaryDirectory() as folder:
        whole = build(args.editions, Path(folder, "whole"))
        with_whole = Corrector(args.model, device="cpu", witnesses=whole)
        cited = correct(with_whole, [page for pages in workloads.values() for page in pages])
        every = (entry.page for entry in read_entries(list(map(Path, args.editions)), "ocr", alone=True))
        some = (p for n, p in enumerate(every) if n % 1000 < 90 or (p.volume or p.id, p.label or p.id) in cited)
        small = build_index(some, Path(folder, "small"))
        correctors = *(Corrector(args.model, device="cpu", witnesses=index) for index in (None, small)), with_whole

        print(f"\n| characters a second | no index | {small.syllables:,} syllables | {whole.syllables:,} | look-up |")
        print("|---|---|---|---|---|")
        for name, pages in workloads.items():
            size, keys = sum(len(page.text) for page in pages), find_seeds(pack([page.text for page in pages])[0])[0]
            speeds = (f"{size / seconds(partial(correct, each, pages)):,.0f}" for each in correctors)
            look_up = 1e9 * seconds(partial(whole.find, keys)) / size / len(whole.records)
            print(f"| {name} | {' | '.join(speeds)} | {look_up:.0f} ns a character and shard |", flush=True)


if __name__ == "__main__":
    main()
