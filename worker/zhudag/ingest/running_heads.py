"""The furniture that shows by recurring: running heads and feet, titles in a folio's margin, and page numbers.

A refrain recurs too. It is told from a head by its metre, by ending as a sentence does, and by recurring within pages.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple

from rapidfuzz import fuzz, process

from zhudag.ingest.document import InputError, InputPage
from zhudag.rules.furniture import PECHA_WIDTH, PRINTED, UNITS, PrintedLine, full_width, lone_furniture, printed_lines
from zhudag.rules.spelling import Verdict, verdict
from zhudag.sequences import windows
from zhudag.text.alphabet import TSHEG
from zhudag_events import Page, Span

REACH = 8  # pages on each side: a head may be on every other page, and changes with the chapter

_ALIKE = 80  # rapidfuzz's ratio between two readings of one line
_DEPTH = 2  # full lines from each end of a page
_MOST_LINES = 300  # a page with more is no printed page
_COMPARED = 300  # characters of a line, or of a page that may be a second scan of another
_HEAD_MARKS = ("༄", "༈")
# How a clause ends and a title does not: in a double or terma shad, in "and", or in a sentence's closing particle.
_CLOSES_CLAUSE = re.compile(r"(?:།\s*།|[༎༔]|[གཀ]\s+།|(?:དང|ཅིག|ཤིག|ཤོག|འོ|([གངདནབམརལས])་\1ོ)[་༌]?[།༔ ]*)\s*$")
# How a prayer's refrain, a rubric or the words before a speech begin or end. These are matched without their shads.
_SPOKEN = re.compile(
    "^(?:ཞེས|ཅེས|ན་མོ|ཨེ་མ|ཀྱེ་མ|ཀྱེ་ཧོ|ཨ་ལ)(?:་|$)|(?:^|་)(?:(?:[དཏསར]ུ|[^་]+ར)་གསོལ|བ་འདེབས|རློབས|མཆི|མ་མཁྱེན|འཚལ"
    "|ལ་(?:འདུད|བསྟོད|འབུལ)|ཧོ|ཡིན|རེད|[ཞཅཤ]ེ་ན|(?:སྨྲས|གསོལ|སྩལ)་པ|ལན་གསུམ)$"
)
# A chapter's or a lesson's ordinal, or digits between two words as in a date. A page's number is neither.
_NUMBERING = re.compile(
    f"(?<![ཀ-ྼ])(?:དང(?=་པོ)|(?:{'|'.join(sorted(UNITS))})(?=་པ(?![ཀ-ྼ])))|(?<=[ཀ-ྼ]་) ?\\d+(?= ?[ཀ-ཬ].)"
)
_FOREIGN_WORD = re.compile(r"[^\W\d\u0f00-\u0fff]{2}")
_NUMBER = re.compile(r"\d{1,4}")
_NUMBER_AT_EITHER_END = re.compile(r"^\s*\d{1,4}(?!\d)|(?<!\d)\d{1,4}\s*$")

_End = Literal["top", "bottom"]


class _PageLines:
    """A page as its neighbours compare it. Lines of text go by their numbers."""

    def __init__(self, page: Page) -> None:
        self.page, lines = page, printed_lines(page)
        self.lone = set(lone_furniture(lines, page.source == "ocr"))
        self.all = lines if len(lines) <= _MOST_LINES else []
        rest = [line for line in self.all if line not in self.lone]
        outermost = [line for line in rest[:1] + rest[-1:] if _FOREIGN_WORD.search(line.text)]  # a head may be English
        self.lines = [line for line in rest if line.syllables or line in outermost]
        self.width = full_width(self.lines)
        spelt = [TSHEG.join(line.syllables) or _NUMBER.sub("", line.text) for line in self.lines]
        self.body, self.keys = TSHEG.join(spelt), [line[:_COMPARED] for line in spelt]
        self.short = {n: self.keys[n] for n, line in enumerate(self.lines) if line.is_short(self.width)}
        numbers = range(len(self.lines) if len(self.lines) > 1 else 0)
        self.ends: dict[_End, list[dict[int, str]]] = {
            "top": list(islice(self._layers(numbers), _DEPTH)),
            "bottom": list(islice(self._layers(numbers[::-1]), _DEPTH)),
        }

    def _layers(self, numbers: Iterable[int]) -> Iterator[dict[int, str]]:
        """From one end inwards, each full line with the short lines and scraps of ornament that stand outside it."""
        layer = {}
        for number in numbers:
            if len(self.lines[number].syllables) != 1:
                layer[number] = self.keys[number]
            if number not in self.short and self.lines[number].is_tibetan:
                yield layer
                layer = {}

    @cached_property
    def offsets(self) -> set[int]:
        """By how much each number that may be the page's differs from its position."""
        numbers = (number for line in self.all if len(line.syllables) < 12 for number in _NUMBER.findall(line.text))
        return {int(number) - (self.page.position or 0) for number in numbers}

    @cached_property
    def ends_open(self) -> bool:
        """Whether its text stops within a clause."""
        return next((not line.ends_clause for line in self.lines[::-1][:2] if not line.is_short(self.width)), False)


