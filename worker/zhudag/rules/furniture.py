"""The furniture that one page shows by itself: page and folio numbers, and ornaments that OCR has read as junk.

Running heads show only by recurring, so `zhudag.ingest.running_heads` finds them.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, takewhile

from zhudag.text.alphabet import CONSONANTS, SIGNS, TSHEG
from zhudag_events import LINE_BREAKS, Page, Span

PRINTED = ("ocr", "pdf")  # the sources that have furniture
PECHA_WIDTH = 85  # characters in a line, from which a page is taken for a long folio with titles in its margins

_SHORT = 0.45  # of a full line
_MOST_NUMBERS = 3  # lines of only a number; a page with more has a table, a list of contents or numbered verses

_LINE = re.compile(f"[^{LINE_BREAKS}]+")
_SYLLABLE = re.compile(f"[ༀ{CONSONANTS}][{CONSONANTS}{SIGNS}]*")
_STACK = re.compile(f"[ༀ{CONSONANTS}]")
_MARKS = re.compile("[\u0f01-\u0f0a\u0f0d-\u0f14]")  # head marks and shads
_ENDS_CLAUSE = re.compile(f"(?:[\u0f0d-\u0f12\u0f14ཿ]|[གཀ][{SIGNS}]?)[^ༀ{CONSONANTS}{SIGNS}{TSHEG}]*$")
_PAGE_NUMBER = re.compile(
    r"[\s\-–—~·•.|*]*(?:\d{1,4}|(?=[ivxl])(?:xl|l?x{0,3})(?:i[xv]|v?i{0,3}))[\s\-–—~·•.|*]*", re.I
)
# A word of another language, with its accents taken off, or a reference such as [12a.3].
_MEANINGFUL = re.compile(
    r"\b(?=\w*[aeiouAEIOU])(?:[A-Z]?[a-z]{4,}|[A-Z]{5,})\b|[\u0370-\u052f\u1820-\u18aa]{4}"
    r"|[\u0900-\u097f\u3040-\u30ff\u3400-\u9fff]{2}|[\[(༼]\s*\d"
)
_ACCENTS = re.compile("[\u0300-\u036f]")
# What title pages, tables and lists of contents have on lines of their own.
_PARTICULARS = re.compile(
    r"ISBN|\bwww\.|\w@\w+\.\w|\b(?:Vol|No|pp?|Tel|Fax)[.:] ?[\dIVX+]"
    r"|^\W{0,3}\d+ ?[-–] ?\d+\W{0,3}$|\d ?= ?\d"  # years, pages or a sum
    r"|(?:\.{4}|…{2}) ?\d{1,4}\s*$"  # the end of an entry
    r"|^\s*(?:(?=[a-z]?[a-z]?[aeiou])[a-z]{2,3}(?: |$)){2,}$"  # short words only
)
# Numbers in words, with the short forms of the tens that folios use, as in སོ་བདུན for 37.
UNITS = frozenset(["གཅིག", "གཉིས", "གསུམ", "བཞི", "ལྔ", "དྲུག", "བདུན", "བརྒྱད", "དགུ", "བཅུ", "ཤུ", "ཅུ", "བརྒྱ", "ཐམ"])
_NUMERALS = UNITS | frozenset(["བཅོ", "ཉི", "ཉེར", "རྩ", "སུམ", "སོ", "ཞེ", "ང", "རེ", "དོན", "གྱ", "གོ", "ཉིས", "དང", "པ", "མེད"])


@dataclass(frozen=True, slots=True)
class PrintedLine:
    start: int
    end: int
    text: str
    syllables: tuple[str, ...]

    @property
    def ends_clause(self) -> bool:
        return bool(_ENDS_CLAUSE.search(self.text[-12:]))

    @property
    def has_shad(self) -> bool:
        return bool(_MARKS.search(self.text))

    @property
    def is_tibetan(self) -> bool:
        """Mostly so, unlike a border that OCR has read as a mix of letters and symbols."""
        return 2 * sum(len(syllable) for syllable in self.syllables if len(syllable) > 1) > len(self.text)

    def is_short(self, width: int) -> bool:
        return len(self.text) < _SHORT * width

    def span(self) -> Span:
        return Span(start=self.start, end=self.end, role="furniture")


def page_furniture(page: Page) -> tuple[Span, ...]:
    """Spans for a page that has come without any furniture marked, as from another producer."""
    if page.source not in PRINTED or any(span.role == "furniture" for span in page.spans):
        return ()
    return tuple(line.span() for line in lone_furniture(printed_lines(page), page.source == "ocr"))


def printed_lines(page: Page) -> list[PrintedLine]:
    """Those that are not blank, and that no span touches."""
    taken = bytearray(len(page.text))
    for span in page.spans:
        taken[span.start : span.end] = b"\1" * (span.end - span.start)
    return [
        PrintedLine(*line.span(), line[0], tuple(_SYLLABLE.findall(line[0])))
        for line in _LINE.finditer(page.text)
        if not line[0].isspace() and taken.find(1, *line.span()) < 0
    ]


def full_width(lines: Sequence[PrintedLine]) -> int:
    """The length of a full line: half of the page's text is in lines that are no shorter."""
    lengths = sorted(len(line.text) for line in lines)
    half = sum(lengths) / 2
    return next((length for length, total in zip(lengths, accumulate(lengths), strict=True) if total >= half), 0)


def lone_furniture(lines: Sequence[PrintedLine], is_ocr: bool) -> Iterator[PrintedLine]:
    if len(lines) < 2:
        return
    width = full_width(lines)
    numbers = [line for line in lines if _PAGE_NUMBER.fullmatch(line.text)]
    outer = {line for end in (lines, lines[::-1]) for line in takewhile(lambda line: not line.syllables, end)}
    # Beside another language's text, a few Latin letters may be more of it.
    is_foreign = any(len(_MEANINGFUL.findall(_unaccented(line.text))) > 2 for line in lines if not line.syllables)
    for line in lines:
        if _PAGE_NUMBER.fullmatch(line.text):
            is_furniture = (line in outer or width >= PECHA_WIDTH) and len(numbers) <= _MOST_NUMBERS
        elif width >= PECHA_WIDTH and line.is_short(width) and _is_folio_number(line):
            is_furniture = True
        else:
            is_furniture = is_ocr and _is_junk(line) and not (is_foreign and any(map(str.isalpha, line.text)))
        if is_furniture:
            yield line


def _unaccented(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFD", text))


def _is_folio_number(line: PrintedLine) -> bool:
    """The volume's letter may stand before the number."""
    words = line.syllables[1:] if len(line.syllables) > 1 and len(line.syllables[0]) == 1 else line.syllables
    return _NUMERALS.issuperset(words) and not UNITS.isdisjoint(words) and not line.has_shad


def _is_junk(line: PrintedLine) -> bool:
    """Symbols and stray letters, with at most a few Tibetan stacks among many more of them."""
    if len(line.syllables) > 3 or line.has_shad:
        return False
    if _MEANINGFUL.search(plain := _unaccented(line.text)) or _PARTICULARS.search(plain):
        return False
    stacks = len(_STACK.findall(line.text))
    others = sum(not character.isspace() and not "\u0f00" <= character <= "\u0fff" for character in line.text)
    return stacks == len(line.syllables) and others >= 2 * stacks and not any("༠" <= c <= "༳" for c in line.text)
