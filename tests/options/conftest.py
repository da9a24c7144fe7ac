import os
import runpy
from importlib.resources import files
from pathlib import Path

import pytest

from zhudag import Corrector

serving = runpy.run_path(str(Path(__file__).with_name("chat_server.py")))["serving"]


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in [name for name in os.environ if name.upper().startswith("ZHUDAG_") and name != "ZHUDAG_MODELS"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ZHUDAG_PROCESSES", "1")


@pytest.fixture(scope="session")
def shipped():
    return Corrector("shipped")


@pytest.fixture(scope="session")
def prayers():
    return [prayer.read_text("utf-8") for prayer in sorted((files("zhudag.samples") / "clean").iterdir(), key=str)]


@pytest.fixture
def server():
    with serving() as server:
        yield server
