"""Each command that takes `--witnesses` uses the index throughout, and passes on what it gives."""

import json
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from zhudag import Corrector, samples
from zhudag.bench import measure
from zhudag.ingest import read_pages
from zhudag.witnesses import build_index

PAGES = list(read_pages([samples.PAGES]))


@pytest.fixture
def index(tmp_path, monkeypatch):
    monkeypatch.setenv("ZHUDAG_PROCESSES", "1")
    return build_index(read_pages([samples.WITNESSES]), tmp_path / "index")


def test_a_folder_run_is_repeated_for_another_index_and_not_for_a_moved_one(zhudag, index, index_of, work):
    def written(witnesses):
        return zhudag("correct", samples.PAGES, "-o", "out/", "--witnesses", witnesses).err.partition(" volume")[0]

    assert written(index.folder) == "1"
    assert written(index.folder.rename("moved")) == "0"
    assert written(index_of(other=work(1)).folder) == "1"


def test_an_export_has_each_edit_s_evidence_and_alternatives(zhudag, index):
    def reasons(lines):
        edits = (edit for line in lines.splitlines() for edit in json.loads(line)["edits"])
        return sorted(json.dumps([edit.get("evidence", []), edit.get("alternatives", [])]) for edit in edits)

    zhudag("correct", samples.PAGES, "--witnesses", index.folder, "--store", "store.sqlite", "-o", "events.jsonl")
    exported = zhudag("export", "--store", "store.sqlite", "--format", "jsonl").out
    assert "third-print" in exported
    assert reasons(exported) == reasons(Path("events.jsonl").read_text("utf-8"))


def test_an_evaluation_names_its_index(zhudag, index):
    pair = {"id": "p", "source": "ocr", "noisy": PAGES[3].text, "clean": samples.clean_text(PAGES[3].id)}
    Path("pairs.jsonl").write_text(json.dumps(pair))
    assert zhudag("evaluate", "pairs.jsonl", "--witnesses", index.folder, "-o", "report").status == 0
    assert f"witnesses {index.identity[:8]}" in json.loads(Path("report/results.json").read_bytes())["models"]


def test_every_figure_of_the_benchmark_is_measured_with_the_index(zhudag, index, monkeypatch):
    used, correct_pages = set(), Corrector.correct_pages

    def in_this_process(corrector, pages):
        used.add(corrector.witnesses and corrector.witnesses.folder)
        return correct_pages(corrector, pages)

    def in_another(command, env, **_):
        used.add(Path(env.get("ZHUDAG_WITNESSES", "")))
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setattr(Corrector, "correct_pages", in_this_process)
    monkeypatch.setattr(measure, "subprocess", SimpleNamespace(run=in_another))
    monkeypatch.setattr(measure, "baseline_rate", lambda device: 1)
    monkeypatch.setattr("zhudag.bench.workloads.resized", lambda workload: [])
    result = zhudag("bench", samples.PAGES, "--characters", 500, "--device", "cpu", "--witnesses", index.folder)
    assert (result.status, used) == (0, {index.folder})
