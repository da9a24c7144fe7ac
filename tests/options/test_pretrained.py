"""Tiny stand-ins for ByT5 and RoBERTa, through `train`, `correct` and `evaluate`. Nothing is downloaded."""

import json
import runpy
import shutil
from pathlib import Path

import pytest
import torch

from zhudag import Corrector
from zhudag.corrector import loading
from zhudag.model.backbone import Backbone
from zhudag.releases.manifest import load_release
from zhudag.text.view import segment
from zhudag_events import Page
from zhudag_trainer.pairs import Pair
from zhudag_trainer.rewriter import in_passages

SMALL = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "make_small_models.py"))
PAIRS = 'pairs = [{ name = "engine", path = "pairs.jsonl", profile = "ocr", share = 1 }]\n'


def write_lines(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def train(zhudag, body):
    Path("run.toml").write_text(f'version = "mine"\nworkdir = "work"\nfolds = 2\nprecision = "fp32"\n{PAIRS}{body}')
    return zhudag("train", "run.toml", "-o", "mine")


def test_a_rewriter_with_random_weights_changes_nothing(zhudag, shipped, prayers, monkeypatch):
    monkeypatch.setattr(loading, "load_releases", lambda *_: shipped)
    SMALL["make_byt5"](Path("random"), width=16)
    Path("page.txt").write_text(prayers[3].replace("ང", "ད"), "utf-8")
    command = "correct", "page.txt", "--source", "ocr", "--format", "jsonl"
    results = zhudag(*command), zhudag(*command, "--rewriter", "random")
    without, with_it = (json.loads(result.out) | {"event_id": ""} for result in results)
    assert without["edits"]
    assert with_it == without
    assert "Second opinion on 0 of 1 passages; 1 with the reply thrown away" in results[1].err


def test_a_trained_rewriter_suggests_what_it_learnt(zhudag):
    SMALL["make_byt5"](Path("start"), width=32)
    pair = {"noisy": "ང་ལ་ཤ", "clean": "ང་ལ་ས"}  # both are sound Tibetan, so the release has nothing to say
    write_lines("pairs.jsonl", [pair | {"noisy": pair["noisy"] + "།" * n} for n in range(4)])
    result = train(zhudag, 'rewriter = { base = "start", syllables = 1200, batch = 12, learning_rate = 0.02 }')
    assert result.status == 0, result.err
    assert json.loads(Path("mine/training.json").read_text())["config"]["rewriter"]["base"] == "start"
    result = zhudag("evaluate", "pairs.jsonl", "--source", "ocr", "--rewriter", "mine")
    results = json.loads(Path("evaluation/results.json").read_text())
    systems = results["profiles"]["ocr"]["whole"]["systems"]
    assert "rewriter:mine" in results["models"], result.err
    assert systems["suggested"]["rates"]["ser_cut"] > systems["confident"]["rates"]["ser_cut"]


def test_pairs_are_cut_into_passages_that_match(prayers):
    clean = "".join(prayers)
    cut = list(in_passages(Pair(noisy=clean.replace("ོ", "").replace("\n", "\n\n"), clean=clean)))
    assert len(cut) > 5
    assert [passage.noisy for passage in cut] == [passage.clean.replace("ོ", "") for passage in cut]


def test_a_backbone_is_trained_under_the_heads_and_travels_in_the_release(zhudag, prayers):
    SMALL["make_roberta"](prayers, Path("roberta"), width=16, positions=66)
    lines = [line for prayer in prayers for line in prayer.splitlines()]
    write_lines("clean.jsonl", [{"doc": str(n), "text": line} for n, line in enumerate(lines * 4)])
    pairs = [{"noisy": line.replace("ང", "ད"), "clean": line, "engine": "e"} for line in lines]
    write_lines("pairs.jsonl", [pair | {"confidences": [{"start": 0, "end": 9, "confidence": 0.5}]} for pair in pairs])
    result = train(
        zhudag,
        """backbone = "roberta"
        model = { ngram_buckets = 4096, lexicon_size = 256, fill_size = 64, width = 32, cutter_buckets = 256 }
        clean = [{ name = "prayers", path = "clean.jsonl" }]
        confidences = [{ name = "doubts", path = "pairs.jsonl" }]
        cutter = { syllables = 1280, batch = 128, learning_rate = 0.01 }
        encoder = { syllables = 5120, batch = 128, learning_rate = 0.01 }
        ranker = { syllables = 2560, batch = 128, learning_rate = 0.01 }""",
    )
    assert result.status == 0, result.err
    assert "Confidences of e, on" in result.err
    assert "## Confidences of e" in Path("mine/README.md").read_text()

    from transformers import AutoModel

    start = AutoModel.from_pretrained("roberta").embeddings.word_embeddings.weight
    shutil.rmtree("roberta")
    release = load_release(Path("mine"))
    backbone = release.model.encoder.backbone
    assert isinstance(backbone, Backbone)
    assert 1e-4 < (backbone.pretrained.embeddings.word_embeddings.weight - start).abs().max() < 0.03
    assert backbone(segment(["".join(prayers), "abc", lines[0]])).abs().sum(1).min() > 0  # each token, in any window

    pages = [Page(id="p", source="ocr", text=prayer.replace("ང", "ད")) for prayer in prayers]
    corrector = Corrector(release)
    together = [[(e.start, e.replacement) for e in event.edits] for event in corrector.correct_pages(pages)]
    assert together == [[(e.start, e.replacement) for e in corrector.correct(page.text).edits] for page in pages]
    assert "དང" in {replacement for edits in together for _, replacement in edits}
    with torch.no_grad():
        rate = corrector.correct(pages[0].text).error_rate
        backbone.project.weight.normal_(std=100)
        assert corrector.correct(pages[0].text).error_rate != rate


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('rewriter = { base = "./gone", syllables = 1 }', "neither a transformers model's folder"),
        ('rewriter = { base = "./gone", syllables = 1 }\ncutter = { syllables = 1 }', "a model of its own"),
        ('base = "shipped"\nbackbone = "./gone"', "its base's shape"),
    ],
)
def test_a_bad_configuration_is_named(zhudag, body, cause):
    Path("pairs.jsonl").touch()
    assert cause in train(zhudag, body).err
