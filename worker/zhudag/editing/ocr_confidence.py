"""How an OCR engine's own confidences sway the model's, as in Cleansing Jewel (arXiv 2304.03427)."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from zhudag.releases.manifest import ConfidenceFit
from zhudag.text.view import Indices, View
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


def logit_bias(
    view: View, pages: Sequence[Page], shifts: Sequence[int], fits: Mapping[str, ConfidenceFit]
) -> NDArray[np.float64]:
    """[T] what to add to the log-odds of each token's edits. `shifts` lead from the view's offsets to the pages'."""
    bias = np.zeros(len(view))
    for page, shift, (first, last) in zip(pages, shifts, pairwise(view.page_bounds(len(pages))), strict=True):
        if page.source == "ocr" and (fit := fits.get(engine_name(page.engine))):
            confidence = engine_confidences(page, view.start[first:last] + shift)
            bias[first:last] = np.nan_to_num(fit.unsure + (fit.sure - fit.unsure) * confidence)
    return bias
