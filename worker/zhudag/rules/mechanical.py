"""The faults that rules alone may fix, and the characters that they flag."""

import re
import unicodedata
from collections.abc import Iterator

from zhudag.rules.spelling import Verdict, verdict
from zhudag.rules.triage import MISMAPPED
from zhudag.text.alphabet import CONSONANTS, DOTTED_CIRCLE, SHAD, SIGNS, SPACES, TSHEGS, VISARGA
from zhudag_events import Edit, Page
from zhudag_events.edit import Tier

_SUBJOINED = "\u0f90-\u0fbc"
_VOWELS = "\u0f71-\u0f7d\u0f80"
_LETTER = f"[{CONSONANTS}{SIGNS}]"
_BLANK = f"[{SPACES}{DOTTED_CIRCLE}]"  # a shaper puts the circle under a sign that it finds alone
_CONFIDENCE: dict[Tier, float] = {"confident": 0.99, "suggested": 0.7, "flagged": 0.5}

_BEFORE_SIGN = re.compile(
    f"{_BLANK}(?:(?<=[{CONSONANTS}{_SUBJOINED}\u0f71].){_BLANK}{{0,3}}(?=[{_VOWELS}{_SUBJOINED}])"
    f"|(?<={_LETTER}.)(?=[\u0f7e\u0f82\u0f83]))"
)
_DOUBLED = re.compile(r"([ིེོུ])(\1+)")
_NEVER_DOUBLED = "ིུ"  # but manuscripts write ེེ and ོོ for ཻ and ཽ
_RUN = re.compile(f"{_LETTER}*")

_INNER_SPACE = re.compile(f"[{SPACES}](?<={_LETTER}.)(?={_LETTER}|[{TSHEGS}{SHAD}])")
_SPACED_RUN = re.compile(f"(?<!{_LETTER}){_LETTER}++(?:[{SPACES}]{_LETTER}++)*+(?:[{SPACES}](?=[{TSHEGS}{SHAD}]))?")
_ENDS_CLAUSE = re.compile("[ཀགཤ][ིེོུ]?$")  # a space stands for the shad after these
_ENDS_WORD = tuple("\u0f7e\u0f7f\u0f82\u0f83\u0f84")  # anusvara, visarga and virama
_SPACE = re.compile(f"[{SPACES}]")
_TALL_STACK = re.compile(f"(?:[{_SUBJOINED}]|(?<![ཀགཤ])ུ|(?<=[{_SUBJOINED}])[{_VOWELS}]).[^{SHAD}]")
_HABIT = 3  # so many spaces inside syllables show that the page has one after each stack
_MOST_PARTS = 6

_LOOK_ALIKE = re.compile(f"[\u0f6a\u0f39\u0f37]|\u0f7e[{_VOWELS}]")
_SYLLABLE = re.compile(f"(?:(?!{VISARGA})[{CONSONANTS}{SIGNS}\u0f37])+{VISARGA}?")
_FIXED_RA = re.compile("\u0f6a(?![ྭྱྲ\u0fba-\u0fbc])")  # over ཝ, ཡ and ར it is right
_TSA_PHRU = re.compile(f"([ཅཆཇྕྖྗ])([{_VOWELS}]*)\u0f39")
_WITH_TSA_PHRU = str.maketrans("ཅཆཇྕྖྗ", "ཙཚཛྩྪྫ")
_EARLY_ANUSVARA = re.compile(f"\u0f7e([{_VOWELS}]+)")
_UNDER_MARKED = re.compile(f"[{CONSONANTS}][{_SUBJOINED}{_VOWELS}]*\u0f37")
_EARLY_VOWEL = re.compile(f"([ིེོ])(?<=[{TSHEGS}{SHAD}].)([{CONSONANTS}][{_SUBJOINED}]*)({_LETTER}*)")
_NEAR = 12  # characters


def mechanical_edits(page: Page) -> list[Edit]:
    """They may overlap, and the earlier then wins. No fix is longer than what it replaces."""
    return [*_look_alikes(page), *_spaces_after_stacks(page), *_stray_signs(page.text)]


def _stray_signs(text: str) -> Iterator[Edit]:
    for found in _BEFORE_SIGN.finditer(text):
        kind = "encoding" if DOTTED_CIRCLE in found[0] else "spacing"
        yield _edit(text, found.span(), "" if _mends_a_syllable(found) else None, kind)
    for found in _DOUBLED.finditer(text):
        yield _edit(text, found.span(2), "" if found[1] in _NEVER_DOUBLED else None, "doubled-sign")
    for found in MISMAPPED.finditer(text):
        yield _edit(text, found.span(), None, "foreign-character")


def _mends_a_syllable(space: re.Match[str]) -> bool:
    """It does not where a grammar cites a vowel sign on its own, or where OCR has lost the sign's letter."""
    start, end = space.span()
    sides = (
        _BEFORE_SIGN.sub("", space.string[max(start - 24, 0) : start])[::-1],
        _BEFORE_SIGN.sub("", space.string[end : end + 24]),
    )
    before, after = (_RUN.findall(side)[0] for side in sides)
    return _verdict(before[::-1] + after) in (Verdict.LEGAL, Verdict.SANSKRIT, Verdict.ARCHAIC)


