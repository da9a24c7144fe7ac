"""Named blocks of input features, and the layer that reads them.

To add a feature, write a function in `tokens.py` or `candidates.py` under one of their registries, and list its name in
`optional_features` when you train. Its weights start at zero, and releases that do not list it never compute it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn

from zhudag.model.config import ModelConfig
from zhudag.model.tensors import on_rows

Input = TypeVar("Input")
Width = int | Callable[[ModelConfig], int]


@dataclass(frozen=True)
class Feature(Generic[Input]):
    width: Width
    compute: Callable[[Input], Tensor]  # [rows, width], scaled to about 1


class FeatureRegistry(dict[str, Feature[Input]]):
    def add(self, name: str, width: Width) -> Callable[[Callable[[Input], Tensor]], Callable[[Input], Tensor]]:
        def register(compute: Callable[[Input], Tensor]) -> Callable[[Input], Tensor]:
            self[name] = Feature(width, compute)
            return compute

        return register


class FeatureLayer(nn.Linear, Generic[Input]):
    """A linear layer over the blocks `required`, and then those of the config's optional ones that `registry` has."""

    def __init__(
        self, registry: FeatureRegistry[Input], required: Sequence[str], config: ModelConfig, out: int
    ) -> None:
        widths = {name: registry[name].width for name in (*required, *config.optional_features) if name in registry}
        self.registry, self.widths = registry, {name: w(config) if callable(w) else w for name, w in widths.items()}
        super().__init__(sum(self.widths.values()), out)

    def read(self, given: Input) -> Tensor:
        """[rows, out]"""
        blocks = [self.registry[name].compute(given) for name in self.widths]
        for (name, width), block in zip(self.widths.items(), blocks, strict=True):
            if block.shape[1:] != (width,):
                raise ValueError(f"The feature '{name}' is {list(block.shape)}, but declares {width} columns.")
        device = self.weight.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else torch.float32
        return on_rows(self, torch.cat([block.to(dtype) for block in blocks], 1))
