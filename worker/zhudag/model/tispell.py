"""The model as a transformers `PreTrainedModel`, so that `TiSpell.from_pretrained` opens a release's folder."""

from typing import Any, Self

import torch
from transformers import PreTrainedConfig, PreTrainedModel

from zhudag.model.config import ModelConfig
from zhudag.model.network import Network, Prediction
from zhudag.model.tokens import PageInputs, Tokens


class TiSpellConfig(PreTrainedConfig):
    """Takes the settings of `ModelConfig`."""

    model_type = ModelConfig().model_type


class TiSpell(PreTrainedModel):
    config_class = TiSpellConfig
    base_model_prefix = "network"

    def __init__(self, config: TiSpellConfig) -> None:
        super().__init__(config)
        self.network = Network(ModelConfig.model_validate(config.to_dict()))
        self.post_init()  # type: ignore[no-untyped-call]

    @classmethod
    def from_pretrained(cls, *arguments: Any, **options: Any) -> Self:
        """A release stores its weights as fp16 only to be small. The model computes in fp32."""
        options.setdefault("dtype", torch.float32)
        return super().from_pretrained(*arguments, **options)

    def forward(self, tokens: Tokens, pages: PageInputs) -> Prediction:
        prediction: Prediction = self.network(tokens, pages)
        return prediction
