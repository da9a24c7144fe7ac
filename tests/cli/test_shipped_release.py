"""`zhudag correct` with the real corrector."""

import json

from zhudag import samples
from zhudag.ingest import read_pages
from zhudag_events import EditEvent, revert


def test_the_sample_gets_better_and_reverts_exactly(zhudag):
    result = zhudag("correct", samples.PAGES, "--apply", "suggested")
    lines = [json.loads(line) for line in result.out.splitlines()]
    pages = list(read_pages([samples.PAGES]))
    assert result.status == 0
    assert [revert(line["text"], EditEvent(**line), "suggested") for line in lines] == [page.text for page in pages]
    before = sum(samples.distance(page.text, samples.clean_text(page.id)) for page in pages)
    assert sum(samples.distance(line["text"], samples.clean_text(line["id"])) for line in lines) < before


def test_clean_prayers_saved_on_windows_come_back_unchanged(zhudag, tmp_path):
    text = "\f".join(path.read_text(encoding="utf-8") for path in sorted(samples.CLEAN.iterdir()))
    (tmp_path / "in.txt").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert zhudag("correct", "in.txt", "-o", "out.txt").status == 0
    assert (tmp_path / "out.txt").read_bytes() == (tmp_path / "in.txt").read_bytes()


def test_a_missing_release_is_named_and_nothing_is_written(zhudag, tmp_path):
    result = zhudag("correct", samples.PAGES, "--model", tmp_path / "no-release", "-o", "out.txt")
    assert (result.status, list(tmp_path.iterdir())) == (1, [])
    assert "no-release" in result.err
