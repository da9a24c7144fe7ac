"""Pairs of noisy and proofread pages: their import, and their split into training, validation and test."""

from zhudag_trainer.pairs.loading import load_pairs
from zhudag_trainer.pairs.pair import Dropped, Imported, Pair
from zhudag_trainer.pairs.splits import Split, divide, read_pairs

__all__ = ["Dropped", "Imported", "Pair", "Split", "divide", "load_pairs", "read_pairs"]
