"""The faults that rules alone may fix, and the characters that they flag."""

import re
import unicodedata

from zhudag.rules.spelling import Verdict, verdict
from zhudag.rules.triage import MISMAPPED
from zhudag.text.alphabet import CONSONANTS, SIGNS, SPACES
from zhudag_events import Edit, Page

_SUBJOINED = "\u0f90-\u0fbc"
_VOWELS = "\u0f71-\u0f7d\u0f80"
_LETTERS = f"[{CONSONANTS}{SIGNS}]"

_SPACING = re.compile(
    f"[{SPACES}](?:(?<=[{CONSONANTS}{_SUBJOINED}\u0f71].)[{SPACES}]{{0,3}}(?=[{_VOWELS}{_SUBJOINED}])"
    f"|(?<={_LETTERS}.)(?=[\u0f7e\u0f82\u0f83]))"
)
_DOUBLED = re.compile(r"([ིེོུ])(\1+)")
_NEVER_DOUBLED = "ིུ"  # but manuscripts write ེེ and ོོ for ཻ and ཽ
_RUN = re.compile(f"{_LETTERS}*")


def mechanical_edits(page: Page) -> list[Edit]:
    """Each fix deletes characters, so the model can read the page as fixed by ignoring them."""
    text = page.text
    edits = [_edit(space, "spacing", fix=_mends_a_syllable(space)) for space in _SPACING.finditer(text)]
    edits += [_edit(found, "doubled-sign", fix=found[1] in _NEVER_DOUBLED) for found in _DOUBLED.finditer(text)]
    return edits + [_edit(found, "foreign-character", fix=False) for found in MISMAPPED.finditer(text)]


def _mends_a_syllable(space: re.Match[str]) -> bool:
    """It does not where a grammar cites a vowel sign on its own, or where OCR has lost the sign's letter."""
    start, end = space.span()
    sides = (
        _SPACING.sub("", space.string[max(start - 24, 0) : start])[::-1],
        _SPACING.sub("", space.string[end : end + 24]),
    )
    before, after = (_RUN.findall(side)[0] for side in sides)
    return verdict(unicodedata.normalize("NFD", before[::-1] + after)) in (
        Verdict.LEGAL,
        Verdict.SANSKRIT,
        Verdict.ARCHAIC,
    )


def _edit(found: re.Match[str], kind: str, *, fix: bool) -> Edit:
    start, end = found.span(found.lastindex or 0)
    return Edit(
        start=start,
        end=end,
        original=found.string[start:end],
        replacement="" if fix else None,
        kind=kind,
        stage="rules",
        confidence=0.99 if fix else 0.5,
        tier="confident" if fix else "flagged",
    )
