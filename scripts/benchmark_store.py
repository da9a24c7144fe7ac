"""Fills a new store with made-up pages of 30 edits each, then times the review page's views and searches.

python scripts/benchmark_store.py STORE [--pages 100000] [--volume-pages 500] [--filled]
"""

import argparse
import json
import random
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import Any
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import psutil

from zhudag import samples
from zhudag.sequences import chunks
from zhudag.store import Store
from zhudag.store.queries import totals
from zhudag.store.records import TimestampedRecord, add_batch, collect_seldom
from zhudag_events import Edit, EditEvent, Page, Profile, decode, encode, text_sha256

DENSE_EDITS = 2000  # on the first page
SYLLABLES, EDITS, BATCH, TRIES = 360, 30, 100, 5  # a batch of pages is about what the consumer takes at once
LETTERS = "ཀཁགངཅཆཇཉཏཐདནཔཕབམཙཚཛཞཟའཡརལཤསཧ"


def batches(count: int, volume_pages: int) -> Iterator[list[tuple[bytes, bytes]]]:
    """Encoded pages and events. Syllables follow Zipf's law, so a few patterns are common and most are rare."""
    rng = random.Random(0)
    sample = samples.PAGES.read_text("utf-8")
    known = sorted(set(re.findall("[\u0f40-\u0fbc]+", sample)))
    vocabulary = known + [syllable + letter for letter in LETTERS for syllable in known]
    weights = list(accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))

    def records(number: int) -> tuple[bytes, bytes]:
        length, edited = (SYLLABLES, EDITS) if number else (2 * DENSE_EDITS, DENSE_EDITS)
        syllables = rng.choices(vocabulary, cum_weights=weights, k=length)
        starts = [0, *accumulate(len(syllable) + 1 for syllable in syllables)]
        text = "".join(syllable + ("་" if (n + 1) % 50 else "\n") for n, syllable in enumerate(syllables))
        volume = f"I{number // volume_pages}"
        page = Page(id=f"{volume}/{number}", source="ocr", text=text, volume=volume, position=number)
        common: dict[str, Any] = {"kind": "spelling", "stage": "model", "confidence": 0.95, "tier": "confident"}
        edits = tuple(
            Edit.of(text, (at, at + 1, LETTERS[int(rng.expovariate(1)) % 28]), **common)
            for at in sorted(rng.sample(starts[:-1], edited))
        )
        event = EditEvent(
            id=page.id,
            revision=0,
            text_sha256=text_sha256(text),
            event_id=page.id,
            model="1",
            profile=Profile(name="ocr"),
            error_rate=round(rng.random() / 4, 3),
            status="edited",
            edits=edits,
        )
        return encode(page), encode(event)

    return chunks(map(records, range(count)), BATCH)


def fill(store: Store, count: int, volume_pages: int) -> None:
    """As the consumer does: it decodes, and a page and its event come in different transactions."""
    collect_seldom()
    wall = cpu = 0.0
    for batch in batches(count, volume_pages):
        wall, cpu = wall - time.perf_counter(), cpu - time.process_time()
        add_batch(store, [TimestampedRecord(decode(page, Page), 0, page) for page, _ in batch], [], {})
        add_batch(store, [TimestampedRecord(decode(event, EditEvent), 0, event) for _, event in batch], [], {})
        wall, cpu = wall + time.perf_counter(), cpu + time.process_time()
    print(f"stored {count:,} pages: {count / wall:,.0f} a second, {count / cpu:,.0f} a second of CPU time")


def time_views(url: str, server: psutil.Process, count: int, volume_pages: int) -> None:
    opener = build_opener(ProxyHandler({}))

    def call(path: str, fields: dict[str, Any], post: bool = False) -> tuple[Any, float]:
        request = Request(f"{url}api/{path}?{urlencode(fields)}")
        if post:
            request = Request(f"{url}api/{path}", json.dumps(fields).encode(), {"Content-Type": "application/json"})
        start = time.perf_counter()
        with opener.open(request) as response:
            return json.load(response), 1000 * (time.perf_counter() - start)

    def view(name: str, path: str, **fields: object) -> Any:
        before = sum(server.cpu_times()[:2])
        answers = [call(path, fields) for _ in range(TRIES)]
        cpu = 1000 * (sum(server.cpu_times()[:2]) - before) / TRIES
        print(f"{name}: {max(each for _, each in answers):.0f} ms at worst, {cpu:.0f} ms of the server's CPU time")
        return answers[0][0]

    view("volumes", "volumes")
    worst = view("worst pages", "pages")["rows"][0]["id"]
    view("worst pages, the last rows", "pages", offset=max(count - 50, 0))
    view("a volume's worst pages", "pages", volume="I0")
    view("a volume's last pages", "pages", volume="I0", order="natural", offset=max(min(volume_pages, count) - 50, 0))
    commonest = view("a volume's repeated edits", "patterns", volume="I0")["rows"][0]
    view(f"the commonest of them ({commonest.pop('open'):,})", "pattern", volume="I0", **commonest)
    view("the same in all volumes", "pattern", **commonest)
    view("protected terms", "terms")
    view(f"a page with {DENSE_EDITS:,} edits", "page", page="I0/0")
    page = view("a page", "page", page=worst)
    text = "".join(word["text"] for word in page["words"])
    syllables = re.findall("[\u0f40-\u0fbc]+", text)
    common, *_, rare = (syllable for syllable, _ in Counter(syllables).most_common())
    for name, phrase in {
        "a common syllable": common,
        "a rare syllable": rare,
        "a common pair": f"{common}་{common}",
        "five syllables across a line break": "་".join(syllables[48:53]),
        "a syllable that is nowhere": "ཀཀཀཀཀཀ",
    }.items():
        view(f"searching the store for {name}", "search", text=phrase)
        view("the same in the originals", "search", text=phrase, side="original")
        view("the same in one volume", "search", text=phrase, volume="I0")
    keys = [annotation["key"] for word in page["words"] for annotation in word.get("marks", [])][:TRIES]
    seen = {"page": worst, "text_sha256": page["text_sha256"], "choice": "accepted"}
    print(f"accepting an edit: {max(call('decide', seen | {'marks': [key]}, True)[1] for key in keys):.0f} ms at worst")
    print(f"undoing it: {max(call('undo', {}, True)[1] for _ in keys):.0f} ms at worst")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", help="a new SQLite file, or the URL of an empty PostgreSQL database")
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--volume-pages", type=int, default=500)
    parser.add_argument("--filled", action="store_true", help="time the pages that an earlier run has stored")
    options = parser.parse_args()
    with Store(options.store) as store:
        with store.reading() as connection:
            count = totals(connection)["pages"]
        if not count:
            fill(store, count := options.pages, options.volume_pages)
        elif not options.filled:
            parser.error(f"{store.location} has pages already, and made-up ones must not join them")
    print(f"timing {count:,} pages")
    command = [sys.executable, "-m", "zhudag", "review", "--store", options.store, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            time_views(server.stdout.readline().strip(), psutil.Process(server.pid), count, options.volume_pages)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
