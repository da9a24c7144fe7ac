"""Remake docs/review.png: print the demo's prayers, read them with Tesseract, correct them, and open the review page.

python scripts/make_review_screenshot.py    # needs Chromium; typesetting.py says what else to install
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright
from typesetting import recognise, typeset

from zhudag import samples

SCREENSHOT = Path(__file__).parents[1] / "docs" / "review.png"
ZHUDAG = [sys.executable, "-m", "zhudag"]


def photograph(url: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1280, "height": 860}, device_scale_factor=1.25)
        tab.goto(f"{url}#/page?page=prayers/1.hocr%231")
        tab.wait_for_selector(".current-line")
        tab.keyboard.press("a")
        tab.wait_for_selector("body[aria-busy=false]")
        tab.screenshot(path=SCREENSHOT)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, store = Path(name), f"--store={name}/store.sqlite"
        (ocr := folder / "ocr").mkdir()
        (scans := folder / "scans").mkdir()
        for number, prayers in enumerate([("four-immeasurables", "refuge", "seven-line-prayer"), ("dedication",)], 1):
            text = "".join(samples.clean_text(f"sample/{prayer}") for prayer in prayers)
            typeset(text, "Tibetan Machine Uni", 204, scans / f"{number}.png")
            # Tesseract gets a copy at a third of the resolution, so that it makes a few errors.
            Image.open(scans / f"{number}.png").reduce(3).save(image := folder / f"{number}.png")
            (ocr / f"{number}.hocr").write_text(recognise(image, "-c", "tessedit_create_hocr=1"), "utf-8")
        subprocess.run([*ZHUDAG, "correct", str(ocr), "--volume=prayers", store], check=True)
        command = [*ZHUDAG, "review", store, f"--images={scans}", "--port=0", "--reviewer=Pema"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                photograph(server.stdout.readline().strip())
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
