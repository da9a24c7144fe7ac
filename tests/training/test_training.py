"""Tiny runs of the whole trainer, on the demo's prayers and an engine that reads ང as ད."""

import json
import pickle
import random
import subprocess
import sys
from contextlib import contextmanager
from importlib.resources import files
from types import SimpleNamespace

import pytest
import torch

from zhudag import Corrector
from zhudag.cli import terminal
from zhudag.errors import ZhudagError
from zhudag.releases.manifest import WITNESS_FILE, load_release
from zhudag.witnesses import build_index
from zhudag_events import Page, apply
from zhudag_trainer.config import load_config
from zhudag_trainer.data.sampler import BatchSampler, PairPool, shares
from zhudag_trainer.data.sources import TrainingData
from zhudag_trainer.pairs import read_pairs
from zhudag_trainer.train import train
from zhudag_trainer.training import loop

LINES = [
    line
    for prayer in sorted((files("zhudag.samples") / "clean").iterdir(), key=str)
    for line in prayer.read_text("utf-8").splitlines()
]
PAIRS = '[[pairs]]\nname = "engine"\npath = "pairs.jsonl"\nprofile = "ocr"\n'
NEW = f"""
folds = 2
model = {{ ngram_buckets = 4096, lexicon_size = 256, fill_size = 64, width = 32, steps = [1, 1], query_width = 32, \
ranker_width = 32, cutter_width = 32, cutter_buckets = 256 }}
{PAIRS}
[[clean]]
name = "prayers"
path = "clean.jsonl"
"""


