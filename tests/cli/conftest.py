import runpy
from pathlib import Path

import pytest

from zhudag.corrector import loading

SLIPS = {"བྱད": ("བྱང", "confident"), "ཆུཔ": ("ཆུབ", "suggested"), "ཀཀཀ": (None, "flagged"), "༡༢": ("", "suggested")}
FAULTS = {"fail": KeyboardInterrupt, "poison": IndexError("no such syllable")}
FakeCorrector = runpy.run_path(str(Path(__file__).parents[1] / "fake_corrector.py"))["FakeCorrector"]


@pytest.fixture
def fake_corrector(monkeypatch):
    fake = FakeCorrector(faults=FAULTS, slips=SLIPS, confidence=0.9, batch=3)
    monkeypatch.setattr(loading, "load_releases", lambda *_: fake)


@pytest.fixture(autouse=True)
def _no_real_store(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("ZHUDAG_STORE", str(tmp_path_factory.mktemp("store") / "store.sqlite"))
