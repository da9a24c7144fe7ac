"""Tells text that the model does not know, and would damage: Old Tibetan, Dzongkha, and garbled text that is not OCR.

One syllable of such a text looks like an error, so a passage is judged by how many signs it has, and of how many kinds.
"""

import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple, get_args

from zhudag.rules.spelling import LONGEST, Verdict, has_old_ending, is_malformed, shares_a_stack, verdict
from zhudag.text.alphabet import CONSONANTS, DOTTED_CIRCLE, IGNORED, SIGNS, SPACES, TSHEGS
from zhudag_events import Page

# A page's `warnings` may name one of these, for what the pages around it show.
Language = Literal["old_tibetan", "dzongkha"]
Cause = Literal[Language, "garbled"]

NAMES: dict[Language, str] = {"old_tibetan": "Old Tibetan", "dzongkha": "Dzongkha"}
MEND_FONTS = "Mend the PDF with pdf-cmap-fix or easy-tibetan-copy and extract it again, or run OCR on its images."
ENOUGH = 150  # syllables: a page with so many speaks for itself, and a shorter one is judged with its neighbours too

_HINT_SHARE, _SURE_SHARE, _SURE_SIGNS = 0.02, 0.03, 3  # the signs of a language; its own texts have 10% or more
_QUOTATION = 80  # characters on each side of an edit
_NOISE = 0.25  # OCR makes such signs by chance, so each malformed syllable cancels this much of one
_MALFORMED_SHARE = 0.04  # sound text has under 1%
_WRONG_SHARE = 0.07  # by the model's estimate; sound text has under 4%

# A strong sign hardly occurs in other text. A weak one does, as a canon's habit or a lost tsheg, so that each spelling
# counts twice at most, and only beside a strong sign.
_STRONG: dict[Language, dict[str, str]] = {
    "old_tibetan": {
        "reversed gigu": "[^\u0f71]*(?<![རལྲླ])\u0f80[^\u0f71]*|(?:ཀྱ|གྱ|འ)\u0f71\u0f72ས?",  # Wylie's I often becomes ཱི
        "detached genitive": "འིས?",
        "old word": "འུང|གཆིག|གཆད|གཆགས|པྱི[ནར]?|པྱག|པྱོགས|པྱུང|བཆ[ུས]|དབྱརད|མཆིསྟེ|གཉྀས|སྟྀ|ལྷོའ|ཕོའ",
    },
    "dzongkha": {
        "copula": "ཨིན[མཔ]?ས?|མེནམ|བཟུམ|ཨིནམ?ོ",
        "dative": "ལུ",
        "plural": "ཚུ(?:འི)?",
        "adverb": "སྦེ",
        "participle": "..+(?<![\u0f71ཨ])ཝ",
    },
}
_WEAK: dict[Language, dict[str, str]] = {
    "old_tibetan": {"ya after ma": ".*[མྨ]ྱ[ིེ].*", "detached ending": "འོ|འམ|འང", "rare word": "བརྩན|སྩོགས|ཆིང|ཆིག|ཕོང"},
    "dzongkha": {"frequent word": "འབད|ཅིན|ནིའི|མས|ཁར|གུ|རའི|ཤོམ|འགྱོ|སླབ|ལྷབ|བཏུབ|ཡོདཔ|མེདཔ|དགོཔ"},
}
_PATTERNS = [
    (language, kind, table is _STRONG, re.compile(pattern))
    for table in (_STRONG, _WEAK)
    for language, kinds in table.items()
    for kind, pattern in kinds.items()
]
_SYLLABLE = re.compile(f"[{CONSONANTS}{SIGNS}]+")
# Spaces that the rules will mend, and chants such as ཧུ་ལུ་ཧུ་ལུ, are no signs of anything.
_DISREGARDED = re.compile(f"[{IGNORED}]|[{SPACES}{DOTTED_CIRCLE}](?=[{SIGNS}])|ུ(?:་ལུ་.ུ)+་ལུ")
_MALFORMED = "malformed"
_LATIN = "À-ÖØ-öø-ʯ"
# One or two accented letters that are part of no Latin word, before Tibetan: a font's stack whose map is lost.
LOST_STACK = re.compile(f"[{_LATIN}](?<![A-Za-z{_LATIN}].)[{_LATIN}]?(?= ?[{CONSONANTS}{SIGNS}{TSHEGS}།])")

_Sign = tuple[Language, str, bool]  # its language, its kind, and whether it is strong


