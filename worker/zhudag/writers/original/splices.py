"""Find the bytes of a marked-up file that an edit changes. An edit that crosses a tag is divided there."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from html import unescape
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from zhudag.ingest.document import Markup, TextRun
from zhudag_events import LINE_BREAKS, Edit

_LINE_BREAK = re.compile(f"[{LINE_BREAKS}]")
_SPACE_BETWEEN_TAGS = re.compile(rb"(?:^|(?<=>))\s+(?=<|\Z)")
_ONLY_TAGS = re.compile(rb"(?:\s|<[^!?>]*>)*")
_STACK_BYTES = 90  # more than any stack takes

_Range = tuple[int, int]


class Splice(NamedTuple):
    """Put `text` in place of `content[start:end]`, which holds text and no tag."""

    start: int
    end: int
    text: str
    edit: Edit


class TextMap:
    """Where each character of a page is in its file."""

    def __init__(self, markup: Markup, runs: Sequence[TextRun]) -> None:
        self._markup, self._runs = markup, [run for run in runs if run.text]
        self._offsets = list(accumulate((len(run.text) for run in self._runs), initial=0))

    def splices(self, edit: Edit, *, as_far_as_possible: bool = False) -> list[Splice] | None:
        """None if the edit changes text that is not in the file, or that may not be changed there."""
        found: list[Splice] = []
        for at, old, new in self._steps(edit):
            ranges = [one for offset in range(at, at + len(old)) for one in self._ranges(offset)]
            # A space that only the reader put between two words has no bytes.
            if not ranges and (not old or (old == " " and as_far_as_possible)):
                ranges = self._point(at) if new else []
            if not ranges and not (as_far_as_possible or self._goes_with_its_word(at, edit)):
                return None
            for number, (start, end) in enumerate(_joined(ranges)):
                text = "" if number else new
                if found and found[-1].end == start:
                    found[-1] = found[-1]._replace(end=end, text=found[-1].text + text)
                else:
                    found.append(Splice(start, end, text, edit))
        return found

    def extent(self, edit: Edit) -> _Range | None:
        """From the first byte of the text that a flag covers to its last."""
        ranges = [one for offset in range(edit.start, edit.end) for one in self._ranges(offset)]
        ranges = ranges or self._point(edit.start)
        return (ranges[0][0], ranges[-1][1]) if ranges else None

    def _steps(self, edit: Edit) -> Iterator[tuple[int, str, str]]:
        """The edit line by line; and where a line of it is not in one piece in the file, letter by letter."""
        at = edit.start
        for old, new in zip(_LINE_BREAK.split(edit.original), _LINE_BREAK.split(edit.replacement or ""), strict=True):
            letters = [self._ranges(offset) for offset in range(at, at + len(old))]
            if old != new and all(letters) and len(_joined(one for ranges in letters for one in ranges)) <= 1:
                yield at, old, new
            else:
                for step in Levenshtein.editops(old, new):
                    removed = "" if step.tag == "insert" else old[step.src_pos]
                    yield at + step.src_pos, removed, "" if step.tag == "delete" else new[step.dest_pos]
            at += len(old) + 1

    def _point(self, at: int) -> list[_Range]:
        """An insertion goes with the character before it if it can."""
        if before := self._ranges(at - 1):
            return [(before[-1][1], before[-1][1])]
        return [(start, start) for start, _ in self._ranges(at)[:1]]

    def _goes_with_its_word(self, at: int, edit: Edit) -> bool:
        """In PAGE-XML that has only words, a space is gone once the word on either side of it is."""
        number = bisect_right(self._offsets, at) - 1
        if self._markup.format != "page-xml" or edit.replacement or self._runs[number].text != " ":
            return False
        return edit.start <= self._offsets[max(number - 1, 0)] or self._offsets[number + 2] <= edit.end

    def _ranges(self, offset: int) -> list[_Range]:
        """The bytes of one character; none if it cannot be changed."""
        if not 0 <= offset < self._offsets[-1]:
            return []
        number = bisect_right(self._offsets, offset) - 1
        run, within = self._runs[number], offset - self._offsets[number]
        if run.text == " " and (ranges := self._white_space(number)):
            return ranges
        is_divisible = len(run.text) == 1 or not self._markup.content.startswith(b"&", run.start)
        return [(run.byte_at(within), run.byte_at(within + 1))] if run.editable and is_divisible else []

    def _white_space(self, number: int) -> list[_Range]:
        """One space may stand for all the indentation between two words, on both sides of their tags."""
        if self._markup.format not in ("tei", "hocr") or not 0 < number < len(self._runs) - 1:
            return []
        before, run, after = self._runs[number - 1 : number + 2]
        between = self._markup.content[before.end : after.start]
        is_plain = self._markup.format == "hocr" or _ONLY_TAGS.fullmatch(between)
        if not (before.editable and after.editable and is_plain and run.role != "marked" and run.start < run.end):
            return []
        return [(before.end + one.start(), before.end + one.end()) for one in _SPACE_BETWEEN_TAGS.finditer(between)]


def _joined(ranges: Iterable[_Range]) -> list[_Range]:
    joined: list[_Range] = []
    for start, end in ranges:
        joined.append((joined.pop()[0] if joined and joined[-1][1] == start else start, end))
    return joined


def in_whole_stacks(content: bytes, change: Splice, earliest: int, latest: int) -> Splice:
    """Widen a change to whole stacks, as far as it can go between two bytes without taking in a tag or an entity."""
    before = content[max(earliest, change.start - _STACK_BYTES) : change.start].decode(errors="ignore")
    after = content[change.end : min(latest, change.end + _STACK_BYTES)].decode(errors="ignore")
    old = unescape(content[change.start : change.end].decode())
    left, right = len(before), next((at for at, letter in enumerate(after) if not _is_mark(letter)), len(after))
    if any(_is_mark((side + after)[:1]) for side in (old, change.text)):
        while left and _is_mark(before[left - 1]):
            left -= 1
        left -= left > 0 and not before[left - 1].isascii()  # the stack's base, but not the end of an entity
    before, after = before[left:], after[:right]
    start, end = change.start - len(before.encode()), change.end + len(after.encode())
    return Splice(start, end, before + change.text + after, change.edit)


def _is_mark(letter: str) -> bool:
    return bool(letter) and unicodedata.category(letter).startswith("M")