def _spaces_after_stacks(page: Page) -> Iterator[Edit]:
    """PDFs leave them, as in རྒྱ ས་ and དུ ་. Where they are rare, a space may as well stand for a lost tsheg."""
    text = page.text
    if not _INNER_SPACE.search(text):
        return
    spaces = [space for run in _SPACED_RUN.finditer(text) if _SPACE.search(run[0]) for space in _needless_spaces(run)]
    after_stack = [at for at in spaces if _TALL_STACK.match(text, at - 1)]
    telling = {*after_stack, *(at for at in spaces if text[at + 1] in TSHEGS)}
    habit = len(telling) >= max(_HABIT, len(text) / (50 if page.source == "ocr" else 300))
    if habit or page.source != "ocr":
        for at in spaces if habit else after_stack:
            if not "\u0f71" <= text[at + 1] <= "\u0fbc":  # that is a stray sign's
                yield _edit(text, (at, at + 1), "", "spacing", sure=habit or page.source == "pdf")


def _needless_spaces(run: re.Match[str]) -> Iterator[int]:
    """In a run of letters and spaces: those inside a syllable, and one before the closing tsheg or shad."""
    parts, start = _SPACE.split(run[0]), run.start()
    closed = run.string.startswith(tuple(TSHEGS), run.end())
    first = 0
    while first < len(parts) - 1:
        last = next(
            (
                last
                for last in range(min(first + _MOST_PARTS, len(parts)) - 1, first, -1)
                if _are_one_syllable(parts[first : last + 1], closed and last == len(parts) - 1)
            ),
            first,
        )
        for place in range(first, last + 1):
            start += len(parts[place]) + 1
            if place < last:
                yield start - 1
        first = last + 1


def _are_one_syllable(parts: list[str], before_tsheg: bool) -> bool:
    """The last part is empty if a space stands before the tsheg or shad."""
    whole = "".join(parts)
    if any(part.endswith(_ENDS_WORD) for part in parts[:-1]):
        return False
    if not parts[-1] and not before_tsheg and _ENDS_CLAUSE.search(whole):
        return False
    if len(list(filter(None, parts))) == 1:
        return True
    if len(parts[0]) > 2 and _ENDS_CLAUSE.search(parts[0]) and "\u0f40" <= parts[1][0] <= "\u0f6c":
        return False  # ཤོག ས་ is not ཤོགས་
    judged = _verdict(whole)
    if judged == Verdict.SANSKRIT:  # whose words are also written with spaces between them
        return before_tsheg and all("\u0f71" <= part[-1] <= "\u0fbc" for part in parts[:-1]) and len(parts[-1]) < 3
    return judged in (Verdict.LEGAL, Verdict.ARCHAIC)


def _look_alikes(page: Page) -> Iterator[Edit]:
    """Encodings that print like the right one and defeat search."""
    text = page.text
    for found in _SYLLABLE.finditer(text) if _LOOK_ALIKE.search(text) else ():
        if not _LOOK_ALIKE.search(found[0]):
            continue
        mended = _EARLY_ANUSVARA.sub("\\1\u0f7e", found[0])
        native = _FIXED_RA.sub("ར", _TSA_PHRU.sub(lambda it: it[1].translate(_WITH_TSA_PHRU) + it[2], mended))
        if _verdict(native.replace("\u0f37", "")) == Verdict.LEGAL or not re.search("\u0f6a[ྐ-ྼ]|\u0f39", mended):
            mended = native
        if mended != found[0]:
            yield _edit(text, found.span(), mended, "encoding")
        elif _UNDER_MARKED.fullmatch(found[0]) and _means_anusvara(found):
            yield _edit(text, found.span(), found[0][:-1] + "\u0f7e", "encoding", sure=False)
    for found in _EARLY_VOWEL.finditer(text) if page.source != "ocr" else ():  # in OCR, its letter is more likely lost
        if _verdict(mended := found[2] + found[1] + found[3]) == Verdict.LEGAL:
            yield _edit(text, found.span(), mended, "encoding", sure=False)


def _means_anusvara(syllable: re.Match[str]) -> bool:
    """Whether a lone under-mark is on a seed syllable, as in ཨོ༷, and so is no emphasis."""
    start, end = syllable.span()
    near = syllable.string[max(start - _NEAR, 0) : end + _NEAR]
    marked = [other for other in _SYLLABLE.findall(near) if "\u0f37" in other]
    is_seed = syllable[0][0] == "ཨ" or _verdict(syllable[0][:-1]) == Verdict.SANSKRIT
    return (
        is_seed
        and all(_UNDER_MARKED.fullmatch(other) for other in marked)
        and any(_verdict(other) == Verdict.SANSKRIT for other in _RUN.findall(near) if other)
    )


def _verdict(syllable: str) -> Verdict:
    return verdict(unicodedata.normalize("NFD", syllable))


def _edit(text: str, span: tuple[int, int], replacement: str | None, kind: str, *, sure: bool = True) -> Edit:
    tier: Tier = "flagged" if replacement is None else "confident" if sure else "suggested"
    return Edit.of(text, (*span, replacement), kind=kind, stage="rules", confidence=_CONFIDENCE[tier], tier=tier)
