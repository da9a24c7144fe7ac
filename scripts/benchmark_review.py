"""Times how long a page with many edits takes to open in Chromium, from the link's click to the painted text.

python scripts/benchmark_review.py [--edits 2000] [--line-syllables 50]
"""

import argparse
import random
import re
import shutil
import subprocess
import sys
import tempfile
from itertools import accumulate
from statistics import median

import psutil
from playwright.sync_api import CDPSession, sync_playwright

from zhudag import samples
from zhudag.store import Store
from zhudag_events import Alternative, Edit, EditEvent, Page, Profile, text_sha256

PAGES, SYLLABLES_AN_EDIT = 7, 3
# A timer that is set in an animation frame fires once that frame has been painted.
OPEN = """async (page) => {
  const [start, old] = [performance.now(), document.querySelector("main > *")];
  location.hash = `#/page?page=${page}`;
  await new Promise((shown) => new MutationObserver(shown).observe(old.parentNode, { childList: true }));
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  return performance.now() - start;
}"""


def made_up(number: int, edits: int, line_syllables: int) -> tuple[Page, EditEvent]:
    rng = random.Random(number)
    known = re.findall("[\u0f40-\u0fbc]+", samples.PAGES.read_text("utf-8"))
    syllables = rng.choices(known, k=edits * SYLLABLES_AN_EDIT)
    text = "".join(each + ("་" if n % line_syllables else "\n") for n, each in enumerate(syllables, 1))
    starts = [0, *accumulate(len(each) + 1 for each in syllables[:-1])]
    page = Page(id=f"v/{number}", source="ocr", text=text)
    others = Alternative(replacement="ཋ", confidence=0.1), Alternative(replacement="ཌ", confidence=0.05)
    common = {"replacement": "ཊ", "kind": "spelling", "stage": "model", "confidence": 0.8, "tier": "suggested"}
    found = (
        Edit.model_validate({"start": at, "end": at + 1, "original": text[at], "alternatives": others} | common)
        for at in sorted(rng.sample(starts, edits))
    )
    about = {"id": page.id, "revision": 0, "text_sha256": text_sha256(text), "event_id": page.id, "model": "1"}
    return page, EditEvent.model_validate(about | {"profile": Profile(name="ocr"), "status": "edited", "edits": found})


def cpu_seconds(server: psutil.Process, session: CDPSession) -> tuple[float, float, float]:
    """Of the server; of the page's own thread, which waits for it; and of all processes, Playwright's too."""
    metrics = {each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]}
    in_all = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))
    return sum(server.cpu_times()[:2]), metrics["TaskDuration"], in_all


def time_pages(url: str, server: psutil.Process) -> None:
    with sync_playwright() as playwright:
        # A machine with no GPU would otherwise emulate one.
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"]).new_page()
        tab.goto(f"{url}#/page?page=v/0")
        tab.wait_for_selector(".sheet")
        session = tab.context.new_cdp_session(tab)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})
        before = cpu_seconds(server, session)
        times = [tab.evaluate(OPEN, f"v/{number}") for number in range(1, PAGES + 1)]
        cpu = [1000 * (now - then) / PAGES for now, then in zip(cpu_seconds(server, session), before, strict=True)]
        print(f"opening a page: {median(times):.0f} ms, {max(times):.0f} ms at worst")
        print("CPU time: {:.0f} ms in the server, {:.0f} ms in the page's thread, {:.0f} ms in all".format(*cpu))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=2000)
    parser.add_argument("--line-syllables", type=int, default=50)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        with Store(f"{folder}/store.sqlite") as store:
            for number in range(PAGES + 1):
                page, event = made_up(number, options.edits, options.line_syllables)
                store.add([page], [event])
        command = [sys.executable, "-m", "zhudag", "review", "--store", store.location, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            try:
                assert server.stdout
                time_pages(server.stdout.readline().strip(), psutil.Process(server.pid))
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
