"""Place an engine's words in its text."""

from collections.abc import Iterable

_SLACK = 100  # characters that may stand between one word and the next


def confidence_spans(text: str, words: Iterable[tuple[str, float | None]]) -> list[dict[str, float]]:
    """The words are in the text's order. One that has no confidence from 0 to 1, or is not found, gets no span."""
    spans: list[dict[str, float]] = []
    end = 0
    for word, confidence in words:
        if word and (start := text.find(word, end, end + len(word) + _SLACK)) >= 0:
            end = start + len(word)
            if confidence is not None and 0 <= confidence <= 1:
                spans.append({"start": start, "end": end, "confidence": round(confidence, 4)})
    return spans


def number_or_none(written: str | None) -> float | None:
    try:
        return float(written or "")
    except ValueError:
        return None
