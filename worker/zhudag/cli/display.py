"""Show a page's edits in their lines: `context [old → new] context`.

A terminal shapes each run of one colour by itself, so colour only ever changes between syllables.
"""

import re
from bisect import bisect_left

from rich.console import Console
from rich.text import Text

from zhudag.cli.terminal import plural, printable, stderr
from zhudag_events import LINE_BREAKS, Edit, EditEvent

CONTEXT_CHARACTERS = 18  # on each side, and then on to the end of a syllable

_TIER_STYLES = {"confident": "green", "suggested": "yellow", "flagged": "magenta"}
_IN_SYLLABLE = re.compile("[\u0f00\u0f18\u0f19\u0f35\u0f37\u0f39\u0f3e-\u0f84\u0f86-\u0fbc\u0fc6]")
_LONGEST_SYLLABLE = 40  # a page that has lost its tshegs is still shown in short pieces
_LINE_END = re.compile(f"\r\n|[{LINE_BREAKS}]")


def results_console() -> Console:
    """Standard output; or, where that is the progress bar's terminal too, the console that prints above the bar."""
    stdout = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    return stderr if stdout.file.isatty() and stderr.file.isatty() else stdout


def describe_edits(title: str, text: str, event: EditEvent, first_line: int = 1) -> Text:
    """A heading, then a row for each edit. The Tibetan comes last, as terminals disagree about its width."""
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
