"""Other editions and other OCR readings as evidence. docs/witnesses.md follows a page through these modules."""

from zhudag.witnesses.building import build_index
from zhudag.witnesses.index import WitnessIndex

__all__ = ["WitnessIndex", "build_index"]
