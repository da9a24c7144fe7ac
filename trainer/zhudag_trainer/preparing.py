"""Everything that training starts from: the corpus, the n-gram tables, and a new or released model."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import count
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from zhudag.errors import ZhudagError
from zhudag.model.config import TiSpellConfig
from zhudag.model.ngrams import ORDER
from zhudag.model.tispell import TiSpell
from zhudag.release import Release
from zhudag.text.windows import PADDING
from zhudag_trainer.backbones import on_backbone
from zhudag_trainer.config import TrainingConfig
from zhudag_trainer.corpus import CleanPage, Corpus
from zhudag_trainer.counting import build_tables
from zhudag_trainer.fitting import Report
from zhudag_trainer.learner import Learner
from zhudag_trainer.pairs import Split
from zhudag_trainer.records import read_records

Show = Callable[[str], AbstractContextManager[Report]]  # opens the display of one task's progress


class Workdir:
    """A file is named by all that it depends on, so a changed setting redoes that step and those after it."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._history = folder, hashlib.sha256()

    def next(self, name: str, *inputs: object) -> Path:
        self._history.update(repr((name, inputs)).encode())
        return self._folder / f"{self._history.hexdigest()[:12]}-{name}"


def make_once(path: Path, write: Callable[[Path], None]) -> Path:
    if not path.exists():
        write(path.with_suffix(".new"))
        path.with_suffix(".new").replace(path)
    return path


def load_corpus(config: TrainingConfig, splits: Sequence[Split], path: Path, show: Show) -> Corpus:
    """With no clean text, which only fine-tuning allows, the training pairs' proofread sides stand in."""
    if not config.clean:
        return Corpus.of([(CleanPage(doc=pair.doc, text=pair.clean) for split in splits for pair in split.train)])

    def sources() -> Iterator[Iterator[CleanPage]]:
        with show("Reading the clean text") as report:
            for number, source in enumerate(config.clean):
                report(number / len(config.clean), source.name)
                yield read_records(source.path, CleanPage)

    return Corpus.load(make_once(path, lambda new: Corpus.of(sources()).save(new)))


def model_config(config: TrainingConfig) -> TiSpellConfig:
    known = [name for name in TiSpellConfig.__annotations__ if name not in ("backbone", "tokenizer")]
    if unknown := sorted(config.model.keys() - known):
        raise ZhudagError(f"[model] has no setting '{unknown[0]}'. It has: {', '.join(known)}.")
    shape = TiSpellConfig(**config.model)  # type: ignore[arg-type]
    if not isinstance(shape.steps, list | tuple) or len(shape.steps) < 2 or not set(shape.steps) <= {1, PADDING}:
        raise ZhudagError(f"[model] steps must be a list of at least two steps, each 1 or {PADDING}.")
    if not 32 <= shape.fill_size <= shape.lexicon_size:
        raise ZhudagError("[model] fill_size must be at least 32, and at most lexicon_size.")
    return shape


def new_learner(
    config: TrainingConfig, base: Release | None, corpus: Corpus, path: Path, device: torch.device, show: Show
) -> Learner:
    """A fine-tuned model keeps its base's lexicon and n-gram table, as the text behind them may not be at hand."""
    torch.manual_seed(config.seed)
    if base:
        model, tables = base.model, base.model.ngrams.buckets.to(device).expand(config.folds + 1, -1)
    else:
        shape = model_config(config)
        model = on_backbone(shape, config.backbone) if config.backbone else TiSpell(shape)
        corpus.fill(model.lexicon)

        def write(new: Path) -> None:
            with show("Counting n-grams") as report:
                steps = (step / (ORDER + config.folds + 1) for step in count(1))
                built = build_tables(corpus, config.folds, model.config.ngram_buckets, lambda: report(next(steps), ""))
            save_file({"tables": built}, new)

        tables = load_file(make_once(path, write))["tables"].to(device)
    return Learner(model.to(device), tables, use_bf16(config, device))


def use_bf16(config: TrainingConfig, device: torch.device) -> bool:
    if config.precision != "auto":
        return config.precision == "bf16"
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
