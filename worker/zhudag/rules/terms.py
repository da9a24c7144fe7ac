"""What no edit may change, however sure the model is: the user's terms, and the places that an editor has marked."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np

from zhudag.errors import ZhudagError
from zhudag.files import read_lines
from zhudag.text.alphabet import CONSONANTS, IGNORED, SIGNS, TSHEGS
from zhudag.text.view import Mask, segment
from zhudag_events import Edit, Page, text_sha256

MOST_BYTES = 16 << 20
LONGEST = 64  # syllables in a term

_LETTERS = f"[{CONSONANTS}{SIGNS}{IGNORED}]*"
_REST_OF_SYLLABLE = re.compile(_LETTERS)
_NEXT_SYLLABLE = re.compile(rf"[{TSHEGS}\s]*{_LETTERS}")
_FARTHEST = 100  # characters from a mark to its syllable's end


def read_terms(path: Path) -> list[str]:
    """One term a line, in UTF-8. Empty lines, and comments after a #, are left out."""
    with suppress(OSError):  # reported when it is read
        if path.stat().st_size > MOST_BYTES:
            raise ZhudagError(f"{path} is over {MOST_BYTES >> 20} MiB, too large for a list of protected terms.")
    lines = read_lines(path, "protected terms")
    terms = {number: line.partition("#")[0].strip() for number, line in enumerate(lines, 1)}
    terms = {number: term for number, term in terms.items() if term}
    for (number, term), syllables in zip(terms.items(), _syllables(list(terms.values())), strict=True):
        if problem := _problem(term, syllables):
            raise ZhudagError(f"{path}, line {number}: {problem}")
    return list(terms.values())


class Terms:
    """A term matches whole syllables, whatever their encoding and whatever line breaks divide them."""

    def __init__(self, terms: Iterable[str]) -> None:
        terms = list(terms)
        spelt = _syllables(terms)
        for term, syllables in zip(terms, spelt, strict=True):
            if problem := _problem(term, syllables):
                raise ZhudagError(f"Protected terms: {problem}")
        self._terms = set(spelt)
        self._beginnings = {term[:size] for term in spelt for size in range(1, len(term) + 1)}
        self.sha256 = text_sha256(repr(sorted(self._terms)))

    def __bool__(self) -> bool:
        return bool(self._terms)

    def cover(self, text: str) -> Mask:
        """[2 len(text) + 1] what lies inside a term. Character c is cell 2c + 1, and the place before it is cell 2c."""
        covered, view = np.zeros(2 * len(text) + 1, bool), segment([text])
        tokens = view.tokens
        for first in range(len(tokens)):
            last = first
            while last < len(tokens) and (run := tuple(tokens[first : last + 1])) in self._beginnings:
                if run in self._terms:
                    covered[2 * view.start[first] + 1 : 2 * view.end[last]] = True
                last += 1
        return covered


def protected_cells(page: Page, terms: Terms) -> Mask:
    """`Terms.cover`, and the page's `marked` spans, widened to whole syllables.

    An empty span is a gap in the source. It protects the syllable on each side, whose true neighbour is unknown.
    """
    covered = terms.cover(page.text) if terms else np.zeros(2 * len(page.text) + 1, bool)
    for span in page.spans:
        if span.role == "marked":
            sides = (
                page.text[max(span.start - _FARTHEST, 0) : span.start][::-1],
                page.text[span.end : span.end + _FARTHEST],
            )
            marked = page.text[span.start : span.end]
            left, right = _reach(sides[0], marked[:1]), _reach(sides[1], marked[-1:])
            covered[2 * (span.start - left) + 1 : 2 * (span.end + right)] = True
            covered[2 * span.start] |= span.start == span.end
    return covered


def _reach(side: str, edge: str) -> int:
    """How far the protection goes into one side of a span, given the span's character there, if it has any."""
    if not edge:
        return len(_NEXT_SYLLABLE.findall(side)[0])
    return len(_REST_OF_SYLLABLE.findall(side)[0]) if _REST_OF_SYLLABLE.fullmatch(edge) else 0


def touches(edit: Edit, covered: Mask) -> bool:
    """Whether the edit changes something that `protected_cells` found."""
    return bool(covered[2 * edit.start : 2 * edit.end + 1].any())


def _syllables(terms: Sequence[str]) -> list[tuple[str, ...]]:
    """Each term's tokens, without a shad at either end."""
    view = segment(terms)
    bounds = view.page_bounds(len(terms)).tolist()
    return [
        tuple(view.tokens[a + int(view.is_shad[a]) : b - int(view.is_shad[b - 1])]) if a < b else ()
        for a, b in pairwise(bounds)
    ]


def _problem(term: str, syllables: tuple[str, ...]) -> str | None:
    if not syllables:
        return f"{term[:40]!r} has no Tibetan syllable. Write terms in Tibetan Unicode, and put # before a note."
    if len(syllables) > LONGEST or any(mark in term for mark in ",;\t"):
        return f"{term[:40]!r} is more than one term. Put each, of at most {LONGEST} syllables, on a line of its own."
    return None
