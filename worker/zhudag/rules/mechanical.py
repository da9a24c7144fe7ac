"""The faults that rules alone may fix, and the characters that they flag."""

import re

from zhudag.rules.triage import MISMAPPED
from zhudag.text.alphabet import CONSONANTS, SPACES
from zhudag_events import Edit, Page
from zhudag_events.edit import Tier

_CONFIDENCE = 0.99
_SUBJOINED = "\u0f90-\u0fbc"
_VOWELS = "\u0f71-\u0f7d\u0f80"

_FAULTS = re.compile(
    f"(?P<spacing>[{SPACES}](?<=[{CONSONANTS}{_SUBJOINED}].)[{SPACES}]{{0,3}}(?=[{_VOWELS}{_SUBJOINED}]))"
    "|(?P<doubled>(?<=ི)ི+|(?<=ུ)ུ+)"
    "|(?P<ambiguous>(?<=ེ)ེ+|(?<=ོ)ོ+)"  # manuscripts also write these for ཻ and ཽ
)


def mechanical_edits(page: Page) -> list[Edit]:
    """Each fix deletes characters, so the model can read the page as fixed by ignoring them."""
    edits = []
    for fault in _FAULTS.finditer(page.text):
        tier: Tier = "flagged" if fault.lastgroup == "ambiguous" else "confident"
        edits.append(_edit(fault, "spacing" if fault.lastgroup == "spacing" else "doubled-sign", tier))
    return edits + [_edit(found, "foreign-character", "flagged") for found in MISMAPPED.finditer(page.text)]


def _edit(found: re.Match[str], kind: str, tier: Tier) -> Edit:
    return Edit(
        start=found.start(),
        end=found.end(),
        original=found[0],
        replacement=None if tier == "flagged" else "",
        kind=kind,
        stage="rules",
        confidence=0.5 if found.lastgroup == "ambiguous" else _CONFIDENCE,
        tier=tier,
    )
