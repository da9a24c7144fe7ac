import pytest
import torch

from zhudag.model.config import ModelConfig
from zhudag.model.network import Network
from zhudag.releases import manifest as manifests
from zhudag.releases.manifest import Manifest, ProfileCalibration, Thresholds
from zhudag_events import Figures
from zhudag_trainer.releases.writing import write_release

METRICS = {"ser_cut": 40.0, "cer_cut": 30.0, "harmful": 1.0, "false_alarms_per_10k": 2.0}


@pytest.fixture(scope="session")
def tiny_model():
    """It proposes a tsheg wherever one could go, half sure of each, and nothing else."""
    torch.manual_seed(0)
    sizes = {"ngram_buckets": 64, "lexicon_size": 64, "fill_size": 32, "cutter_buckets": 64}
    model = Network(ModelConfig(**sizes, cutter_width=16, width=32, query_width=16, ranker_width=16))
    with torch.no_grad():
        model.cutter.judge[-1].bias += 20
        model.encoder.detect.weight.zero_()
        model.encoder.detect.bias.copy_(torch.tensor([20, 0, 0, 0, 0, 0, -20, 0]))
    return model


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("ZHUDAG_MODELS", str(tmp_path / "models"))
    return tmp_path / "models"


@pytest.fixture
def make_release(tiny_model, models):
    """A tiny release, by default in the models folder. `ocr` and `typed` change that profile's metrics."""

    def make(version, folder=None, *, test_set="test 1a2b", confident=0.9, training=(), **changes):
        profiles = {
            name: ProfileCalibration(
                thresholds=Thresholds(confident=confident, suggested=min(confident, 0.3)),
                figures=Figures(test_set=test_set, pages=9, syllables=900, metrics=METRICS | changes.get(name, {})),
            )
            for name in ("ocr", "typed")
        }
        folder = folder or models / version
        write_release(tiny_model, Manifest(version=version, profiles=profiles, training=dict(training)), folder)
        return folder

    return make


@pytest.fixture
def shipped(make_release, tmp_path, monkeypatch):
    """A tiny stand-in, so that these tests do not depend on the real release's figures."""
    monkeypatch.setattr(manifests, "SHIPPED", make_release("1.0", tmp_path / "package" / "shipped"))
    return manifests.SHIPPED
