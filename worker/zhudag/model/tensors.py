"""Tensor operations that the model's parts share, each in the form that is fast on a CPU and repeatable on a GPU."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d


def take(values: Tensor, index: Tensor) -> Tensor:
    """`values.flatten()[index]`, several times faster on the CPU."""
    if values.ndim == index.ndim == 1:
        return values.index_select(0, index)
    return values.flatten().index_select(0, index.flatten()).view(index.shape)


def where(mask: Tensor) -> Tensor:
    """The flat indices of a mask's true elements. On a GPU, this waits for the device."""
    return mask.flatten().nonzero().flatten()


def find(sorted_keys: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
    """Where each key is, and whether it is there at all."""
    index = torch.searchsorted(sorted_keys, keys.contiguous()).clamp_(max=len(sorted_keys) - 1)
    return index, take(sorted_keys, index) == keys


def one_hot(values: Tensor, classes: int) -> Tensor:
    """[N, classes]. Unlike PyTorch's, it does not read the values back to check them."""
    return values[:, None] == torch.arange(classes, device=values.device)


def segment_max(values: Tensor, group: Tensor, groups: int) -> Tensor:
    return values.new_zeros(groups).scatter_reduce_(0, group, values, "amax", include_self=False)


def segment_sum(values: Tensor, group: Tensor, groups: int) -> Tensor:
    """[groups, ...] added in a fixed order. CUDA's `index_add` is not, and would give one page two results."""
    sums = values.new_zeros(groups, *values.shape[1:])
    return sums.index_put_((group,), values, accumulate=True) if values.is_cuda else sums.index_add_(0, group, values)


def top_k(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Each row's k highest scores and their columns. They lie in the k best groups of columns, so few are sorted."""
    size = math.gcd(scores.shape[1], 16) if scores.shape[1] >= 64 * k else 1
    groups = scores.shape[1] // size
    best = scores.view(-1, size, groups).amax(1).topk(k, sorted=False).indices
    columns = (best[:, None] + torch.arange(0, size * groups, groups, device=best.device)[:, None]).flatten(1)
    top, place = scores.gather(1, columns).topk(k, sorted=False)
    return top, columns.gather(1, place)


def convolve(x: Tensor, layer: nn.Linear, step: int = 1) -> Tensor:
    """[N, out] `layer` on each row of `x` [N, D] with its neighbours `step` apart, as many as the layer's input holds.

    Both are viewed as images one pixel high with the channels last, so that nothing is copied.
    """
    kernel = layer.weight.view(layer.out_features, 1, -1, x.shape[1]).permute(0, 3, 1, 2)
    image = x.view(1, 1, *x.shape).permute(0, 3, 1, 2)
    out = conv2d(image, kernel, layer.bias, padding=(0, step * (kernel.shape[3] // 2)), dilation=(1, step))
    return out.permute(0, 2, 3, 1).flatten(0, 2)


def spare_rows(rows: int, device: torch.device) -> int:
    """How many rows to add. In bf16 the CPU compiles a kernel for each new shape, so sizes are rounded up to a few."""
    if device.type != "cpu" or not torch.is_autocast_enabled("cpu"):
        return 0
    return -rows % max(1 << max(rows.bit_length() - 4, 0), 64)


def on_rows(layers: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    """`layers(x)`, for layers that treat each of the rows of `x` [N, D] alone."""
    if spare := spare_rows(len(x), x.device):
        return layers(torch.cat([x.bfloat16(), x.new_zeros(spare, x.shape[1], dtype=torch.bfloat16)]))[: len(x)]
    return layers(x)


class CachingModule(nn.Module):
    """A module whose cached properties follow from its weights. `eval()` and `train()` drop them."""

    def train(self, mode: bool = True) -> Self:
        for name in [name for name in vars(self) if isinstance(getattr(type(self), name, None), cached_property)]:
            del vars(self)[name]
        return super().train(mode)
