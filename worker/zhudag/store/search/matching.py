"""What a search matches in a text, and what a replacement makes of a match. Line breaks never stand in the way."""

import re
import unicodedata
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from rapidfuzz.distance import Levenshtein, Opcode

from zhudag.store.decisions.spans import LETTER, is_letter
from zhudag.text.alphabet import TSHEG, TSHEGS
from zhudag_events import LINE_BREAKS

_BREAK = f"[ \t]*[{LINE_BREAKS}]\\s*"
_breaks = re.compile(f"[ \t]*+[{LINE_BREAKS}]\\s*")
_tokens = re.compile(f"{LETTER}+|[^\\s{TSHEGS}]").findall  # syllables, and each other visible character
_broken_syllables = re.compile(f"[{LINE_BREAKS}](?<={LETTER}.)[{LINE_BREAKS}]*(?={LETTER})", re.DOTALL).finditer
_NEAR = 40  # code points, which hold a syllable and its neighbour
_COMPOSED = {
    unicodedata.normalize("NFD", letter): letter
    for letter in map(chr, range(0x0F40, 0x0FBD))
    if unicodedata.normalize("NFD", letter) != letter
}
_units = re.compile("|".join([*_COMPOSED, f"[{TSHEGS}]+", r"\s+", "."]), re.DOTALL).findall


@dataclass(frozen=True)
class Phrase:
    """Matches either form of the tsheg, and composed or decomposed letters. A tsheg at its end need not be there."""

    text: str
    whole_syllables: bool = True

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        units = _units(unicodedata.normalize("NFD", self.text))
        ends_in_tsheg = len(units) > 1 and units[-1][0] in TSHEGS and is_letter(units[-2])
        units = units[:-1] if ends_in_tsheg else units
        parts = [_unit_pattern(units[0], is_inner=False)]
        if self.whole_syllables and is_letter(units[0]):
            # Looking behind only after the first letter lets the engine skip ahead to that letter.
            parts = [f"(?<!{LETTER}){parts[0]}" if units[0] in _COMPOSED else f"{parts[0]}(?<!{LETTER}.)"]
        for number, (previous, unit) in enumerate(pairwise(units), 2):
            if not (previous.isspace() or unit.isspace()):
                parts.append(f"[{LINE_BREAKS}]*" if is_letter(previous) and is_letter(unit) else f"(?:{_BREAK})?")
            parts.append(_unit_pattern(unit, is_inner=number < len(units)))
        if (self.whole_syllables or ends_in_tsheg) and is_letter(units[-1]):
            parts.append(f"(?!{LETTER})")
        return re.compile("".join(parts) + f"[{TSHEGS}]?" * bool(ends_in_tsheg))

    @cached_property
    def terms(self) -> set[int]:
        """Those that every page with a match has. There are none if no syllable of it need be whole."""
        tokens = _tokens(self.text)
        if not self.whole_syllables:
            tokens = tokens[bool(is_letter(self.text[0])) : len(tokens) - bool(is_letter(self.text[-1]))]
        hashes = list(map(_hash, tokens))
        return _pairs(hashes) or set(hashes)

    def replace(self, match: re.Match[str], reading: str) -> tuple[int, int, str]:
        """The span to replace and what takes its place: the reading, with the match's line breaks kept.

        No tsheg is doubled, and none is added where the match lacks the one at the phrase's end.
        """
        start, end = match.span()
        has_tsheg = match[0].endswith(tuple(TSHEGS))
        tsheg_follows = not has_tsheg and match.string.startswith(tuple(TSHEGS), end)
        if tsheg_follows or (not has_tsheg and self.text.endswith(tuple(TSHEGS))):
            reading = reading.rstrip(TSHEGS)
        if not reading and tsheg_follows and is_letter(match[0]) and not is_letter(match.string[start - 1 : start]):
            end += 1
        return start, end, _with_breaks(match[0], reading)


def index_terms(text: str) -> set[int]:
    """Hashes of the text's syllables and of each pair of them. A line break may end a syllable, or lie within one."""
    terms: set[int] = set()
    passages = {text}
    for start, end in (each.span() for each in _broken_syllables(text)):
        joined = text[max(start - _NEAR, 0) : start] + text[end : end + _NEAR]
        passages |= {joined, "".join(joined.splitlines())}
    for passage in passages:
        hashes = list(map(_hash, _tokens(passage)))
        terms.update(hashes, _pairs(hashes))
    return terms


@lru_cache(maxsize=2**16)
def _hash(token: str) -> int:
    """Stores hold these, so changing how they are made takes a migration. They fit a signed 32-bit column."""
    return zlib.crc32(unicodedata.normalize("NFD", token).encode()) >> 1


def _pairs(hashes: list[int]) -> set[int]:
    return {(first * 31 + second) & 0x7FFFFFFF for first, second in pairwise(hashes)}


def _unit_pattern(unit: str, *, is_inner: bool) -> str:
    if unit.isspace():
        return r"\s+"
    if unit[0] in TSHEGS:  # many prints leave out the one at a line's end
        return f"(?:[{TSHEGS}]{{{len(unit)}}}" + (f"|{_BREAK})" if is_inner else ")")
    return f"(?:{unit}|{_COMPOSED[unit]})" if unit in _COMPOSED else re.escape(unit)


def _with_breaks(found: str, reading: str) -> str:
    """Each line break goes where its place is in the reading. One that stood for a tsheg or a space still does."""
    lines, breaks = _breaks.split(found), _breaks.findall(found)
    opcodes: Iterable[Opcode] = Levenshtein.opcodes("".join(lines), reading) if breaks else []
    parts, at, done = [], 0, 0
    for line, line_break in zip(lines, breaks, strict=False):
        at += len(line)
        step = next((step for step in opcodes if step.src_start < at <= step.src_end), None)
        cut = max(min(step.dest_start + at - step.src_start, step.dest_end) if step else 0, done)
        while cut < len(reading) and (is_letter(reading[cut]) and is_letter(reading[cut - 1 : cut])):
            cut += 1  # to the syllable's end
        if cut > done and reading[cut - 1] in f" {TSHEG}" and not line.endswith((*TSHEGS, " ")):
            cut -= 1
        stands_for = " " if not is_letter(line[-1:]) else f" {TSHEG}"
        cut += reading[cut : cut + 1] == TSHEG and line.endswith(tuple(TSHEGS))
        parts += [reading[done:cut], line_break]
        done = cut + reading.startswith(tuple(stands_for), cut)
    return "".join([*parts, reading[done:]])
