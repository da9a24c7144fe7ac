import torch

from zhudag.bench.measure import OperationCounts, count_operations


def test_only_reading_back_and_results_of_unknown_size_wait_for_the_device():
    values = torch.arange(5)
    mask = values > 2
    assert count_operations(lambda: (values + 1, values[values])) == OperationCounts(operations=2, waits=0)
    assert count_operations(lambda: (values[mask], mask.nonzero(), int(values[0]), values.cpu())).waits == 4
