"""Which pairs would teach or measure something false."""

import re
import unicodedata

from rapidfuzz.distance import Levenshtein

from zhudag.text.alphabet import CONSONANTS, TSHEG, TSHEGS
from zhudag_events import MAX_PAGE_CHARACTERS
from zhudag_trainer.pairs.pair import Reason

# The worst woodblock OCR differs from its proofread page in 55% of characters, and unrelated pages in about 73%.
MOST_DIFFERENT = 0.6
_SLACK = 4  # characters, as one wrong syllable is most of a very short pair

_TIBETAN = re.compile(f"[{CONSONANTS}\u0f00]")


class PairFilter:
    """Remembers the pairs that it has passed."""

    def __init__(self) -> None:
        self._seen: set[tuple[str, str]] = set()

    def reason_to_drop(self, noisy: str, clean: str) -> Reason | None:
        if max(len(noisy), len(clean)) > MAX_PAGE_CHARACTERS:
            return "too large"
        if not (noisy.strip() and clean.strip()):
            return "empty side"
        if not (_TIBETAN.search(noisy) and _TIBETAN.search(clean)):
            return "no Tibetan"
        sides = _normalised(noisy), _normalised(clean)
        if sides in self._seen:
            return "duplicate"
        most = int(MOST_DIFFERENT * max(map(len, sides))) + _SLACK
        if Levenshtein.distance(*sides, score_cutoff=most, score_hint=32) > most:
            return "sides do not align"
        self._seen.add(sides)
        return None


def _normalised(text: str) -> str:
    """One encoding for each letter and for the tsheg, and one space for any run of spaces and line breaks."""
    return " ".join(unicodedata.normalize("NFD", text).replace(TSHEGS[1], TSHEG).split())
