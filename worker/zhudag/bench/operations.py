"""Counts a batch's tensor operations, and those that make the host wait for the device. No GPU is needed.

The model's operations are small, so on a GPU these counts limit its speed before arithmetic does.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

# Operations whose result's size depends on the data, or that read a value back.
_WAITING = {"nonzero", "masked_select", "bincount", "item", "_local_scalar_dense", "is_nonzero", "equal", "one_hot"}
_INDEXING = {"index", "index_put", "index_put_"}


@dataclass
class OperationCounts:
    operations: int = 0
    waits: int = 0


class _CountOperations(TorchDispatchMode):
    def __init__(self, counts: OperationCounts) -> None:
        super().__init__()
        self._counts = counts

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, options = func.overloadpacket.__name__, kwargs or {}
        by_mask = name in _INDEXING and any(index is not None and index.dtype == torch.bool for index in args[1])
        unsized = func._overloadname in ("Tensor", "self_Tensor") and options.get("output_size") is None
        self._counts.operations += 1
        self._counts.waits += (
            name in _WAITING or "unique" in name or by_mask or (name == "repeat_interleave" and unsized)
        )
        return func(*args, **options)


class _CountCopiesToHost(TorchFunctionMode):
    def __init__(self, counts: OperationCounts) -> None:
        super().__init__()
        self._counts = counts

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self._counts.waits += func is torch.Tensor.cpu
        return func(*args, **(kwargs or {}))


def count_operations(work: Callable[[], object]) -> OperationCounts:
    counts = OperationCounts()
    with _CountCopiesToHost(counts), _CountOperations(counts):
        work()
    return counts
