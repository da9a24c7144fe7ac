"""Write a page's part of a TEI file again, byte for byte, with its edits added as `choice` elements."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import BinaryIO

from zhudag.errors import ZhudagError
from zhudag.ingest.document import Markup, TextRun
from zhudag.messages import log, plural
from zhudag.writers.corrected import CorrectedPage
from zhudag.writers.tei import as_xml, choice
from zhudag_events import Edit


def write_markup(out: BinaryIO, pages: Iterable[CorrectedPage]) -> None:
    """A TEI file keeps its own markup, so nothing can be joined to it."""
    left_out = 0
    for number, page in enumerate(pages):
        if not (origin := page.origin) or not origin.is_tei or (number and page.page.position == 1):
            raise ZhudagError("A TEI file cannot be joined to others. Write to a folder: -o FOLDER/ --format tei.")
        if not origin.markup:
            raise ZhudagError(f"{origin.name} would lose its markup with --wylie. Write it as text or JSON Lines.")
        content, crossing = with_choices(origin.markup, page.edits)
        out.write(content)
        left_out += crossing
    if left_out:
        log.warning(f"Left out {plural(left_out, 'edit')} that would cross a tag or change a choice.")


def with_choices(markup: Markup, edits: Sequence[Edit]) -> tuple[bytes, int]:
    """The new bytes, and how many edits were left out: they would cross a tag, or change a reading already chosen."""
    offsets = list(accumulate((len(run.text) for run in markup.runs), initial=0))
    pieces: list[bytes] = []
    done = left_out = 0
    for edit in edits:
        if edit.replacement is None:
            continue
        if not (span := _span(markup.runs, offsets, edit)):
            left_out += 1
            continue
        start, end = span
        marked = choice(
            markup.content[start:end].decode(),
            as_xml(edit.replacement),
            certain=edit.tier == "confident",
            prefix=markup.prefix,
        )
        pieces += [markup.content[done:start], marked.encode()]
        done = end
    return b"".join([*pieces, markup.content[done:]]), left_out


def _span(runs: Sequence[TextRun], offsets: Sequence[int], edit: Edit) -> tuple[int, int] | None:
    """The edit's bytes, if they are text and nothing else."""
    first, last = bisect_right(offsets, edit.start) - 1, bisect_left(offsets, edit.end) - 1
    if edit.start == edit.end:  # an insertion between two runs goes with the earlier if it can
        number = next((number for number in (last, first) if 0 <= number < len(runs) and runs[number].editable), None)
        if number is None:
            return None
        first = last = number
    touched = runs[first : last + 1]
    if not all(run.editable for run in touched) or any(one.end != other.start for one, other in pairwise(touched)):
        return None
    return runs[first].byte_at(edit.start - offsets[first]), runs[last].byte_at(edit.end - offsets[last])