def stages(**steps):
    return "".join(
        f"{name} = {{ syllables = {n * 512}, batch = 512, learning_rate = 0.01 }}\n" for name, n in steps.items()
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("training"), random.Random(0)
    pages = [{"doc": f"doc-{n % 30}", "text": " ".join(rng.sample(LINES, 4))} for n in range(700)]
    pairs = [
        {"doc": page["doc"], "clean": page["text"], "noisy": page["text"].replace("ང", "ད", rng.randrange(4))}
        for page in pages
    ]
    for name, records in (("clean", pages), ("pairs", pairs), ("few", pairs[:100])):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return folder


def configure(folder, version, body):
    path = folder / f"{version}.toml"
    path.write_text(f'version = "{version}"\nworkdir = "work-{version}"\n{body}')
    return path


def run(folder, version, body, report=lambda task, note: None):
    @contextmanager
    def show(task):
        yield lambda done, note: report(task, note)

    train(
        load_config(configure(folder, version, body)),
        folder / version,
        torch.device("cpu"),
        SimpleNamespace(tracking=show, say=print),
    )
    return load_release(folder / version)


@pytest.fixture(scope="module")
def release(folder):
    config = configure(folder, "one", stages(cutter=20, encoder=120, ranker=40) + NEW)
    subprocess.run([sys.executable, "-m", "zhudag", "train", config, "-o", folder / "one"], check=True)
    return folder / "one"


def test_a_trained_release_reloads_and_corrects(release):
    clean = "སངས་རྒྱས་ཆོས་དང་ཚོགས་ཀྱི་མཆོག་རྣམས་ལ། །བྱང་ཆུབ་བར་དུ་བདག་ནི་སྐྱབས་སུ་མཆི། །"
    noisy = clean.replace("ང", "ད")
    event = Corrector(release).correct(noisy)
    assert apply(noisy, event) == clean
    assert event.model == "one"
    assert event.profile.figures.metrics["ser_cut"] > 80
    assert str(release.parent) not in (release / "release.json").read_text()


def test_a_profile_with_no_pairs_makes_no_confident_edit(release):
    event = Corrector(release).correct("སདས་རྒྱས་ཆོས་དད་ཚོགས་ཀྱི་མཆོག་རྣམས་ལ། །", "typed")
    assert event.profile.figures is None
    assert {edit.tier for edit in event.edits} == {"suggested"}


def test_an_interrupted_run_ends_with_the_same_weights(folder, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    body, steps = stages(cutter=3, pretraining=3, encoder=8, ranker=3, joint=2, negatives=2) + NEW, []

    def interrupt(task, note):
        steps.extend([task] * ("encoder" in task))
        if len(steps) == 5:
            steps.append("stopped")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(folder, "resumed", body, interrupt)
    assert run(folder, "resumed", body, interrupt).manifest.sha256 == run(folder, "whole", body).manifest.sha256
    assert len(steps) == 10  # only the step that was not saved is taken twice


def test_fine_tuning_in_bf16_stops_early_and_keeps_the_counts(folder, release):
    notes = []
    stage = "{ syllables = 20480, batch = 256, learning_rate = 0.3, patience = 1 }"
    body = f'base = "{release.as_posix()}"\nprecision = "bf16"\n{stages(cutter=2, ranker=2)}encoder = {stage}\n{PAIRS}'
    tuned, base = run(folder, "tuned", body, lambda task, note: notes.append(note)), load_release(release)
    assert 0 < sum("validation" in note for note in notes) < 60
    assert torch.equal(tuned.model.ngrams.buckets, base.model.ngrams.buckets)
    assert not torch.equal(tuned.model.encoder.detect.weight, base.model.encoder.detect.weight)


def test_the_joint_stage_trains_all_three_parts_and_a_new_feature(folder):
    run(
        folder,
        "plain",
        stages(cutter=4, encoder=10, ranker=2) + NEW.replace("{ ngram", "{ optional_features = [], ngram"),
    )
    body = f'base = "{(folder / "plain").as_posix()}"\nmodel.optional_features = ["metre"]\n{stages(joint=30)}{PAIRS}'
    losses = []
    joint = run(folder, "joint", body, lambda task, note: losses.extend(note.split()[1:2] * ("joint" in task))).model
    base = load_release(folder / "plain").model
    for name in ("cutter.judge.0", "encoder.detect", "judge.slot"):
        assert not torch.equal(joint.get_submodule(name).weight, base.get_submodule(name).weight)
    assert joint.encoder.facts.weight[:, base.encoder.facts.in_features :].any()
    assert float(losses[-1]) < float(losses[0])


def test_a_loader_process_that_is_not_forked_draws_the_same_batches(folder):
    config = load_config(configure(folder, "loader", stages(cutter=1, encoder=1, ranker=1) + NEW))
    data = TrainingData(config, terminal)
    batches = loop.SeededBatches(BatchSampler(PairPool(config, data.corpus, data.splits), config.encoder), "seed")
    assert pickle.loads(pickle.dumps(batches))[3].pages == batches[3].pages != batches[4].pages


def test_a_time_budget_ends_a_stage(folder, release):
    body = f'base = "{release.as_posix()}"\ncutter = {{ syllables = 1_000_000_000_000, minutes = 0.002 }}\n{PAIRS}'
    assert run(folder, "brief", body).manifest.training["config"]["base"] == "one"


def test_a_few_hundred_pairs_only_measure(folder):
    few = PAIRS.replace("engine", "few").replace("pairs.jsonl", "few.jsonl")
    config = load_config(configure(folder, "mix", stages(cutter=1, encoder=1000, ranker=1) + NEW + few))
    many, few = shares(config, [read_pairs(source) for source in config.pairs])
    assert 0.1 < many < 0.9
    assert few == 0


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (NEW, r"needs .*\[encoder\]"),
        (stages(cutter=1, encoder=1, ranker=1) + NEW.replace("clean.jsonl", "gone.jsonl"), "gone.jsonl"),
        (stages(cutter=1, encoder=1, ranker=1) + NEW.replace("ranker_width", "depth"), "depth"),
        (stages(cutter=1, encoder=1, ranker=1, decoder=1) + NEW, "decoder"),
        (stages(cutter=1, encoder=1, ranker=1) + NEW.replace("{ ngram", '{ proposers = ["oracle"], ngram'), "oracle"),
        (stages(cutter=1, encoder=1, ranker=1) + NEW.replace("[1, 1]", "[1, 3]"), "steps"),
        ("= 3", "TOML"),
    ],
)
def test_a_bad_configuration_is_named(folder, body, cause):
    with pytest.raises(ZhudagError, match=cause):
        run(folder, "bad", body)


def test_the_witness_stage_adds_a_part_that_a_fine_tune_keeps(folder, release):
    pairs = [json.loads(line) for line in (folder / "few.jsonl").read_text().splitlines()]
    edition = [Page(id=str(n), source="typed", text=pair["clean"]) for n, pair in enumerate(pairs)]
    (folder / "edition.jsonl").write_text("".join(page.model_dump_json() + "\n" for page in edition))
    few = PAIRS.replace("pairs.jsonl", "few.jsonl")
    stage = 'witnesses = { synthetic = 60, sources = [{ name = "edition", path = "edition.jsonl" }] }'
    witnessed = run(folder, "witnessed", f'base = "{release.as_posix()}"\n{stage}\n{few}')
    assert witnessed.manifest.sha256["model.safetensors"] == load_release(release).manifest.sha256["model.safetensors"]
    assert str(folder) not in witnessed.manifest.model_dump_json()

    tuned = run(folder, "kept", f'base = "{(folder / "witnessed").as_posix()}"\n{stages(ranker=1)}{few}')
    assert tuned.manifest.sha256[WITNESS_FILE] == witnessed.manifest.sha256[WITNESS_FILE]
    noisy = pairs[0]["clean"].replace("ང", "ད", 3)
    event = Corrector(tuned, witnesses=build_index(edition, folder / "index")).correct(noisy)
    assert apply(noisy, event, "suggested") == pairs[0]["clean"]
    assert all(edit.evidence for edit in event.edits)
