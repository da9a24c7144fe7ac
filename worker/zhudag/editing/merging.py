"""Makes one sorted list, free of overlaps, from the edits of the rules and the model."""

from collections.abc import Iterable

from zhudag_events import Edit


def merge(edits: Iterable[Edit], size: int) -> tuple[Edit, ...]:
    """Where edits overlap, the earlier in `edits` stays. `size` is the page's length."""
    taken = bytearray(2 * size + 1)  # character c is cell 2c + 1, and the place before it is cell 2c
    kept = []
    for edit in edits:
        if edit.start == edit.end:
            free = taken[2 * edit.start] != 1
            taken[2 * edit.start] = taken[2 * edit.start] or 2  # more may be inserted here, but nothing spans it
        else:
            first, last = 2 * edit.start + 1, 2 * edit.end
            free = edit.end <= size and not any(taken[first:last])
            if free:
                taken[first:last] = b"\1" * (last - first)
        if free:
            kept.append(edit)
    # A syllable supplied where a tsheg was also lost goes after that tsheg.
    return tuple(sorted(kept, key=lambda edit: (edit.start, edit.end, edit.kind != "tsheg")))