@dataclass(frozen=True)
class Census:
    """The signs in a text. The sum of two is that of both texts."""

    syllables: int = 0
    malformed: int = 0  # neither Tibetan, nor Sanskrit, nor a sign of either language
    signs: Counter[tuple[_Sign, str]] = field(default_factory=Counter)  # with the syllable

    @classmethod
    def of(cls, text: str) -> "Census":
        found, signs = _SYLLABLE.findall(_DISREGARDED.sub("", text)), Counter[tuple[_Sign, str]]()
        malformed = len(LOST_STACK.findall(text))
        for syllable, count in Counter(found).items():
            if (sign := _sign(syllable[: LONGEST + 1])) == _MALFORMED:
                malformed += count
            elif isinstance(sign, tuple):
                signs[sign, syllable] = count
        return cls(len(found), malformed, signs)

    def __add__(self, other: "Census") -> "Census":
        return Census(self.syllables + other.syllables, self.malformed + other.malformed, self.signs + other.signs)

    def count(self, cause: Cause) -> float:
        """How many syllables point to the cause."""
        if cause == "garbled":
            return self.malformed
        own = [(strong, count) for ((language, _, strong), _), count in self.signs.items() if language == cause]
        strong = sum(count for strong, count in own if strong)
        weak = sum(min(count, 2) for strong, count in own if not strong)
        return max(strong + min(weak, 3 * strong) - _NOISE * self.malformed, 0)

    @property
    def may_quote(self) -> bool:
        """Whether it has enough signs for a passage in another language, and is too sound to have them by chance."""
        return any(self.count(language) >= _SURE_SIGNS - 1 for language in NAMES)

    def hints_at(self, language: Language) -> bool:
        return self.count(language) > _HINT_SHARE * self.syllables

    def cause(self) -> Cause | None:
        """What the text surely is. Only its source can tell whether a garbled one is out of range."""
        for language in NAMES:
            kinds = {kind for (other, kind, _), _ in self.signs if other == language}
            if len(kinds) > 1 and self.count(language) >= max(_SURE_SHARE * self.syllables, _SURE_SIGNS):
                return language
        return "garbled" if _exceeds(self.malformed, self.syllables, _MALFORMED_SHARE) else None


class HoldBack(NamedTuple):
    """Why a page is out of range. If that is not `sure`, the model's confident edits are kept, as suggestions."""

    cause: Cause
    sure: bool = True

    def explain(self) -> str:
        if self.cause != "garbled":
            name = NAMES[self.cause]
            if self.sure:
                return f"The text looks like {name}, which the model does not know: it would change correct spellings."
            return f"The text may be {name}, which the model does not know, so no edit is confident."
        return (
            "Too many syllables are wrong for typed or extracted text. If it is OCR, give its source as ocr"
            f" (--source ocr). If it comes from a PDF, that has a broken font map. {MEND_FONTS}"
        )


def explain_quotation(language: Language) -> str:
    return f"Part of the text looks like {NAMES[language]}, which the model does not know, so that part is left alone."


def hold_back(page: Page, census: Census) -> HoldBack | None:
    """What the rules can tell. `census` is of the page's own text."""
    wider = census + Census.of(f"{page.before[-200:]} {page.after[:200]}") if census.syllables < ENOUGH else census
    found = {census.cause(), wider.cause(), *page.warnings}
    for cause in get_args(Cause):
        if cause in found and (cause != "garbled" or page.source != "ocr"):
            return HoldBack(cause)
    return next((HoldBack(language, sure=False) for language in NAMES if census.hints_at(language)), None)


def language_near(text: str, offset: int) -> Language | None:
    """The language of a quotation around this place, in a text that is otherwise in range."""
    near = Census.of(text[max(offset - _QUOTATION, 0) : offset + _QUOTATION])
    return next((language for language in NAMES if near.count(language) >= _SURE_SIGNS), None)


def is_garbled(page: Page, syllables: float, errors: float) -> bool:
    """By the model's own estimate of the errors, which needs no list of the ways in which extraction can fail."""
    return page.source != "ocr" and _exceeds(errors, syllables, _WRONG_SHARE)


def _exceeds(count: float, syllables: float, share: float) -> bool:
    """By more than chance would give. A short text needs a far larger share: a few slips in a line prove nothing."""
    return count >= share * syllables + 2 * math.sqrt(share * syllables) + 2.5


@lru_cache(maxsize=1 << 17)
def _sign(written: str) -> _Sign | str | None:
    syllable = unicodedata.normalize("NFD", written)
    judged = verdict(syllable)
    for language, kind, strong, pattern in _PATTERNS:
        if pattern.fullmatch(syllable) and (kind != "participle" or verdict(syllable[:-1]) == Verdict.LEGAL):
            return language, kind, strong
    if has_old_ending(syllable) or shares_a_stack(syllable):
        return "old_tibetan", "old ending", False
    has_suffix = len(syllable) > 2 and syllable[-1] in "པམ"
    if has_suffix and judged != Verdict.LEGAL and verdict(syllable[:-1]) == Verdict.LEGAL:
        return "dzongkha", "contraction", False
    return _MALFORMED if is_malformed(syllable) else None
