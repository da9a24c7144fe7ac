"""Make pairs that carry OCR confidences: typeset clean text, spoil the image, and keep what Tesseract reads.

    python scripts/make_tesseract_pairs.py CLEAN.jsonl.xz... -o tesseract.jsonl    # typesetting.py says what to install

A clean file is JSON Lines with `doc` and `text`. The run is seeded, but other versions of Tesseract make other errors.
"""

import argparse
import random
import tempfile
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter
from typesetting import recognise, typeset

from zhudag.ingest import read_pages
from zhudag.text.alphabet import SHAD
from zhudag_trainer.data.corpus import CleanPage
from zhudag_trainer.data.records import read_records
from zhudag_trainer.pairs import Pair

FONTS = ["Tibetan Machine Uni", "DDC Uchen", "Noto Serif Tibetan"]
CHARACTERS = 700  # on a page, at most


def passages(path: Path, count: int, rng: random.Random) -> list[CleanPage]:
    """The openings of pages drawn from the whole file, each ending on a shad."""
    openings = (
        CleanPage(doc=page.doc, text=page.text[: page.text.rfind(SHAD, 0, CHARACTERS) + 1])
        for page in read_records(path, CleanPage)
    )
    return rng.sample([page for page in openings if len(page.text) > CHARACTERS / 2], count)


def spoil(image: Path, rng: random.Random) -> None:
    """Blur, then grain that is heavier in some patches than in others."""
    draws, blurred = np.random.default_rng(rng.getrandbits(64)), ImageFilter.GaussianBlur(rng.uniform(0.3, 0.9))
    grey = Image.open(image).convert("L").filter(blurred)
    patches = Image.fromarray(draws.random((6, 6), np.float32)).resize(grey.size, Image.Resampling.BICUBIC)
    grain = draws.normal(size=(grey.height, grey.width)) * np.asarray(patches) * rng.uniform(5, 35)
    Image.fromarray((np.asarray(grey) + grain).clip(0, 255).astype(np.uint8)).save(image)


def misread(page: CleanPage, rng: random.Random) -> Pair:
    """The hOCR goes through zhudag's own reader, so the engine's name and the confidences are as users get them."""
    with tempfile.TemporaryDirectory() as folder:
        image, hocr = Path(folder, "page.png"), Path(folder, "page.hocr")
        typeset(page.text, rng.choice(FONTS), rng.randint(80, 130), image, "--width=500", "--wrap=word-char")
        spoil(image, rng)
        hocr.write_text(recognise(image, "hocr"), "utf-8")
        (read,) = read_pages([hocr])
    return Pair(noisy=read.text, clean=page.text, doc=page.doc, engine=read.engine, confidences=read.confidences)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clean", type=Path, nargs="+")
    parser.add_argument("-o", "--out", type=Path, required=True)
    parser.add_argument("--pages", type=int, default=330)
    arguments, rng = parser.parse_args(), random.Random(0)
    drawn = [iter(passages(path, arguments.pages, rng)) for path in arguments.clean]
    with arguments.out.open("w", encoding="utf-8") as out:
        for source in islice(cycle(drawn), arguments.pages):
            print(misread(next(source), rng).model_dump_json(exclude={"id", "script"}), file=out, flush=True)


if __name__ == "__main__":
    main()
