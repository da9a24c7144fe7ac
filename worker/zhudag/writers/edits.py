"""Show a page's edits in their lines: `context [old → new] context`.

A terminal shapes each run of one colour by itself, so colour only ever changes between syllables.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable
from io import RawIOBase
from typing import Any, BinaryIO

from rich.console import Console
from rich.text import Text

from zhudag.ingest import InputPage
from zhudag.messages import plural, printable
from zhudag.writers.corrected import CorrectedPage
from zhudag_events import LINE_BREAKS, Edit, EditEvent

CONTEXT_CHARACTERS = 18  # on each side, and then on to the end of a syllable

_TIER_STYLES = {"confident": "green", "suggested": "yellow", "flagged": "magenta"}
_IN_SYLLABLE = re.compile("[\u0f00\u0f18\u0f19\u0f35\u0f37\u0f39\u0f3e-\u0f84\u0f86-\u0fbc\u0fc6]")
_LONGEST_SYLLABLE = 40  # a page that has lost its tshegs is still shown in short pieces
_LINE_END = re.compile(f"\r\n|[{LINE_BREAKS}]")


class Screen(RawIOBase):
    """A terminal as a stream for results. It spells out control characters, and shows edits in colour."""

    def __init__(self, console: Console) -> None:
        self.console, self._unfinished = console, ""

    def isatty(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        """Only whole lines are shown, as a progress bar would draw over a part of one."""
        lines, ending, self._unfinished = (self._unfinished + data.decode()).rpartition("\n")
        if ending:
            self._show(lines + ending)
        return len(data)

    def flush(self) -> None:
        if self._unfinished:
            self._show(self._unfinished)
        self._unfinished = ""

    def _show(self, text: str) -> None:
        self.console.print("\n".join(map(printable, text.splitlines())))


def write_edits(out: BinaryIO, pages: Iterable[CorrectedPage]) -> None:
    for page in pages:
        if (origin := page.origin) and page.event and page.event.edits:
            shown = describe_edits(title_of(origin), page.page.text, page.event, 1 if origin.is_record else origin.line)
            out.console.print(shown) if isinstance(out, Screen) else out.write(f"{shown.plain}\n".encode())


def title_of(origin: InputPage) -> str:
    return origin.page.id if origin.is_record else f"{origin.name}, page {origin.page.position}"


def describe_edits(title: str, text: str, event: EditEvent, first_line: int = 1) -> Text:
    """A heading, then a row for each edit, and one for its witnesses.

    The Tibetan comes last, as terminals disagree about its width.
    """
    verdict = f"skipped: {event.reason}" if event.reason else plural(len(event.edits), "edit")
    rows = [Text.assemble((printable(title), "bold"), "  ", (printable(verdict), "dim"))]
    line_ends = [end.start() for end in _LINE_END.finditer(text)]
    for edit in event.edits:
        rows.append(
            Text.assemble(
                (f"{first_line + bisect_left(line_ends, edit.start):>5}  ", "dim"),
                (f"{edit.tier:<9} {edit.confidence:.2f}  ", _TIER_STYLES[edit.tier]),
                (f"{printable(edit.kind):<8}  ", "dim"),
                _in_context(text, edit),
            )
        )
        if edit.evidence:
            read = (f"{each.witness} ({each.page}): {each.reading or '-'}" for each in edit.evidence)
            rows.append(Text(f"{'':7}{printable('; '.join(read))}", "dim"))
    return Text("\n").join(rows)


def _in_context(text: str, edit: Edit) -> Text:
    start, end = _widen(text, edit.start, edit.end)
    left, right = _widen(text, max(0, start - CONTEXT_CHARACTERS), end + CONTEXT_CHARACTERS)
    before, after = _LINE_END.split(text[left:start])[-1], _LINE_END.split(text[end:right])[0]
    old = printable(text[start:end])
    if edit.replacement is None:
        change = Text(old, _TIER_STYLES[edit.tier])
    else:
        new = printable(text[start : edit.start] + edit.replacement + text[edit.end : end])
        change = Text.assemble((old, "red"), (" → ", "dim"), (new, _TIER_STYLES[edit.tier]))
    return Text.assemble(printable(before), (" [", "dim"), change, ("] ", "dim"), printable(after))


def _widen(text: str, start: int, end: int) -> tuple[int, int]:
    """Stretch a span over the syllables that it touches, with their closing tsheg."""
    earliest, latest = max(0, start - _LONGEST_SYLLABLE), end + _LONGEST_SYLLABLE
    while start > earliest and _IN_SYLLABLE.match(text, start - 1):
        start -= 1
    while end < latest and _IN_SYLLABLE.match(text, end):
        end += 1
    return start, end + (text[end : end + 1] in ("་", "༌"))