class _Sighting(NamedTuple):
    """A line on one of the pages."""

    place: int  # of the page among its neighbours
    page: _PageLines
    number: int

    @property
    def line(self) -> PrintedLine:
        return self.page.lines[self.number]

    @property
    def closes_clause(self) -> bool:
        text = self.line.text
        closes = _CLOSES_CLAUSE.search(text[-20:]) or (self.line.has_shad and _SPOKEN.search(self.key))
        return bool(closes) and "བཞུགས" not in self.line.syllables[-2:]

    @property
    def key(self) -> str:
        return self.page.keys[self.number]

    @property
    def numbering(self) -> list[str]:
        return _NUMBERING.findall(self.line.text[:_COMPARED])

    @property
    def reads_as_text(self) -> bool:
        """It is in its neighbours' metre, is a mantra, or is a full line of prose that runs on."""
        line, lines = self.line, self.page.lines
        beside = lines[max(self.number - 1, 0) : self.number] + lines[self.number + 1 : self.number + 2]
        sanskrit = sum(verdict(syllable) == Verdict.SANSKRIT for syllable in line.syllables)
        return (
            (line.ends_clause and any(o.ends_clause and len(o.syllables) == len(line.syllables) for o in beside))
            or 4 * sanskrit >= max(len(line.syllables), 1)
            or (line.text.rstrip().endswith(TSHEG) and len(line.text) > 0.9 * self.page.width)
        )


def with_furniture(items: Iterable[InputPage | InputError]) -> Iterator[InputPage | InputError]:
    """Adds spans of the role `furniture` to the pages of OCR and PDFs."""
    laid = (
        (item, _PageLines(item.page) if isinstance(item, InputPage) and item.page.source in PRINTED else None)
        for item in items
    )
    for before, (item, own), after in windows(laid, REACH):
        if own and isinstance(item, InputPage):
            earlier, later = (_near(own, [page for _, page in side if page]) for side in (before, after))
            if found := _furniture([*earlier, own, *later], len(earlier)):
                spans = sorted([*item.page.spans, *found], key=lambda span: span.start)
                item = replace(item, page=item.page.model_copy(update={"spans": tuple(spans)}))
        yield item


def _near(own: _PageLines, others: Sequence[_PageLines]) -> list[_PageLines]:
    """Those in the same volume that are not the same page scanned again."""
    others = [page for page in others if own.page.volume and page.page.volume == own.page.volume and page.lines]
    again = set(_alike(own.body[-_COMPARED:], [page.body[-_COMPARED:] for page in others]))
    return [page for number, page in enumerate(others) if number not in again]


def _furniture(pages: Sequence[_PageLines], here: int) -> list[Span]:
    own = pages[here]
    if len(pages) == 1:
        return [line.span() for line in own.lone]
    found = {*_at_end(pages, here, "top"), *_at_end(pages, here, "bottom")}
    short = _Candidates(pages, (page.short for page in pages))
    found |= {n for n in own.short.keys() - found if _is_margin_title(pages, _Sighting(here, own, n), short)}
    lines = own.lone | {own.lines[number] for number in found}
    return [*(line.span() for line in lines), *_page_number(pages, own, lines)]


def _alike(key: str, keys: Sequence[str]) -> list[int]:
    """The indices of those that may be readings of the same text, the likeliest first."""
    return [found[2] for found in process.extract(key, keys, scorer=fuzz.ratio, score_cutoff=_ALIKE, limit=None)]


class _Candidates:
    """Some lines of each page. They are searched in one call, as a call costs more than a comparison."""

    def __init__(self, pages: Sequence[_PageLines], among: Iterable[dict[int, str]]) -> None:
        self._pages = pages
        self._places = [(place, number) for place, lines in enumerate(among) for number in lines]
        self._keys = [pages[place].keys[number] for place, number in self._places]

    def sightings(self, own: _Sighting) -> list[_Sighting]:
        """At most one on a page."""
        best = dict(self._places[index] for index in reversed(_alike(own.key, self._keys)))
        return [_Sighting(place, self._pages[place], number) for place, number in sorted(best.items())]


def _numbered_alike(own: _Sighting, seen: Sequence[_Sighting]) -> Sequence[_Sighting]:
    """The title of the third chapter is not that of the fourth, however little they differ."""
    numbering = own.numbering
    return [sighting for sighting in seen if sighting.numbering in ([], numbering)] if numbering else seen


