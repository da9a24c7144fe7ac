"""A release: a folder with the model's weights and configuration, and `release.json`. Only loading needs torch."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, FiniteFloat, PositiveInt

from zhudag.errors import ZhudagError
from zhudag.files import file_sha256
from zhudag.folders import read_description, reporting_damage
from zhudag_events import Figures
from zhudag_events.edit import ProfileName

if TYPE_CHECKING:
    from zhudag.model.network import Network
    from zhudag.witnesses.judging.network import WitnessNetwork

FORMAT = 3
CARD = "README.md"
MANIFEST = "release.json"
MODEL_FILES = ("config.json", "model.safetensors")
WITNESS_FILE = "witnesses.safetensors"
SHIPPED = Path(__file__).parent / "shipped"

# What the model gives a probability for: one of its ops, a tsheg that the cutter put back, or that a slot is wrong.
CalibrationTarget = Literal["respell", "split", "join", "delete", "swap", "insert", "cut", "doubt"]


class Thresholds(BaseModel, frozen=True, extra="forbid"):
    """The calibrated confidence that each tier needs."""

    confident: float = 0.9
    suggested: float = 0.3
    flagged: float = 0.5


class ProfileCalibration(BaseModel, frozen=True):
    """One profile's part of a release."""

    thresholds: Thresholds = Thresholds()
    calibration: dict[CalibrationTarget, tuple[float, float]] = {}  # the slope and intercept of Platt scaling
    figures: Figures | None = None

    def calibrate(
        self, target: CalibrationTarget, probability: NDArray[np.float32], bias: NDArray[np.float64] | float = 0
    ) -> NDArray[np.float64]:
        slope, intercept = self.calibration.get(target, (1, 0))
        calibrated: NDArray[np.float64] = 1 / (1 + np.exp(-slope * log_odds(probability) - intercept - bias))
        return calibrated


class ConfidenceFit(BaseModel, frozen=True):
    """What one OCR engine's confidence adds to an edit's log-odds, at 0 and at 1. Between them it is linear."""

    unsure: FiniteFloat
    sure: FiniteFloat


def log_odds(probability: NDArray[np.float32]) -> NDArray[np.float64]:
    bounded = probability.astype(np.float64).clip(1e-5, 1 - 1e-5)
    odds: NDArray[np.float64] = np.log(bounded / (1 - bounded))
    return odds


class WitnessShape(BaseModel, frozen=True):
    """Of the network that weighs witnesses."""

    features: tuple[str, ...]  # the blocks of `witnesses/judging/features.py` that it reads, in order
    rounds: PositiveInt = 2
    width: PositiveInt = 128
    vote_width: PositiveInt = 48
    symbol_width: PositiveInt = 16


class WitnessPart(BaseModel, frozen=True):
    """What a release needs, beside WITNESS_FILE, to use an index of witnesses."""

    shape: WitnessShape
    profiles: dict[ProfileName, ProfileCalibration]  # for the places where a witness speaks


class Manifest(BaseModel, frozen=True):
    format: int = FORMAT
    version: str = Field(pattern=r"^\w[\w.-]*$")  # also its folder's name
    profiles: dict[ProfileName, ProfileCalibration]
    confidences: dict[str, ConfidenceFit] = {}  # by `engine_name`; those of other engines are ignored
    bf16: bool = False  # it was trained in bf16, so it may correct in bf16
    witnesses: WitnessPart | None = None
    sha256: dict[str, str] = {}  # of each of `files`
    training: dict[str, Any] = {}  # the configuration, with each source's hash and credit

    @property
    def files(self) -> tuple[str, ...]:
        return (*MODEL_FILES, WITNESS_FILE) if self.witnesses else MODEL_FILES


@dataclass(frozen=True)
class Release:
    model: "Network"
    manifest: Manifest
    witnesses: "WitnessNetwork | None" = None


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        raise ZhudagError(
            f"{folder} is not a model release: it has no {MANIFEST}. Name a folder made by `zhudag train`."
        )
    with _reading(folder):
        return Manifest.model_validate(read_description(folder, MANIFEST, "release", FORMAT))


def check_release(folder: Path) -> Manifest:
    """The manifest, if the model's files are the ones that it names."""
    manifest = read_manifest(folder)
    with _reading(folder):
        for name in manifest.files:
            if file_sha256(folder / name) != manifest.sha256.get(name):
                raise ValueError(f"{name} does not match its checksum")
    return manifest


def load_release(folder: Path) -> Release:
    manifest = check_release(folder)

    import torch
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    from zhudag.model.config import ModelConfig
    from zhudag.model.network import Network
    from zhudag.witnesses.judging.network import WitnessNetwork

    config_file, weights_file = (folder / name for name in MODEL_FILES)
    try:
        config = ModelConfig.model_validate_json(config_file.read_bytes())
        if manifest.format == 1:  # from before the metre's features
            config = config.model_copy(update={"optional_features": ()})
        with torch.random.fork_rng(devices=[]):  # the initial weights must not use up a seeded run's numbers
            model, witnesses = Network(config), WitnessNetwork(manifest.witnesses.shape) if manifest.witnesses else None
        model.load_state_dict(load_file(weights_file))
        if witnesses:
            witnesses.load_state_dict(load_file(folder / WITNESS_FILE))
    except (RuntimeError, ValueError, TypeError, SafetensorError) as error:
        raise ZhudagError(
            f"The release in {folder} does not fit this zhudag's model ({' '.join(str(error).split())[:200]})."
            " Use the zhudag that trained it, or train it again."
        ) from None
    return Release(model.train(False), manifest, witnesses)


def _reading(folder: Path) -> AbstractContextManager[None]:
    return reporting_damage(folder, "release", "Copy or install it again.")
