"""The forms of `correct`'s output, a page at a time."""

import json
import shlex

from zhudag.ingest import InputPage
from zhudag.ingest.readers.text import FORM_FEED
from zhudag_events import EditEvent

# JSON allows these line breaks unescaped, but many readers of JSON Lines would end the line there.
_ESCAPES = {character: f"\\u{ord(character):04x}" for character in "\x85\u2028\u2029"}


def as_json_line(event: EditEvent, corrected: str | None = None) -> str:
    text = {} if corrected is None else {"text": corrected}
    line = json.dumps(event.model_dump(mode="json") | text, ensure_ascii=False)
    for character, escape in _ESCAPES.items():
        line = line.replace(character, escape)
    return line + "\n"


def as_text(entry: InputPage, corrected: str, previous: InputPage | None) -> str:
    """One text file comes back byte for byte, edits aside. A form feed parts files, and the pages of other formats."""
    if previous is None:
        return entry.prefix + corrected + entry.suffix
    return ("" if entry.continues or previous.suffix else FORM_FEED) + corrected + entry.suffix


def title_of(entry: InputPage) -> str:
    return entry.page.id if entry.is_record else f"{entry.name}, page {entry.page.position}"


def review_command(store: str) -> str:
    return f"zhudag review --store {shlex.quote(store)}"
