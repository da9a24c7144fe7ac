"""Remake the demo's sample: typeset each prayer in worker/zhudag/samples/clean, and keep what Tesseract reads.

    python scripts/make_sample.py    # typesetting.py says what to install

The result is not touched up. Other versions of Tesseract or of the fonts make other errors.
"""

import json
import tempfile
from pathlib import Path

from typesetting import recognise, typeset

from zhudag import samples

# Prayer, font and resolution. The resolutions are low, as in a poor scan, so that each page has a few errors.
PRINTS = [
    ("refuge", "Tibetan Machine Uni", 60),
    ("four-immeasurables", "Tibetan Machine Uni", 72),
    ("seven-line-prayer", "DDC Uchen", 110),
    ("heart-sutra", "Tibetan Machine Uni", 110),
    ("dedication", "DDC Uchen", 72),
]
# The demo's witnesses: every prayer in each of these prints, which Tesseract misreads in other places.
OTHER_PRINTS = [("second-print", "Noto Serif Tibetan", 110), ("third-print", "DDC Uchen", 90)]


def read_print(text: str, font: str, dpi: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        image = Path(folder, "page.png")
        typeset(text, font, dpi, image)
        return recognise(image)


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
    write_witnesses()


def write_witnesses() -> None:
    lines = []
    for volume, font, dpi in OTHER_PRINTS:
        for number, (name, _, _) in enumerate(PRINTS, 1):
            text = read_print(samples.clean_text(name), font, dpi)
            page = {"id": f"{volume}/{name}", "source": "ocr", "volume": volume, "label": str(number), "text": text}
            lines.append(json.dumps(page, ensure_ascii=False) + "\n")
    samples.WITNESSES.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
