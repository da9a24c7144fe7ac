"""A release: a folder with the model's weights and configuration, and `release.json`."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BaseModel
from transformers.utils import logging

from zhudag.errors import ZhudagError
from zhudag.model.tispell import TiSpell
from zhudag_events import Figures
from zhudag_events.edit import ProfileName

FORMAT = 1
MANIFEST = "release.json"
MODEL_FILES = ("config.json", "model.safetensors")
SHIPPED = Path(__file__).parent / "releases" / "shipped"

# What the model gives a probability for: one of its ops, a tsheg that the cutter put back, or that a slot is wrong.
Claim = Literal["respell", "split", "join", "delete", "swap", "insert", "cut", "doubt"]


class Thresholds(BaseModel, frozen=True, extra="forbid"):
    """The calibrated confidence that each tier needs."""

    confident: float = 0.9
    suggested: float = 0.3
    flagged: float = 0.5


class Tuning(BaseModel, frozen=True):
    """One profile's part of a release."""

    thresholds: Thresholds = Thresholds()
    calibration: dict[Claim, tuple[float, float]] = {}  # the slope and intercept of Platt scaling
    figures: Figures | None = None

    def calibrate(self, claim: Claim, probability: NDArray[np.float32]) -> NDArray[np.float64]:
        slope, intercept = self.calibration.get(claim, (1, 0))
        calibrated: NDArray[np.float64] = 1 / (1 + np.exp(-slope * log_odds(probability) - intercept))
        return calibrated


def log_odds(probability: NDArray[np.float32]) -> NDArray[np.float64]:
    bounded = probability.astype(np.float64).clip(1e-5, 1 - 1e-5)
    return np.log(bounded / (1 - bounded))


class Manifest(BaseModel, frozen=True):
    format: int = FORMAT
    version: str
    profiles: dict[ProfileName, Tuning]
    sha256: dict[str, str] = {}  # of each of MODEL_FILES
    training: dict[str, Any] = {}  # the configuration, with each source's hash and credit


@dataclass(frozen=True)
class Release:
    model: TiSpell
    manifest: Manifest


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def load_release(folder: Path) -> Release:
    if not (folder / MANIFEST).is_file():
        raise ZhudagError(
            f"{folder} is not a model release: it has no {MANIFEST}. Name a folder made by `zhudag train`."
        )
    try:
        fields = json.loads((folder / MANIFEST).read_bytes())
        if fields["format"] > FORMAT:
            raise ZhudagError(f"{folder} is in release format {fields['format']}, which is too new. Upgrade zhudag.")
        manifest = Manifest.model_validate(fields)
        for name in MODEL_FILES:
            if file_sha256(folder / name) != manifest.sha256.get(name):
                raise ValueError(f"{name} does not match its checksum")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ZhudagError(f"The release in {folder} is damaged ({error}). Copy or install it again.") from None
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    return Release(TiSpell.from_pretrained(folder, dtype=torch.float32, local_files_only=True), manifest)
