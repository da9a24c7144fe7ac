"""Muon for the hidden layers and AdamW for the rest, which reaches AdamW's loss in far fewer syllables."""

from typing import Any

import torch
from torch import Tensor, nn

_EMBEDDING_BOOST = 3  # most rows are seldom seen, and must learn faster
_BACKBONE_BOOST = 0.05  # the rate that suits new layers would undo its pretraining
_MOMENTUM, _WEIGHT_DECAY = 0.95, 0.05  # of Muon


class Muon(torch.optim.Optimizer):
    """Momentum with each matrix's update made orthogonal.

    `torch.optim.Muon` always does that in bf16, which most CPUs only emulate, many times slower.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None:
                    momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                    update = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM)
                    update = _orthogonal(update.to(getattr(torch, group["dtype"])))
                    # Scaled to the size of AdamW's updates, so that one learning rate serves both.
                    rate = 0.2 * group["lr"] * max(weight.shape) ** 0.5
                    weight.mul_(1 - _WEIGHT_DECAY * group["lr"]).add_(update, alpha=-rate)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz steps, with Keller Jordan's coefficients."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix


def optimizers_for(part: nn.Module, bf16: bool) -> list[torch.optim.Optimizer]:
    """Each parameter group has a `boost`, by which to multiply the learning rate."""
    backbone = [parameter for name, parameter in part.named_parameters() if "backbone.pretrained." in name]
    own = [parameter for parameter in part.parameters() if not any(parameter is other for other in backbone)]
    embedded = {module.weight for module in part.modules() if isinstance(module, nn.Embedding | nn.EmbeddingBag)}
    tables, others = [p for p in own if p in embedded], [p for p in own if p not in embedded]
    hidden = [parameter for parameter in others if parameter.ndim == 2 and min(parameter.shape) >= 16]
    rest = [parameter for parameter in others if not any(parameter is matrix for matrix in hidden)]
    groups: list[dict[str, Any]] = [{"params": tables, "boost": _EMBEDDING_BOOST}, {"params": rest, "boost": 1}]
    groups += [{"params": backbone, "boost": _BACKBONE_BOOST}] if backbone else []
    adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.02, fused=True)
    return [adam, Muon([{"params": hidden}], {"boost": 1, "dtype": "bfloat16" if bf16 else "float32"})]
