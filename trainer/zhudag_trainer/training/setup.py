"""The model under training, new or released, with the n-gram tables that keep a page's own document out of sight."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from zhudag.corrector.devices import has_bf16
from zhudag.errors import ZhudagError
from zhudag.model.config import ModelConfig
from zhudag.model.features.ngrams import ORDER
from zhudag.model.network import Network, Prediction
from zhudag.releases.manifest import Release
from zhudag_trainer.config import TrainingConfig
from zhudag_trainer.data.batches import DeviceBatch, HostBatch
from zhudag_trainer.data.labels import Labels, label
from zhudag_trainer.data.ngram_counts import build_tables
from zhudag_trainer.data.sampler import by_fold
from zhudag_trainer.data.sources import TrainingData
from zhudag_trainer.data.workdir import make_once
from zhudag_trainer.pairs import Pair
from zhudag_trainer.progress import Progress

BATCH = 8192  # syllables, where nothing is learnt
_MOST_SUBWORDS = 512  # in a backbone's window
_RESERVED = 2  # positions that RoBERTa counts, but cannot use


@dataclass(frozen=True)
class TrainingModel:
    model: Network
    tables: Tensor  # [folds + 1, buckets] without each fold, then of the whole corpus
    bf16: bool

    def leave_out(self, fold: int | None) -> None:
        self.model.ngrams.buckets = self.tables[-1 if fold is None else fold]

    def take(self, batch: HostBatch) -> DeviceBatch:
        self.leave_out(batch.fold)
        return batch.to(self.model.device)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.model.device.type, torch.bfloat16, enabled=self.bf16)

    @torch.no_grad()
    def attempt(self, fold: int, pairs: list[Pair]) -> tuple[Prediction, Labels]:
        """What the model makes of these pairs, and what it should have."""
        batch = self.take(HostBatch.of(fold, pairs))
        prediction = self.model(batch.noisy, batch.pages)
        return prediction, label(prediction.pieces, batch)

    def batches(self, pairs: Iterable[Pair]) -> Iterator[tuple[int, list[Pair]]]:
        return by_fold(pairs, len(self.tables) - 1, BATCH)


def prepare_model(data: TrainingData, base: Release | None, device: torch.device, progress: Progress) -> TrainingModel:
    """A fine-tuned model keeps its base's lexicon and n-gram table, as the text behind them may not be at hand."""
    config, shape = data.config, data.config.shape
    path = data.workdir.next("ngrams.safetensors", config.folds, shape.ngram_buckets)
    torch.manual_seed(config.seed)
    try:
        if base:
            model = base.model.with_features(shape.optional_features if config.model else ())
        else:
            model = _on_backbone(shape, config.backbone) if config.backbone else Network(shape)
    except ValueError as error:
        raise ZhudagError(f"[model]: {error}. docs/architecture.md lists them.") from None
    data.workdir.next("model", base and base.manifest.sha256, model.config, *data.fingerprint)

    def count_ngrams(new: Path) -> None:
        with progress.tracking("Counting n-grams") as report:
            steps = (step / (ORDER + config.folds + 1) for step in count(1))
            built = build_tables(data.corpus, config.folds, shape.ngram_buckets, lambda: report(next(steps), ""))
        save_file({"tables": built}, new)

    if base:
        tables = model.ngrams.buckets.to(device).expand(config.folds + 1, -1)
    else:
        model.lexicon.fill(data.corpus.commonest_first())
        tables = load_file(make_once(path, count_ngrams))["tables"].to(device)
    return TrainingModel(model.to(device), tables, use_bf16(config, device))


def _on_backbone(shape: ModelConfig, name: str) -> Network:
    """A new model on a pretrained encoder. Its release holds the encoder and the tokenizer, and needs no download."""
    from tokenizers import Tokenizer
    from transformers import AutoModel

    from zhudag.pretrained import load_pretrained

    pretrained, wrapped = load_pretrained(name, AutoModel, "backbone")
    if pretrained.config.is_encoder_decoder or not hasattr(wrapped, "backend_tokenizer"):
        raise ZhudagError(f"The backbone '{name}' must be an encoder, such as RoBERTa, with a tokenizer.json.")
    positions = getattr(pretrained.config, "max_position_embeddings", _MOST_SUBWORDS + _RESERVED)
    size = min(_MOST_SUBWORDS, positions - _RESERVED)
    tokenizer = Tokenizer.from_str(wrapped.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.enable_truncation(size, stride=size // 8)
    backbone = {key: value for key, value in pretrained.config.to_dict().items() if key != "_name_or_path"}
    model = Network(shape.model_copy(update={"backbone": backbone, "tokenizer": tokenizer.to_str()}))
    model.get_submodule("encoder.backbone.pretrained").load_state_dict(pretrained.state_dict())
    return model


def use_bf16(config: TrainingConfig, device: torch.device) -> bool:
    return has_bf16(device) if config.precision == "auto" else config.precision == "bf16"
