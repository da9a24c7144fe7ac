"""How an OCR engine's own confidences sway the model's, as in Cleansing Jewel (arXiv 2304.03427)."""

import numpy as np
from numpy.typing import NDArray

from zhudag.releases.manifest import ConfidenceFit
from zhudag.text.view import Indices
from zhudag_events import Page


def engine_name(engine: str | None) -> str:
    """Without its version: hOCR says `tesseract 5.3.0`."""
    return (engine or "").strip().lower().partition(" ")[0]


def engine_confidences(page: Page, offsets: Indices) -> NDArray[np.float64]:
    """At each offset, or NaN where the engine gave none. Of overlapping spans, the one that starts last counts."""
    spans = sorted((span.start, span.end, span.confidence) for span in page.confidences if span.start < span.end)
    start, end, confidence = np.array([(-np.inf, -np.inf, np.nan), *spans]).T
    span = np.searchsorted(start, offsets, side="right") - 1
    return np.where(offsets < end[span], confidence[span], np.nan)


def leaning(page: Page, trust: ConfidenceFit, offsets: Indices) -> NDArray[np.float64]:
    """What to add to the log-odds of an edit at each offset."""
    return np.nan_to_num(trust.unsure + (trust.sure - trust.unsure) * engine_confidences(page, offsets))
