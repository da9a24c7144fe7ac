"""Each reader's speed and peak memory, on a file of PAGES pages and on one of ten times as many. For Linux."""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from make_inputs import FORMATS

from zhudag import samples

# The peak comes from /proc, as getrusage would count the memory of the parent process.
_READ = """
import pathlib, re, sys, time
import pyarrow.parquet
from zhudag.ingest import read_pages
start = time.process_time()
pages = sum(1 for _ in read_pages(sys.argv[1:]))
peak = re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]
print(pages, time.process_time() - start, peak)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=int, nargs="?", default=2000)
    count = parser.parse_args().pages
    lines = [line for path in sorted(samples.CLEAN.iterdir()) for line in path.read_text("utf-8").splitlines()]
    chance = random.Random(0)
    pages = ["\n".join(chance.choices(lines, k=20)) for _ in range(10 * count)]
    print(f"{sum(map(len, pages)) // len(pages):,} characters a page\n")
    print(f"| format | pages a CPU second | MB at {count:,} pages | MB at {10 * count:,} |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for suffix, make in FORMATS.items():
            path, peaks = Path(folder, f"volume{suffix}"), []
            for some in (pages[:count], pages):
                path.write_bytes(make(some))
                read, seconds, peak = map(float, subprocess.check_output([sys.executable, "-c", _READ, path]).split())
                peaks.append(f"{peak * 1024 / 1e6:.0f}")
            print(f"| `{suffix}` | {read / seconds:,.0f} | {' | '.join(peaks)} |", flush=True)


if __name__ == "__main__":
    main()
