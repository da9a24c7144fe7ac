import multiprocessing
import shutil

import pytest
import torch

from zhudag.corrector import devices
from zhudag.corrector.loading import load_corrector
from zhudag.corrector.pipeline import Pipeline
from zhudag.releases.manifest import SHIPPED
from zhudag.settings import Settings
from zhudag_events import Page

TEXT = "སངསརྒྱས་ཆོས་དང་ཚོགས་ཀྱི་མཆོག་རྣམས་ལ། །"


@pytest.fixture
def other(corrector, tmp_path):
    manifest = shutil.copytree(SHIPPED, tmp_path / "other") / "release.json"
    manifest.write_text(manifest.read_text("utf-8").replace(f'"{corrector.version}"', '"other"'), "utf-8")
    return str(manifest.parent)


def test_two_releases_share_one_pool_and_keep_the_order(corrector, other, monkeypatch):
    monkeypatch.setitem(devices.BATCH_CHARACTERS, "cpu", 400)
    before = set(multiprocessing.active_children())
    both = load_corrector(Settings(model="shipped", typed_model=other, processes=2), serving=True)
    assert len(set(multiprocessing.active_children()) - before) == 2
    assert both.releases == {"ocr": corrector.version, "typed": "other"}
    assert both.identity != corrector.identity

    pages = [Page(id=str(n), source="pdf" if n % 3 else "ocr", text=TEXT) for n in range(20)]
    expected = [(page.id, "other" if page.source == "pdf" else corrector.version) for page in pages]
    assert [(event.id, event.model) for event in both.correct_pages(pages)] == expected


def test_protected_terms_change_the_identity_and_the_label(corrector, tmp_path):
    (terms := tmp_path / "terms.txt").write_text("སངསརྒྱས\n", "utf-8")
    plain, protected = (load_corrector(Settings(model="shipped", processes=1, protected=f)) for f in (None, terms))
    assert (plain.identity, plain.label) == (corrector.identity, "")
    assert protected.identity != plain.identity
    assert protected.label.endswith("-terms")


def test_the_model_runs_on_one_thread_and_the_callers_setting_stays(corrector, monkeypatch):
    monkeypatch.setattr(Pipeline, "correct", lambda self, pages: [torch.get_num_threads()])
    usual = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        assert (corrector.correct(TEXT), torch.get_num_threads()) == (1, 3)
    finally:
        torch.set_num_threads(usual)
