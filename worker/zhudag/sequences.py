"""Dividing, ordering and splicing sequences."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import AnyStr, TypeVar

Item = TypeVar("Item")

_NUMBER = re.compile(rb"0*([0-9]{1,200})")


def chunks(items: Iterable[Item], limit: int, weight: Callable[[Item], int] = lambda _: 1) -> Iterator[list[Item]]:
    """Runs of `limit` items, lazily. With `weight`, a run ends at the item that brings its total to `limit`."""
    chunk, total = [], 0
    for item in items:
        chunk.append(item)
        if (total := total + weight(item)) >= limit:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk


def windows(items: Iterable[Item], reach: int) -> Iterator[tuple[list[Item], Item, list[Item]]]:
    """Each item, lazily, between the `reach` items before it and the `reach` after it, or as many as there are."""
    items = iter(items)
    behind, ahead = deque[Item](maxlen=reach), deque(islice(items, reach))
    while True:
        ahead.extend(islice(items, 1))
        if not ahead:
            return
        yield list(behind), (item := ahead.popleft()), list(ahead)
        behind.append(item)


def natural_key(name: str) -> bytes:
    """Bytes that put v2 before v10. Stores hold them, so changing how they are made takes a migration."""
    return _NUMBER.sub(lambda number: b"0%c%b" % (len(number[1]), number[1]), name.encode(errors="surrogatepass"))


def natural_order(name: str) -> bytes:
    """`natural_key` for file names, in which letter case does not count and Tibetan digits are digits too."""
    return natural_key(re.sub(r"\d", lambda digit: str(int(digit[0])), name.casefold()))


def spliced(text: AnyStr, changes: Iterable[tuple[int, int, AnyStr]]) -> AnyStr:
    """The text with each span replaced. The changes are in order, and only deletions may overlap."""
    pieces: list[AnyStr] = []
    done = 0
    for start, end, new in changes:
        pieces += [text[done:start], new]
        done = max(done, end)
    pieces.append(text[done:])
    return text[:0].join(pieces)
