"""Write corrected pages in the format that was asked for."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO, BinaryIO, cast

from zhudag.cli.display import describe_edits, results_console
from zhudag.cli.options import Format
from zhudag.cli.rendering import as_json_line, as_text, title_of
from zhudag.cli.terminal import plural, printable, say
from zhudag.errors import ZhudagError
from zhudag.ingest import InputPage
from zhudag.writers.markup import with_choices
from zhudag.writers.tei import write_tei
from zhudag_events import ApplyTier, Edit, EditEvent, apply

Results = Iterator[tuple[InputPage, EditEvent]]

BY_SUFFIX: dict[str, Format] = {
    ".txt": "text",
    ".text": "text",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".xml": "tei",
    ".tei": "tei",
}


def write_results(out: IO[bytes], form: Format, results: Results, tier: ApplyTier) -> None:
    if form == "parquet":
        from zhudag.writers.parquet import write_parquet

        if out.isatty():
            raise ZhudagError("Parquet is not for a terminal. Name a file or a folder with -o.")
        write_parquet(out, ((entry.page, event) for entry, event in results), tier)
    elif form == "edits":
        _write_edits(out, results)
    else:
        stream = cast(BinaryIO, _Terminal() if out.isatty() else out)
        _write_tei(stream, results, tier) if form == "tei" else _write_pages(stream, form, results, tier)


def _write_pages(out: BinaryIO, form: Format, results: Results, tier: ApplyTier) -> None:
    previous = None
    for entry, event in results:
        text = apply(entry.page.text, event, tier)
        out.write((as_json_line(event, text) if form == "jsonl" else as_text(entry, text, previous)).encode())
        previous = entry


class _Terminal:
    def write(self, data: bytes) -> None:
        results_console().print("\n".join(map(printable, data.decode().splitlines())))


def _write_edits(out: IO[bytes], results: Results) -> None:
    console = results_console()
    for entry, event in results:
        if event.edits:
            shown = describe_edits(title_of(entry), entry.page.text, event, 1 if entry.is_record else entry.line)
            console.print(shown) if out.isatty() else out.write(f"{shown.plain}\n".encode())


def _write_tei(out: BinaryIO, results: Results, tier: ApplyTier) -> None:
    """A TEI file keeps its own markup, so nothing can be joined to it."""
    first, event = next(results)

    def pages() -> Iterator[tuple[InputPage, list[Edit]]]:
        for number, (entry, its_event) in enumerate(chain([(first, event)], results)):
            if entry.is_tei != first.is_tei or (number and entry.is_tei and entry.page.position == 1):
                raise ZhudagError("A TEI file cannot be joined to others. Write to a folder: -o FOLDER/ --format tei.")
            applied = () if tier == "none" else ("confident", tier)
            yield entry, [edit for edit in its_event.edits if edit.tier in applied]

    if not first.is_tei:
        write_tei(out, Path(first.name).stem, ((entry.page, edits) for entry, edits in pages()))
        return
    left_out = 0
    for entry, edits in pages():
        if not entry.markup:
            raise ZhudagError(f"{entry.name} would lose its markup with --wylie. Write it as text or JSON Lines.")
        content, crossing = with_choices(entry.markup, edits)
        out.write(content)
        left_out += crossing
    if left_out:
        say(f"{first.name}: left out {plural(left_out, 'edit')} that would cross a tag or change a choice.", "yellow")
