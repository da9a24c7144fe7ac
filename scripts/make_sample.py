"""Remake the demo's sample: typeset each prayer in worker/zhudag/samples/clean, and keep what Tesseract reads.

On Debian:  apt-get install pango1.0-tools tesseract-ocr-bod fonts-tibetan-machine fonts-ddc-uchen
Then:       python scripts/make_sample.py

The result is not touched up. Other versions of Tesseract or of the fonts make other errors.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from zhudag import samples

# Prayer, font and resolution. The resolutions are low, as in a poor scan, so that each page has a few errors.
PRINTS = [
    ("refuge", "Tibetan Machine Uni", 60),
    ("four-immeasurables", "Tibetan Machine Uni", 72),
    ("seven-line-prayer", "DDC Uchen", 110),
    ("heart-sutra", "Tibetan Machine Uni", 110),
    ("dedication", "DDC Uchen", 72),
]


def read_print(text: str, font: str, dpi: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        image = Path(folder, "page.png")
        setting = [f"--font={font} 16", f"--dpi={dpi}", "--margin=30", "--hinting=none", "--line-spacing=1.3"]
        subprocess.run(["pango-view", "--no-display", *setting, f"--output={image}", f"--text={text}"], check=True)
        reading = subprocess.check_output(
            ["tesseract", image, "stdout", "-l", "bod", "--psm", "6", "--dpi", "300", "-c", "page_separator="],
            env={**os.environ, "OMP_THREAD_LIMIT": "1"},
        )
    return reading.decode()


def main() -> None:
    lines = []
    for name, font, dpi in PRINTS:
        page_id = f"sample/{name}"
        clean = samples.clean_text(page_id)
        text = read_print(clean, font, dpi)
        print(f"{name}: {samples.distance(text, clean)} errors in {len(clean)} characters")
        page = {"id": page_id, "source": "ocr", "engine": "tesseract", "revision": 1, "text": text}
        lines.append(json.dumps(page, ensure_ascii=False) + "\n")
    samples.PAGES.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
