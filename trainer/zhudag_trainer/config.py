"""A training run, as its TOML file describes it. Paths are relative to that file."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from zhudag.errors import ZhudagError
from zhudag.model.config import ModelConfig
from zhudag_events import ProfileName, describe_invalid


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context or "") / path


def _folder_or_id(name: str, info: ValidationInfo) -> str:
    folder = _beside_config(Path(name), info)
    return str(folder.resolve()) if folder.is_dir() else name


Pretrained = Annotated[str, Field(min_length=1), AfterValidator(_folder_or_id)]  # a folder, or a Hugging Face id
Share = Annotated[float, Field(ge=0, le=1)]
Located = Annotated[Path, AfterValidator(_beside_config)]


class _Table(BaseModel, frozen=True, extra="forbid"):
    pass


class DataSource(_Table, frozen=True):
    name: str
    path: Located
    credit: str = "not stated"  # origin and licence, copied into the release


class CleanSource(DataSource, frozen=True):
    weight: PositiveFloat = 1  # how often its pages are drawn, against a page of weight 1


class PairSource(DataSource, frozen=True):
    profile: ProfileName
    share: Share | None = None  # of the pages trained on; by default it follows from their number
    measured: bool = True  # false for pages picked for their errors, which would flatter thresholds and figures


class Stage(_Table, frozen=True):
    """A stage ends after this many syllables, or minutes if those run out first."""

    syllables: PositiveInt
    minutes: PositiveFloat | None = None
    batch: PositiveInt = 4096  # syllables
    learning_rate: PositiveFloat = 2e-3
    shares: dict[str, Share] = {}  # for this stage, by the name of the pairs
    imitated: Share = 0  # of the synthetic pages: those damaged just as one source of pairs is, instead of by a mix
    patience: PositiveInt | None = None  # checks without a better validation loss, after which the stage stops early


class RewriterStage(Stage, frozen=True):
    """The one stage of a run that fine-tunes a text-to-text model, instead of making a release."""

    base: Pretrained
    batch: PositiveInt = 512
    learning_rate: PositiveFloat = 3e-4


class Policy(_Table, frozen=True):
    """What a profile's tiers must meet on the validation pages."""

    harmful: PositiveFloat = 2  # at most, in 100 confident edits
    false_alarms: PositiveFloat = 2  # at most: confident edits in 10,000 syllables of proofread text
    confident: float = Field(default=0.85, gt=0, lt=1)  # the lowest threshold to consider
    suggested: float = Field(default=0.3, gt=0, lt=1)
    flagged: float = Field(default=0.5, gt=0, lt=1)


class WitnessTraining(_Table, frozen=True):
    """The last stage, which trains the part of a release that uses an index of witnesses."""

    sources: list[DataSource] = Field(min_length=1)  # other editions of the pairs' works; never clean text or counts
    pages: dict[str, NonNegativeInt] = {}  # to train on, by the name of the pairs
    proofread: dict[str, NonNegativeInt] = {}  # of those, to read from their proofread side too; by default a quarter
    synthetic: NonNegativeInt = 3000  # pages, made by damaging the proofread sides of those
    epochs: PositiveFloat = 2
    ocr: Policy = Policy()
    typed: Policy = Policy()


class TrainingConfig(_Table, frozen=True):
    version: str = Field(pattern=r"^\w[\w.-]*$")
    workdir: Located
    base: str | None = None  # a release to fine-tune
    backbone: Pretrained | None = None  # an encoder to put under a new model
    seed: int = Field(0, ge=0)
    folds: int = Field(8, ge=2, le=64)
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    clean: list[CleanSource] = []
    pairs: list[PairSource] = Field(min_length=1)
    confidences: list[DataSource] = []  # pairs on which to fit OCR confidences; nothing else is learnt from them
    model: dict[str, Any] = {}  # overrides of ModelConfig
    cutter: Stage | None = None
    pretraining: Stage | None = None
    encoder: Stage | None = None
    ranker: Stage | None = None
    joint: Stage | None = None
    refinement: Stage | None = None
    negatives: Stage | None = None
    witnesses: WitnessTraining | None = None
    rewriter: RewriterStage | None = None
    ocr: Policy = Policy()
    typed: Policy = Policy()

    @property
    def shape(self) -> ModelConfig:
        return ModelConfig.model_validate(self.model)

    @field_validator("model")
    @classmethod
    def _check_shape(cls, overrides: dict[str, Any]) -> dict[str, Any]:
        known = [name for name in ModelConfig.model_fields if name not in ("model_type", "backbone", "tokenizer")]
        if unknown := sorted(overrides.keys() - known):
            raise ValueError(f"there is no setting '{unknown[0]}', but there are {', '.join(known)}")
        ModelConfig.model_validate(overrides)
        return overrides

    @model_validator(mode="after")
    def _check(self) -> Self:
        stages = [self.cutter, self.pretraining, self.encoder, self.ranker, self.joint, self.refinement, self.negatives]
        if self.rewriter and any([*stages, self.base, self.backbone, self.model, self.confidences, self.witnesses]):
            raise ValueError("[rewriter] trains a model of its own; put the settings of a release in another file")
        if not (self.base or self.rewriter) and not (self.clean and self.cutter and self.encoder and self.ranker):
            raise ValueError("a new model needs [[clean]], [cutter], [encoder] and [ranker]; to fine-tune, set base")
        if self.base is not None and (self.model.keys() - {"optional_features"} or self.backbone):
            raise ValueError("a fine-tuned model has its base's shape; it can only gain optional_features")
        shares = {source.name: source.share or 0 for source in self.pairs}
        if len(shares) < len(self.pairs):
            raise ValueError("two [[pairs]] have the same name")
        if self.witnesses and (
            unknown := sorted((self.witnesses.pages | self.witnesses.proofread).keys() - shares.keys())
        ):
            raise ValueError(f"[witnesses] has pages for '{unknown[0]}', but no [[pairs]] have that name")
        for stage in filter(None, [*stages, self.rewriter]):
            if unknown := sorted(stage.shares.keys() - shares.keys()):
                raise ValueError(f"a stage has a share for '{unknown[0]}', but no [[pairs]] have that name")
            if sum((shares | stage.shares).values()) > 1:
                raise ValueError("the pairs' shares add up to more than 1")
        return self


def load_config(path: Path) -> TrainingConfig:
    try:
        config = TrainingConfig.model_validate(tomllib.loads(path.read_text("utf-8-sig")), context=path.parent)
    except ValidationError as error:
        raise ZhudagError(f"{path}: {describe_invalid(error)}. docs/training.md lists the settings.") from None
    except (OSError, ValueError) as error:
        raise ZhudagError(f"{path} cannot be read as TOML: {error}") from None
    for source in (
        *config.clean,
        *config.pairs,
        *config.confidences,
        *(config.witnesses.sources if config.witnesses else ()),
    ):
        if not source.path.exists():
            raise ZhudagError(
                f"{path}: there is no {source.path} for '{source.name}'. Paths are relative to this file."
            )
    return config
