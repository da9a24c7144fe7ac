"""Write plain text, JSON Lines and CSV."""

import codecs
import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import BinaryIO

from zhudag.files import to_cell
from zhudag.ingest.readers.text import FORM_FEED
from zhudag.writers.corrected import CorrectedPage
from zhudag_events import Page

_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}  # to many readers, though not to JSON


def write_text(out: BinaryIO, pages: Iterable[CorrectedPage]) -> None:
    """One text file comes back byte for byte, edits aside. A form feed separates files, and other formats' pages."""
    ending, volume = None, None
    for corrected in pages:
        origin = corrected.origin
        if ending is None or (origin and origin.continues):
            opening = origin.prefix if origin else ""
        else:
            opening = "" if ending or follows_on(corrected.page, volume) else FORM_FEED
        ending, volume = origin.suffix if origin else "", corrected.page.volume
        out.write((opening + corrected.text + ending).encode())


def follows_on(page: Page, previous_volume: str | None) -> bool:
    """Whether only a cut in a long text stands between this page and the one written before it."""
    return page.break_before == "none" and page.volume == previous_volume


def json_line(fields: Mapping[str, object]) -> bytes:
    return (json.dumps(fields, ensure_ascii=False).translate(_LINE_ENDS) + "\n").encode()


def write_csv(out: BinaryIO, columns: Sequence[str], rows: Iterable[Mapping[str, str]], delimiter: str) -> None:
    text = codecs.getwriter("utf-8-sig")(out)  # Excel needs the byte order mark to read UTF-8
    table = csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_ALL)
    table.writerow(columns)
    table.writerows([to_cell(row.get(column, "")) for column in columns] for row in rows)
