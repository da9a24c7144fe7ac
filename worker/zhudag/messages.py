"""How the library tells its user what is happening. The `zhudag` command shows it on standard error."""

import logging
import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

log = logging.getLogger("zhudag.offline")

# `progress(action, total)` is open while a step runs, and yields `report(done, note)`.
Tracker = Callable[[str, float | None], AbstractContextManager[Callable[[float, str], None]]]

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def no_progress(action: str, total: float | None) -> AbstractContextManager[Callable[[float, str], None]]:
    return nullcontext(lambda done, note: None)


def printable(text: str) -> str:
    """Spell out control characters, so that nothing in a user's text or file name can drive the terminal."""
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
