"""Brings the weights of an older release format up to date, so that the release corrects as it was trained to."""

from torch import Tensor
from torch.nn.functional import pad

# Format 2 gave these layers more inputs, about the metre, after the others.
_NEW_INPUTS = {"encoder.facts.weight": 9, "judge.candidate.weight": 6}


def migrate(weights: dict[str, Tensor], stored_format: int) -> dict[str, Tensor]:
    if stored_format < 2:
        return weights | {name: pad(weights[name], (0, more)) for name, more in _NEW_INPUTS.items() if name in weights}
    return weights
