import json

import pytest

from zhudag import Corrector
from zhudag.bench import run
from zhudag.bench.workloads import built_in, resized
from zhudag.samples import CLEAN, PAGES
from zhudag_events import MAX_PAGE_CHARACTERS


def test_detect_ranks_volumes_worst_first(zhudag, tmp_path):
    clean = (CLEAN / "refuge.txt").read_text(encoding="utf-8")
    texts = {"good": clean, "[red]bad": clean.replace("ང", "ད").replace("ས་", "ས"), "english": "No Tibetan here."}
    texts["dzongkha"] = "ཆ་རོགས་ཚུ་ ཐིམ་ཕུག་ལུ་འགྱོཝ་ཨིན།"
    lines = [json.dumps({"id": name, "volume": name, "source": "ocr", "text": text}) for name, text in texts.items()]
    (tmp_path / "pages.jsonl").write_text("\n".join(lines))
    result = zhudag("detect", "pages.jsonl")
    rows = [line.split() for line in result.out.splitlines()[2:]]
    assert [" ".join(row[-4:]) for row in rows] == ["1 0 0 [red]bad", "1 0 0 good", "1 1 0 english", "1 0 1 dzongkha"]
    assert "dzongkha: 1 page out of range. The text looks like Dzongkha" in result.err
    pages = [json.loads(line) for line in zhudag("detect", "pages.jsonl", "--json").out.splitlines()]
    assert [page["id"] for page in pages] == list(texts)
    assert rows[0][0] == f"{pages[1]['error_rate']:.1%}"


def test_detect_uses_each_profiles_release(zhudag, tmp_path, monkeypatch):
    monkeypatch.setenv("ZHUDAG_OCR_MODEL", "absent")
    assert "no release 'absent'" in zhudag("detect", CLEAN / "refuge.txt").err


def test_bench_reports_each_workload(zhudag, monkeypatch):
    monkeypatch.setattr("zhudag.bench.measure._BASELINE_WINDOWS", {"cpu": 1})
    monkeypatch.setattr("zhudag.bench.measure.command_seconds", lambda settings, pages: 1 + len(pages))
    result = zhudag("bench", PAGES, "--characters", 3000, "--price", 2, "--device", "cpu")
    assert result.status == 0, result.err
    rows = {line[:24].strip(): line[24:].split() for line in result.out.splitlines()}
    assert rows[""] == [] and "prayers.jsonl   tiny pages   huge pages" in result.out
    hours, cost = (
        [float(each.replace(",", "")) for each in rows[row]] for row in ("hours for the corpus", "cost of that")
    )
    assert cost == pytest.approx([2 * each for each in hours], abs=0.2)
    shares = [row for name, row in rows.items() if name.startswith("time in")]
    assert [sum(int(share[:-1]) for share in column) for column in zip(*shares, strict=True)] == pytest.approx(
        [100] * 3, abs=3
    )


def test_resizing_keeps_the_text():
    clean, _, heavy = built_in(450_000)
    tiny, huge = resized(clean)
    assert "".join(page.text for page in tiny.pages) == "\n".join(page.text for page in clean.pages)
    assert tiny.characters == huge.characters
    assert MAX_PAGE_CHARACTERS - 50 < len(huge.pages[0].text) <= MAX_PAGE_CHARACTERS
    assert len({page.text for page in heavy.pages}) == len(heavy.pages)


def test_the_comparison_of_devices_sees_a_difference():
    heavy, usual = built_in(2000)[2], Corrector("shipped")
    careful = Corrector("shipped", terms=heavy.pages[0].text.replace("\n", "").split("་")[5:60:2])
    assert run.difference(usual, usual, heavy) == 0
    assert 0 < run.difference(careful, usual, heavy) < 100
