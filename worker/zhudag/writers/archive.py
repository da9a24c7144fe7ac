"""Write one etext unit as BDRC's archive takes it: their header, their normalisation, and their subset of TEI.

Their rules are in the `doc` folder of github.com/buda-base/ao_etexts, and their validator checks the file's raw lines.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from typing import BinaryIO
from xml.sax.saxutils import escape

from botok.utils.corpus_normalization import normalize_spaces
from botok.utils.unicode_normalization import normalize_unicode
from rapidfuzz.distance import Levenshtein

from zhudag.messages import log
from zhudag.writers.corrected import CorrectedPage
from zhudag.writers.tei import CLOSING, choice, opening
from zhudag.writers.text import follows_on
from zhudag_events import LINE_BREAKS, Page

MAX_MISSING_IMAGES = 5000  # in a row; no volume has as many, so a larger step in `position` counts something else

_LINE_END = re.compile(f"\r\n|[{LINE_BREAKS}]")
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ufffe\uffff]")
_SYLLABLES = re.compile("[^་༌།-༔ ]+[་༌]?|.")
_FOLIO = re.compile(r"\d{1,4}[a-zA-Zཀ-ྼ]{0,4}|[ivxlcdm]{1,8}|[IVXLCDM]{1,8}")  # a printed number, not an image's name
_STARTS_PLAINLY = re.compile("[^<\u0f71-\u0fbc]")

# The validator mistakes this letter for U+0F6A, and wants ར in its place. A character reference keeps it what it is.
_SSA = re.compile("\u0f65(?![\u0f90-\u0f97\u0f9a-\u0fac\u0fae\u0faf\u0fb4-\u0fbc])")

_Change = tuple[int, int, str]  # of a line's syllables: the first, the one after the last, and their new text


def write_etext(out: BinaryIO, title: str, identifiers: Mapping[str, str], pages: Iterable[CorrectedPage]) -> None:
    """`identifiers` are the header's `idno`s, by type."""
    source = "".join(f'\n<idno type="{kind}">{escape(value)}</idno>' for kind, value in identifiers.items())
    out.write(opening(title, f"<bibl>{source}\n</bibl>").encode())
    out.writelines(piece.encode() for piece in _body(pages))
    out.write(CLOSING.encode())


def normalised(line: str) -> str:
    """BDRC's normalisation, as far as their archive demands it. Tshegs and shads stay as they are."""
    line = normalize_spaces(unicodedata.normalize("NFC", _CONTROLS.sub("", line)))
    return str(normalize_unicode(f" {line}")).strip(" ")  # without the space, it would drop a stray first letter


def as_reading(text: str) -> str:
    """A part of a line, normalised and as XML. A space at either end stays."""
    return _as_xml(normalised(f"|{text}|")[1:-1])


def _body(pages: Iterable[CorrectedPage]) -> Iterator[str]:
    previous: Page | None = None
    paginated, gap, after_tag = False, "\n", False  # `gap` is what must come before the next text
    for corrected in pages:
        page = corrected.page
        if page.break_before == "page":
            paginated = True
            yield "\n<pb/>" * _missing_images(previous, page)
            yield f'\n<pb n="{normalised(page.label)}"/>' if page.label and _FOLIO.fullmatch(page.label) else "\n<pb/>"
        if not (previous and follows_on(page, previous.volume)):
            gap = "\n"
        certain = replace(corrected, edits=[edit for edit in corrected.edits if edit.tier == "confident"])
        texts = (_LINE_END.split(text) for text in (page.text, corrected.text, certain.text))
        for number, (old, new, sure) in enumerate(zip(*texts, strict=True)):
            gap = "\n" if number else gap or " " * new[:1].isspace()
            if line := _marked_up(old, new, sure):
                # Unpaginated text has no `lb`, but the indexer would lose a bare line end beside a `choice`.
                needs_tag = gap == "\n" and (paginated or after_tag or not _STARTS_PLAINLY.match(line))
                yield gap + "<lb/>" * needs_tag + line
                gap, after_tag = " " * new[-1:].isspace(), line.endswith(">")
        previous = page


def _missing_images(previous: Page | None, page: Page) -> int:
    """BDRC numbers the pages by counting `pb`, so each image that gave no page needs an empty one."""
    before = previous.position if previous else 0
    missing = 0 if before is None or page.position is None else max(0, page.position - before - 1)
    if missing > MAX_MISSING_IMAGES:
        log.warning(f"The position of {page.id} is no image number, so no empty pages were put before it.")
        return 0
    return missing


def _marked_up(old: str, new: str, sure: str) -> str:
    """Normalising can reorder a stack and join spaces, so the normalised lines are compared afresh, by syllables."""
    if old == new:
        return _as_xml(normalised(old))
    syllables, pieces, done = _SYLLABLES.findall(normalised(old)), [], 0
    certain = set(_changes(syllables, sure))
    for change in _changes(syllables, new):
        start, end, reading = change
        kept, original = (_as_xml("".join(some)) for some in (syllables[done:start], syllables[start:end]))
        pieces += [kept, choice(original, _as_xml(reading), certain=change in certain)]
        done = end
    return "".join([*pieces, _as_xml("".join(syllables[done:]))])


def _changes(syllables: list[str], line: str) -> Iterator[_Change]:
    new = _SYLLABLES.findall(normalised(line))
    for is_equal, group in groupby(Levenshtein.opcodes(syllables, new), lambda step: step.tag == "equal"):
        if not is_equal:
            steps = list(group)
            yield steps[0].src_start, steps[-1].src_end, "".join(new[steps[0].dest_start : steps[-1].dest_end])


def _as_xml(text: str) -> str:
    return _SSA.sub("&#xF65;", escape(text))