def _at_end(pages: Sequence[_PageLines], here: int, end: _End) -> Iterator[int]:
    """The lines of the running head or foot. A line that repeats the head just above it is the chapter's own title."""
    own, taken = pages[here], dict[int, str]()
    for depth, layer in enumerate(own.ends[end]):
        candidates = _Candidates(pages, (page.ends[end][depth] if page.ends[end][depth:] else {} for page in pages))
        for number, key in layer.items():
            line = _Sighting(here, own, number)
            if _is_running(pages, line, candidates.sightings(line), end) and not _alike(key, list(taken.values())):
                taken[number] = key
                yield number
        if list(layer)[-1:] != list(taken)[-1:]:
            return


def _is_running(pages: Sequence[_PageLines], own: _Sighting, seen: Sequence[_Sighting], end: _End) -> bool:
    def interrupts(sighting: _Sighting) -> bool:
        """A sentence runs from the page before across this line."""
        previous, position = pages[sighting.place - 1], sighting.page.page.position
        return sighting.place > 0 and previous.ends_open and previous.page.position == (position and position - 1)

    if len(seen) < 3 or _is_text(pages, own, seen) or len(seen := _numbered_alike(own, seen)) < 3:
        return False
    if end == "top":
        marked = [sighting for sighting in seen if sighting.line.text.lstrip().startswith(_HEAD_MARKS)]
        if (seen[0] == own or marked == [own]) and not interrupts(own):  # the real title, which the heads repeat
            return False
        if _most(map(interrupts, seen)):
            return True
    # Failing that sign, it must be on five pages that follow each other at a distance of one or two.
    is_regular = any(last.place - first.place <= 8 for first, last in zip(seen, seen[4:], strict=False))
    return is_regular and not _most(sighting.closes_clause for sighting in seen) and not _is_formula(own, seen)


def _is_formula(own: _Sighting, seen: Sequence[_Sighting]) -> bool:
    """A third of the page recurs with it, as in a litany or a list whose items are each about a page long."""
    others = (sighting for sighting in seen if sighting.page is not own.page)
    nearest = min(others, key=lambda sighting: abs(sighting.place - own.place))
    inner = own.page.keys[_DEPTH:-_DEPTH]
    return 3 * sum(bool(_alike(key, nearest.page.keys)) for key in inner) > len(inner)


def _is_margin_title(pages: Sequence[_PageLines], own: _Sighting, short: _Candidates) -> bool:
    """OCR puts what is in a margin on a short line anywhere among the text's."""
    is_pecha = own.page.width >= PECHA_WIDTH
    if len(own.line.syllables) < 2 or (own.line.ends_clause and not is_pecha):
        return False
    seen = _numbered_alike(own, short.sightings(own))
    if len(seen) < (6 if own.line.has_shad else 3 if is_pecha else 5):
        return False
    # On other pages it may be a chapter's real title, or a common phrase that OCR has split from its line.
    if not is_pecha and (seen[0] == own or sum(page.body.count(own.key) for page in pages) > 2 * len(seen)):
        return False
    return not _is_text(pages, own, seen) and not _most(s.closes_clause for s in seen)


def _is_text(pages: Sequence[_PageLines], own: _Sighting, seen: Sequence[_Sighting]) -> bool:
    """Most of its sightings read as text, or it is half as often found in other places on the pages."""
    if _most(sighting.reads_as_text for sighting in seen):
        return True
    key = own.key
    if own.number in own.page.short:  # a short title may well be named in the text, but not as a line of its own
        found = len(_alike(key, [other for sighting in seen for other in sighting.page.keys]))
    else:
        found = max(
            sum(page.body.count(part) for page in pages) for part in (key[: -len(key) // 4], key[len(key) // 4 :])
        )
    return 2 * found >= 3 * len(seen)


def _most(answers: Iterable[bool]) -> bool:
    return sum(1 if answer else -1 for answer in answers) > 0


def _page_number(pages: Sequence[_PageLines], own: _PageLines, taken: set[PrintedLine]) -> Iterator[Span]:
    """The number that continues those of the other pages, where it is joined to a line or stands under the head."""
    votes = Counter(offset for page in pages if page is not own for offset in page.offsets)
    offset, count = max(votes.items(), key=lambda vote: vote[1], default=(0, 0))
    if own.page.position is None or count < max(3, len(pages) / 3):
        return
    expected = own.page.position + offset
    if any(int(number) == expected for line in taken for number in _NUMBER.findall(line.text)):
        return
    rest = [line for line in own.all if line not in taken]
    for line in rest if own.width >= PECHA_WIDTH else rest[:1] + rest[-1:]:
        for found in _NUMBER_AT_EITHER_END.finditer(line.text):
            if int(found[0].strip()) == expected:
                yield Span(start=line.start + found.start(), end=line.start + found.end(), role="furniture")
                return
