import re
from itertools import islice
from types import MappingProxyType

import pytest

from zhudag.corrector import loading
from zhudag_events import Edit, EditEvent, Profile, profile_of, text_sha256

SLIPS = {"བྱད": ("བྱང", "confident"), "ཆུཔ": ("ཆུབ", "suggested"), "ཀཀཀ": (None, "flagged"), "༡༢": ("", "suggested")}


class FakeCorrector:
    """Knows three slips, skips English, fails on demand, and reads a batch ahead as the real one does."""

    version = identity = "fake"
    releases = MappingProxyType({"ocr": "fake", "typed": "fake"})

    def correct_pages(self, pages):
        pages = iter(pages)
        while batch := list(islice(pages, 3)):
            yield from map(self.event, batch)

    def event(self, page):
        if page.text == "fail":
            raise KeyboardInterrupt
        if page.text == "poison":
            raise IndexError("no such syllable")
        edits = [self.edit(slip) for slip in re.finditer("|".join(SLIPS), page.text)]
        reason = "not Tibetan" if page.text.startswith("English") else None
        return EditEvent(
            id=page.id,
            revision=page.revision,
            text_sha256=text_sha256(page.text),
            event_id=text_sha256(page.id + page.text),
            model=self.version,
            profile=Profile(name=profile_of(page.source)),
            status="skipped" if reason else "edited" if edits else "clean",
            reason=reason,
            edits=edits,
            held_back="It is Dzongkha." if page.text.startswith("ཨིན") else None,
        )

    def edit(self, slip):
        replacement, tier = SLIPS[slip[0]]
        span = {"start": slip.start(), "end": slip.end(), "original": slip[0]}
        return Edit(
            **span,
            replacement=replacement,
            kind="furniture" if replacement == "" else "spelling",
            stage="model",
            confidence=0.9,
            tier=tier,
        )


@pytest.fixture
def fake_corrector(monkeypatch):
    monkeypatch.setattr(loading, "load_releases", lambda *_: FakeCorrector())


@pytest.fixture(autouse=True)
def _no_real_store(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("ZHUDAG_STORE", str(tmp_path_factory.mktemp("store") / "store.sqlite"))
