"""Print Tibetan with pango, and read the print with Tesseract.

On Debian:  apt-get install pango1.0-tools tesseract-ocr-bod fonts-tibetan-machine fonts-ddc-uchen fonts-noto-core
"""

import os
import subprocess
from pathlib import Path


def typeset(text: str, font: str, dpi: int, image: Path, *options: str) -> None:
    setting = [f"--font={font} 16", f"--dpi={dpi}", "--margin=30", "--hinting=none", "--line-spacing=1.3", *options]
    subprocess.run(["pango-view", "--no-display", *setting, f"--output={image}", f"--text={text}"], check=True)


def recognise(image: Path, *options: str) -> str:
    reading = subprocess.check_output(
        ["tesseract", image, "stdout", "-l", "bod", "--psm", "6", "--dpi", "300", "-c", "page_separator=", *options],
        env={**os.environ, "OMP_THREAD_LIMIT": "1"},
    )
    return reading.decode()
