"""The verdict on one syllable, out of context."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache

import numpy as np
from botok import SylComponents
from botok.utils.standard_tibetan import is_standard_tibetan
from numpy.typing import NDArray

from zhudag.text.alphabet import CONSONANTS, SHAD

LONGEST = 64  # letters; a longer run is not worth parsing


class Verdict(IntEnum):
    LEGAL = 0
    SHAD = 1
    ILLEGAL = 2
    FOREIGN_STACK = 3  # a stack that Tibetan lacks, among letters that Sanskrit lacks: probably a misreading
    SANSKRIT = 4
    ABBREVIATION = 5
    ARCHAIC = 6


# botok's is_skrt takes every odd stack for Sanskrit, and OCR makes many, so the certain signs are told apart here:
# long vowels, diphthongs, anusvara, visarga, retroflexes, voiced aspirates, tsa-phru and ཧྥ, and unmarked loans.
_SANSKRIT = re.compile(
    "[\u0f39\u0f71\u0f7b\u0f7d-\u0f7f\u0f82-\u0f8f\u0f4a-\u0f4e\u0f65\u0f6a-\u0f6c\u0f9a-\u0f9e\u0fb5\u0fba-\u0fbc]"
    "|[གདབཛྒྡྦྫ]ྷ|ཧྥ|བཛྲ|པདྨ|སརྦ|སཏྭ|རཏྣ|ཀརྨ|ཙཀྲ|ཨུཏྤ|སེངྒེ"
)
_NATIVE_STACK = "ར[ྐྒྔྗྙྟྡྣྦྨྩྫ]|ལ[ྐྒྔྕྗྟྡྤྦྷ]|ས[ྐྒྔྙྟྡྣྤྦྨྩ]|[ཀཁགཔཕབམ]ྱ|[ཀཁགཏཐདནཔཕབམསཧ]ྲ|[ཀགབཟརས]ླ|.ྭ"
_FOREIGN_STACK = re.compile(f"(?!{_NATIVE_STACK})[{CONSONANTS}][\u0f90-\u0fbc]")
_TWO_VOWELS = re.compile("[ིེོུ]{2}")  # two syllables' vowels on one stack, as in རྡོེ, or ེེ and ོོ for ཻ and ཽ
# Other abbreviations have no mark of their own, and would pass for lost letters and tshegs.
_ABBREVIATION = re.compile("(ནམཁའ|ཐམཅད|ཐམད|སེམན|བཀྲིས|མཁའགྲོ|མཁྲོ|བཅོམདས|རིནོཆེ|དཀྱིལོར|བྱུབ|ཡེཤས|ཕྱགཚལ|སེམདཔའ|རྣལྱོར)(ི|འི|ར|ས)?")
_TIBETAN_ONLY = re.compile("[འཞཟཅཆཇ]|[གངབམ]ས(?![\u0f71-\u0fbc])|[ིེོུ][ངདལ](?![\u0f71-\u0fbc])")
_STACK = re.compile(f"[{CONSONANTS}]")
_MERGED = 6  # stacks: no syllable or abbreviation has so many
_OLD_YA = re.compile("(?<=[མྨ])ྱ(?=[ིེ\u0f80])")
_SUBJOINED_PARTICLE = re.compile("(?<=.[སལརན])(?:ྟ[ེོུམ]|ྐྱ(?:ིས?|ང)|ྒྱིས?|ྕ[ིེ][ངགས])$")
_COMPONENTS = SylComponents()


def _is_legal(syllable: str) -> bool:
    return bool(is_standard_tibetan(syllable) or _COMPONENTS.get_parts(syllable))


def could_be_sanskrit(syllable: str) -> bool:
    """Whether it lacks the letters and endings that only Tibetan words have."""
    return not _TIBETAN_ONLY.search(syllable)


def _has_old_ya(syllable: str) -> bool:
    """As in མྱེད and དམྱིགས."""
    modern = _OLD_YA.sub("", syllable)
    return modern != syllable and (_is_legal(modern) or has_old_ending(modern))


def has_old_ending(syllable: str) -> bool:
    """A da-drag, as in གྱུརད, or a final འ that the syllable does not need, as in མདོའ and དཔྱའ."""
    return re.search("[ནརལ]ད$|[ིེོུྱྲླ]འ$", syllable) is not None and _is_legal(syllable[:-1])


def has_old_achung(syllable: str) -> bool:
    """Such as དཔྱའ, which botok takes for an ordinary syllable."""
    return syllable.endswith("འ") and has_old_ending(syllable)


def _shares_a_letter(syllable: str) -> bool:
    """A particle written with its host's last letter, as ལགསོ is for ལགས་སོ. (བུམོ has more likely lost a tsheg.)"""
    shared = re.search("(?<=..)([གངདནརལས]ོ|སུ|ནུ(?:ར|འི)?|(?<!ག)གིས?)$", syllable)
    return shared is not None and _is_legal(syllable[: shared.start() + 1])


def shares_a_stack(syllable: str) -> bool:
    """A particle written under its host's last letter: གཤེགསྟེ is གཤེགས་སྟེ, and a tsheg alone would change the verb."""
    shared = _SUBJOINED_PARTICLE.search(syllable)
    return shared is not None and not _is_legal(syllable) and _is_legal(syllable[: shared.start()])


@lru_cache(maxsize=1 << 17)  # the whole canon has some 74,000 distinct syllables
def verdict(syllable: str) -> Verdict:
    """`syllable` is a token of a view, so it is already normalised."""
    if syllable == SHAD:
        return Verdict.SHAD
    merged = len(_STACK.findall(syllable)) >= _MERGED and not could_be_sanskrit(syllable)
    if _SANSKRIT.search(syllable):
        return Verdict.FOREIGN_STACK if merged else Verdict.SANSKRIT
    if len(syllable) > LONGEST:
        return Verdict.ILLEGAL
    if not merged and ("\u0f80" in syllable or _has_old_ya(syllable)):
        return Verdict.ARCHAIC
    if _ABBREVIATION.fullmatch(syllable):
        return Verdict.ABBREVIATION
    if _is_legal(syllable):
        return Verdict.LEGAL
    if has_old_ending(syllable):
        return Verdict.ARCHAIC
    if not merged and (_TWO_VOWELS.search(syllable) or _shares_a_letter(syllable)):
        return Verdict.ABBREVIATION
    if _FOREIGN_STACK.search(syllable):
        return Verdict.SANSKRIT if could_be_sanskrit(syllable) else Verdict.FOREIGN_STACK
    return Verdict.ILLEGAL


def is_malformed(syllable: str) -> bool:
    return verdict(syllable) in (Verdict.ILLEGAL, Verdict.FOREIGN_STACK)


def verdicts(syllables: Iterable[str]) -> NDArray[np.uint8]:
    return np.frombuffer(bytearray(map(verdict, syllables)), np.uint8)
