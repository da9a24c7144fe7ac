"""A training run, as its TOML file describes it. Paths are relative to that file."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, PositiveFloat, PositiveInt, ValidationError, ValidationInfo

from zhudag.errors import ZhudagError
from zhudag_events.edit import ProfileName


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context or "") / path


Located = Annotated[Path, AfterValidator(_beside_config)]


class Section(BaseModel, frozen=True, extra="forbid"):
    pass


class Source(Section, frozen=True):
    name: str
    path: Located
    credit: str = "not stated"  # origin and licence, copied into the release


class CleanSource(Source, frozen=True):
    weight: PositiveFloat = 1  # how often its pages are drawn, against a page of weight 1


class PairSource(Source, frozen=True):
    profile: ProfileName
    share: float = Field(ge=0, le=1)  # of the pages trained on; synthetic pages make up the rest
    measured: bool = True  # false for pages picked for their errors, which would flatter thresholds and figures


class Stage(Section, frozen=True):
    """A stage ends after this many syllables, or minutes if those run out first."""

    syllables: PositiveInt
    minutes: PositiveFloat | None = None
    batch: PositiveInt = 4096  # syllables
    learning_rate: PositiveFloat = 2e-3


class Precision(Section, frozen=True):
    """The calibrated confidence that each tier needs."""

    confident: float = Field(0.9, gt=0, le=1)
    suggested: float = Field(0.3, gt=0, le=1)
    flagged: float = Field(0.5, gt=0, le=1)


class TrainingConfig(Section, frozen=True):
    version: str = Field(pattern=r"^\w[\w.-]*$")
    workdir: Located
    seed: int = Field(0, ge=0)
    folds: int = Field(8, ge=2, le=64)
    clean: list[CleanSource] = Field(min_length=1)
    pairs: list[PairSource] = Field(min_length=1)
    model: dict[str, Any] = {}  # overrides of TiSpellConfig
    cutter: Stage
    encoder: Stage
    ranker: Stage
    thresholds: dict[ProfileName, Precision] = {}


def load_config(path: Path) -> TrainingConfig:
    try:
        config = TrainingConfig.model_validate(tomllib.loads(path.read_text("utf-8-sig")), context=path.parent)
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise ZhudagError(f"{path}: {faults}. docs/training.md lists the settings.") from None
    except (OSError, ValueError) as error:
        raise ZhudagError(f"{path} cannot be read as TOML: {error}") from None
    for source in (*config.clean, *config.pairs):
        if not source.path.exists():
            raise ZhudagError(
                f"{path}: there is no {source.path} for '{source.name}'. Paths are relative to this file."
            )
    if sum(source.share for source in config.pairs) > 1:
        raise ZhudagError(f"{path}: the pairs' shares add up to more than 1. Lower them.")
    return config
