import copy
import json

import pytest
import torch
from safetensors.torch import load_file, save_file

from zhudag.errors import ZhudagError
from zhudag.files import file_sha256
from zhudag.releases.manifest import FORMAT, Manifest, load_release
from zhudag_trainer.releases import writing


def test_weights_come_back_at_half_precision_and_the_model_is_untouched(tiny_model, tmp_path):
    model = copy.deepcopy(tiny_model)
    model.ngrams.buckets.fill_(2**62 + 1)
    before = copy.deepcopy(model.state_dict())
    writing.write_release(model, Manifest(version="2", profiles={}), tmp_path / "2")
    stored = load_file(tmp_path / "2" / "model.safetensors")
    assert {value.dtype for value in stored.values() if value.is_floating_point()} == {torch.float16}
    exact = {"rtol": 0, "atol": 0}
    torch.testing.assert_close(model.state_dict(), before, **exact)
    rounded = {name: value.half().float() if value.is_floating_point() else value for name, value in before.items()}
    torch.testing.assert_close(load_release(tmp_path / "2").model.state_dict(), rounded, **exact)


def test_the_card_gives_figures_thresholds_data_and_limits(make_release):
    data = {"name": "derge", "role": "pairs", "file": "d.csv", "sha256": "c0ffee", "credit": "A | B.\nCC0", "pages": 12}
    card = (make_release("2", training={"data": [data]}) / "README.md").read_text("utf-8")
    assert "On test 1a2b: 9 pages, 900 syllables." in card
    assert "| `ser_cut` | 40 |" in card
    assert "| typed | 0.9 | 0.3 | 0.5 |" in card
    assert "| derge | pairs | d.csv | c0ffee | A \\| B. CC0 | pages 12 |" in card
    assert "## Limits" in card


def test_a_release_is_never_overwritten(make_release):
    folder = make_release("2")
    with pytest.raises(ZhudagError, match="never overwritten"):
        make_release("3", folder)
    assert load_release(folder).manifest.version == "2"


def test_an_interrupted_write_leaves_nothing(make_release, models, monkeypatch):
    def interrupt(manifest):
        raise KeyboardInterrupt

    monkeypatch.setattr(writing, "model_card", interrupt)
    with pytest.raises(KeyboardInterrupt):
        make_release("2")
    assert not list(models.iterdir())


@pytest.mark.parametrize("weight", [1e6, float("nan")])
def test_weights_that_fp16_cannot_hold_are_refused(tiny_model, tmp_path, weight):
    model = copy.deepcopy(tiny_model)
    next(model.parameters()).data.fill_(weight)
    with pytest.raises(ZhudagError, match="do not fit fp16"):
        writing.write_release(model, Manifest(version="2", profiles={}), tmp_path / "2")


def amend(folder, **fields):
    manifest = folder / "release.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | fields))


def drop_a_weight(folder):
    weights = dict(list(load_file(folder / "model.safetensors").items())[1:])
    save_file({name: value.clone() for name, value in weights.items()}, folder / "model.safetensors")
    amend(folder, sha256={name: file_sha256(folder / name) for name in ("config.json", "model.safetensors")})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "damaged.*does not match its checksum"),
        (lambda folder: (folder / "config.json").unlink(), r"damaged.*config\.json"),
        (lambda folder: (folder / "release.json").write_text('{"format'), "damaged"),
        (lambda folder: (folder / "release.json").write_text("[]"), "damaged.*names no format"),
        (lambda folder: (folder / "release.json").unlink(), "is not a model release"),
        (lambda folder: amend(folder, version="../2"), "damaged.*version"),
        (lambda folder: amend(folder, format=FORMAT + 1, profiles=None), r"too new\. Upgrade zhudag"),
        (drop_a_weight, "does not fit this zhudag's model.*Missing key"),
    ],
)
def test_a_damaged_or_too_new_release_is_refused(make_release, damage, message):
    damage(folder := make_release("2"))
    with pytest.raises(ZhudagError, match=message):
        load_release(folder)
