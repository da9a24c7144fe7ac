"""A text in pieces that a text-to-text model can take. Training cuts its pairs in the same way."""

import re
from collections.abc import Iterator

from zhudag.text.alphabet import CONSONANTS, SHAD, TSHEGS
from zhudag.text.sections import BLANK
from zhudag_events.edit import LINE_BREAKS

LONGEST = 200  # characters, which are 600 tokens to a model that reads bytes

# A passage ends before a syllable: one that opens a clause if possible.
_ENDS = [re.compile(f"(?s).*[{marks}](?=[{CONSONANTS}])") for marks in (f"{SHAD} ", rf"{TSHEGS}\s")]
_BREAK_IN_CLAUSE = re.compile(rf"(?<=[{TSHEGS}])[{LINE_BREAKS}]\s*")


def passages(text: str, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """Spans that cover `text[start:stop]`."""
    while start < stop:
        end = stop
        if stop - start > LONGEST:
            found = (pattern.match(text, start + LONGEST // 3, start + LONGEST) for pattern in _ENDS)
            end = next((match.end() for match in found if match), start + LONGEST)
        yield start, end
        start = end


def on_one_line(passage: str) -> str:
    return " ".join(_BREAK_IN_CLAUSE.sub("", passage.replace(BLANK, "")).split())
