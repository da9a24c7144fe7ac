"""The other readings that the ranker weighed at each place, for a reviewer to choose from."""

from zhudag.editing.spans import Change
from zhudag_events import Alternative

MOST = 3
LEAST_CONFIDENCE = 0.03

Reading = tuple[float, Change]  # with its calibrated confidence


def alternatives(
    text: str, edit: tuple[int, int, str | None], room: float, readings: list[Reading]
) -> tuple[Alternative, ...]:
    """The likeliest of the readings that lie within an edit's span. Together they claim no more than `room`."""
    start, end, own = edit
    found: dict[str, float] = {}
    for confidence, (first, last, written) in sorted(readings, reverse=True):
        if len(found) == MOST or (confidence := round(min(confidence, room), 2)) < LEAST_CONFIDENCE:
            break
        replacement = text[start:first] + written + text[last:end]
        if start <= first <= last <= end and replacement not in (own, text[start:end], *found):
            found[replacement] = confidence
            room -= confidence
    return tuple(Alternative(replacement=reading, confidence=confidence) for reading, confidence in found.items())
