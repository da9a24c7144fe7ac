"""Place an engine's words and lines in its text, with their confidences and their boxes on the image."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

Range = tuple[int, int]  # of a page's text

_SLACK = 100  # characters that may stand between one word and the next
_NUMBER = re.compile(r"-?\d{1,9}(?:\.\d+)?")


class Box(NamedTuple):
    """In shares of the image's width and height."""

    left: float
    top: float
    right: float
    bottom: float


def located(text: str, words: Iterable[str], start: int = 0, end: int | None = None) -> Iterator[Range | None]:
    """Where each of the words is in `text[start:end]`, if it follows the one before."""
    end = len(text) if end is None else end
    for word in words:
        if word and (found := text.find(word, start, min(start + len(word) + _SLACK, end))) >= 0:
            yield found, (start := found + len(word))
        else:
            yield None


def confidence_spans(words: Iterable[tuple[Range, float | None]]) -> list[dict[str, float]]:
    """A word that has no confidence from 0 to 1 gets no span."""
    return [
        {"start": start, "end": end, "confidence": round(confidence, 4)}
        for (start, end), confidence in words
        if start < end and confidence is not None and 0 <= confidence <= 1
    ]


def line_boxes(text: str, pieces: Iterable[tuple[Range, Box | None]]) -> list[dict[str, float]]:
    """A box for each line of the text, around those of the pieces that begin in it."""
    lines = [line.span() for line in re.finditer("[^\n]+", text)]
    boxes: defaultdict[int, list[Box]] = defaultdict(list)
    for (start, end), box in pieces:
        if box and start < end and (line := bisect_right(lines, start, key=lambda line: line[0])):
            boxes[line - 1].append(box)
    found = []
    for line, parts in sorted(boxes.items()):
        lefts, tops, rights, bottoms = zip(*parts, strict=True)
        whole = Box(min(lefts), min(tops), max(rights), max(bottoms))
        found.append({"start": lines[line][0], "end": lines[line][1], **whole._asdict()})
    return found


def box_around(points: Sequence[tuple[float, float]], width: float | None, height: float | None) -> Box | None:
    """None unless there are points, and the image's size is known."""
    if not (points and width and height and width > 0 and height > 0):
        return None
    xs, ys = [x / width for x, _ in points], [y / height for _, y in points]
    edges = min(xs), min(ys), max(xs), max(ys)
    return Box(*(round(min(max(edge, 0), 1), 4) for edge in edges)) if all(map(math.isfinite, edges)) else None


def points_in(written: str) -> list[tuple[float, float]]:
    """From `1,2 3,4` or `1 2 3 4`."""
    numbers = list(map(float, _NUMBER.findall(written)))
    return list(zip(numbers[::2], numbers[1::2], strict=False))


def number_or_none(written: str | None) -> float | None:
    try:
        return float(written or "")
    except ValueError:
        return None
