"""Releases of every earlier format still open. Each JSON file records a released one, but for its weights' values."""

import json
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

from zhudag.files import file_sha256
from zhudag.releases.manifest import FORMAT, MANIFEST, MODEL_FILES, load_release


@pytest.mark.parametrize("stored_format", range(1, FORMAT))
def test_an_older_release_keeps_its_weights_and_ignores_newer_inputs(stored_format, tmp_path):
    stored = json.loads(Path(__file__).with_name(f"format-{stored_format}.json").read_text())
    weights = {
        name: torch.ones(shape, dtype=getattr(torch, kind)) for name, (kind, *shape) in stored["weights"].items()
    }
    save_file(weights, tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps(stored["config"]))
    hashes = {name: file_sha256(tmp_path / name) for name in MODEL_FILES}
    (tmp_path / MANIFEST).write_text(json.dumps(stored["manifest"] | {"sha256": hashes}))

    release = load_release(tmp_path)
    assert (
        release.manifest.profiles["ocr"].thresholds.model_dump() == stored["manifest"]["profiles"]["ocr"]["thresholds"]
    )
    for name, loaded in release.model.state_dict().items():
        assert (loaded[..., : weights[name].shape[-1]] == 1).all()
        assert loaded.count_nonzero() == weights[name].numel()
