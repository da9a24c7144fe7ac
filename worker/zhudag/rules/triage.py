"""Pages that correcting would only disguise. A page that is merely noisy is never skipped."""

import re

from zhudag.rules.out_of_range import LOST_STACK, MEND_FONTS, Census
from zhudag.text.alphabet import CONSONANTS, SIGNS, TSHEGS
from zhudag.text.transliteration import is_acip
from zhudag_events import Page

_TIBETAN = f"{CONSONANTS}{SIGNS}"
_PRIVATE = "\ue000-\uf8ff\U000f0000-\U0010ffff\ufffd"
_UNASSIGNED = "\u0f48\u0f6d-\u0f70\u0f98\u0fbd\u0fcd\u0fdb-\u0fff"
_NOTE_MARKS = "¹²³§¶ªº°\u02b0-\u02b8\u02e0-\u02e4"  # they stand for a stack only if a sign hangs on them
# Accented letters, with control characters and symbols.
_ACCENTED = "\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f¡-¦¨©¬®¯±´µ¸¼-ÖØ-öø-\u02af\u02b9-\u02df\u02e5-\u07ff"
_ASCII = r"A-Za-z!#$%&+;=>?@\\^_`~"
_REST = f"[{SIGNS}]|[གངདནབམའརལས]ས?[{TSHEGS}]"  # what can follow a stack, but is hardly a syllable

# What a font's stack turns into when its map is lost: a glyph number, or another character inside a Tibetan syllable.
MISMAPPED = re.compile(
    rf"[{_PRIVATE}]+|[{_UNASSIGNED}]+|\(cid:\d{{1,5}}\)"
    f"|(?<=[{_TIBETAN}{TSHEGS}])(?:[{_ACCENTED}]{{1,4}}(?=[{_TIBETAN}{TSHEGS}]| (?:[{TSHEGS}]|{_REST}))"
    f"|[{_ASCII}](?={_REST}| [{SIGNS}{TSHEGS}])|[{_NOTE_MARKS}](?= ?[{SIGNS}]))"
    f"|{LOST_STACK.pattern}"
)
# A map that is merely wrong gives stacks that neither Tibetan nor Sanskrit has, such as འདྐྱེན for འདྲེན.
_IMPOSSIBLE = re.compile("[ཁགཉཐདཔཕཙཚཛཡཧཨ][ྐྑྗ]|ཏྐྱ|[ཅཆཇཞཟའ][ྐ-ྫ]|[ིེོུ][ྐ-ྼ]|[ཅཆཇཉཞཟའཡ][ྱྲ][ིེ]|[ནསཤལར]ྱི")
_STARTS_SYLLABLE = re.compile(f"(?<![{_TIBETAN}])[{_TIBETAN}ༀ]")
_WYLIE = re.compile(
    r"(?:^|(?<=[\s/,]))(?:pa|ba|la|dang|kyi|gyi|pa'i|ba'i|nas|par|ni|du|ma|po)(?=[\s/,]|$)", re.IGNORECASE
)
_WORD = re.compile(r"\S+")
_LEGACY = re.compile(r"\S-|[¡-ÿ]{2}")  # most legacy fonts put the tsheg on the hyphen; others use all 8 bits

ACIP = "The page is not Tibetan Unicode: it looks like ACIP. Convert it to Unicode first. --wylie reads ACIP too."
# The one fault that a PDF of OCR text also shows. A reader lets it pass if the user says that the source is OCR.
GARBLED = (
    "A broken font map has made many syllables impossible, unless the text is OCR (then give --source ocr)."
    f" {MEND_FONTS}"
)


def reason_to_skip(page: Page) -> str | None:
    text = page.text
    if not text.strip():
        return "The page is empty."
    if any(warning.lower() in ("loop", "likely_loop") for warning in page.warnings):
        return "The OCR engine marked this page as a loop. Run OCR on it again."
    syllables = max(sum(map(text.count, TSHEGS)), 1)
    if syllables * 20 < len(text) or syllables == 1:
        syllables = len(_STARTS_SYLLABLE.findall(text))
        if reason := _not_unicode(text, syllables):
            return reason
    if page.source in ("pdf", "epub"):
        mismapped = MISMAPPED.findall(text)
        private = sum(found[0] >= "\ue000" for found in mismapped)  # a few of these are rare stacks, and are flagged
        if len(mismapped) - private / 2 >= max(2, syllables / 25):
            return f"A broken font map has put other characters in place of Tibetan stacks. {MEND_FONTS}"
        if len(_IMPOSSIBLE.findall(text)) >= max(3, syllables / 50):
            return f"A broken font map has put wrong letters into the stacks. {MEND_FONTS}"
        if Census.of(text).cause() == "garbled":
            return GARBLED
    return None


def _not_unicode(text: str, syllables: int) -> str | None:
    """Why a page with few Tibetan syllables is skipped. A translation that quotes some Tibetan is not."""
    if len(_WYLIE.findall(text)) > max(len(_WORD.findall(text)) / 10, syllables):
        if is_acip(text):
            return ACIP
        return "The page is not Tibetan Unicode: it looks like Wylie. Convert it to Unicode first."
    if len(_LEGACY.findall(text)) > max(len(text) / 25, syllables):
        return (
            "The page is not Tibetan Unicode: it looks like a legacy font's ASCII."
            " Convert it to Unicode first, with py-tiblegenc or easy-tibetan-copy."
        )
    if not syllables:
        return "The page has no Tibetan Unicode text. If it is in Wylie or a legacy font, convert it first."
    return None
