"""Write plain text and JSON Lines."""

import json
from collections.abc import Iterable, Mapping
from typing import BinaryIO

from zhudag.ingest.readers.text import FORM_FEED
from zhudag.writers.corrected import CorrectedPage

_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}  # to many readers, though not to JSON


def write_text(out: BinaryIO, pages: Iterable[CorrectedPage]) -> None:
    """One text file comes back byte for byte, edits aside. A form feed separates files, and other formats' pages."""
    ending = None
    for corrected in pages:
        origin = corrected.origin
        if ending is None:
            opening = origin.prefix if origin else ""
        else:
            opening = "" if ending or (origin and origin.continues) else FORM_FEED
        ending = origin.suffix if origin else ""
        out.write((opening + corrected.text + ending).encode())


def json_line(fields: Mapping[str, object]) -> bytes:
    return (json.dumps(fields, ensure_ascii=False).translate(_LINE_ENDS) + "\n").encode()
