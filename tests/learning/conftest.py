import random

import pytest

from zhudag import samples
from zhudag_events import Page


@pytest.fixture(autouse=True)
def _no_store_from_outside(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.delenv("ZHUDAG_STORE", raising=False)


@pytest.fixture(scope="session")
def prayers():
    return [path.read_text("utf-8") for path in sorted(samples.CLEAN.glob("*.txt"))]


@pytest.fixture(scope="session")
def book(prayers):
    """Pages with their proofread text, from an engine that reads most པ as ས."""
    rng = random.Random(0)

    def misread(text):
        return "".join("ས" if letter == "པ" and rng.random() < 0.8 else letter for letter in text)

    return [
        (Page(id=f"book/{number}", volume="book", position=number, source="ocr", text=misread(text)), text)
        for number, text in enumerate(prayers)
    ]
