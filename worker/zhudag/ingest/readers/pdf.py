"""A PDF's text, page by page: what PDFium extracts, less the shadows, spaces and line breaks that are not text."""

import re
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_double
from functools import cached_property
from itertools import islice
from statistics import median
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from zhudag.ingest.document import Document, InputError, RawPage
from zhudag.ingest.readers.text_quality import checked_book
from zhudag.text.alphabet import CONSONANTS, SIGNS, TSHEGS

_PAGES_AN_OPENING = 100  # PDFium keeps all that it has parsed until the document is closed
_WIDEST_STACK = 50  # points
_LONGEST_SHADOW = 5  # points
_MOST_COMPARED = 200  # neighbours of a text object, so that a page of piled-up text takes linear time
_LONGEST_STACK = 4  # characters to look back for the letter that the last signs hang on
_SAMPLED_TSHEGS = 25
_SIGN = re.compile(f"[{SIGNS}\u0f35\u0f37]")
_BREAK_OR_SPACE = re.compile(f"\r\n|(?<=[{CONSONANTS}{SIGNS}{TSHEGS}\u0f35\u0f37]) (?=[\u0f00-\u0fff])")


class _Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def distance(self, other: "_Box") -> float:
        return max(other.left - self.right, self.left - other.right, other.bottom - self.top, self.bottom - other.top)


def read_pdf(document: Document) -> Iterator[RawPage]:
    return checked_book(document, _pages(document))


def _pages(document: Document) -> Iterator[RawPage]:
    first, count = 0, 1
    try:
        while first < count:
            with closing(pypdfium2.PdfDocument(document.content)) as pdf:
                count = len(pdf)
                for index in range(first, min(first + _PAGES_AN_OPENING, count)):
                    yield _page(pdf, index, document.size // count)
            first += _PAGES_AN_OPENING
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise InputError(document.name, "it is locked with a password. Save a copy that has none") from None
        cause = f"it cannot be read as a PDF ({str(error).removesuffix('.')}). Check that the file is whole"
        raise InputError(document.name, cause) from None


def _page(pdf: pypdfium2.PdfDocument, index: int, size: int) -> RawPage:
    with closing(pdf[index]) as page:
        objects = list(page.get_objects([pdfium.FPDF_PAGEOBJ_TEXT, pdfium.FPDF_PAGEOBJ_IMAGE]))
        texts = [found for found in objects if found.type == pdfium.FPDF_PAGEOBJ_TEXT]
        has_image = len(texts) < len(objects)
        is_ocr = has_image and _are_hidden(texts)
        for shadow in _shadows([_box_on_page(text) for text in texts]):
            pdfium.FPDFPageObj_SetIsActive(texts[shadow], False)
        with closing(page.get_textpage()) as layer:
            text = _TextLayer(layer).text().replace("\ufffe", "-\n")  # its mark for a broken word
    label = pdf.get_page_label(index) or None
    return RawPage(text, "ocr" if is_ocr else "pdf", {"label": label}, has_image=has_image, size=size)


def _are_hidden(texts: list[pypdfium2.PdfObject]) -> bool:
    """OCR programs lay their text unseen over the scan."""
    modes = [pdfium.FPDFTextObj_GetTextRenderMode(text) for text in texts]
    return modes.count(pdfium.FPDF_TEXTRENDERMODE_INVISIBLE) * 2 > len(modes)


def _box_on_page(text: pypdfium2.PdfObject) -> _Box:
    bounds, form = text.get_bounds(), text.container
    while form:
        bounds, form = form.get_matrix().on_rect(*bounds), form.container
    return _Box(*bounds)


def _shadows(boxes: list[_Box]) -> set[int]:
    """The text objects that repeat an earlier one in almost the same place, as shadows and imitated bold do.

    A tsheg is too small to overlap its shadow, so it counts if it has moved just as far as some glyph that does.
    """
    order = sorted(range(len(boxes)), key=boxes.__getitem__)
    twins: list[tuple[int, tuple[int, int]]] = []
    shifts = set()
    for place, one in enumerate(order):
        box = boxes[one]
        for other in order[place + 1 : place + _MOST_COMPARED]:
            twin = boxes[other]
            if (across := twin.left - box.left) > _LONGEST_SHADOW:
                break
            up = twin.bottom - box.bottom
            is_near = abs(up) <= _LONGEST_SHADOW
            if is_near and abs(twin.right - box.right - across) + abs(twin.top - box.top - up) < 0.02:
                shift = round(across * 20), round(abs(up) * 20)  # in twentieths of a point
                twins.append((max(one, other), shift))
                if across < box.width / 2 and abs(up) < box.height / 2:
                    shifts |= {(shift[0] + x, shift[1] + y) for x in (-1, 0, 1) for y in (-1, 0, 1)}
    return {later for later, shift in twins if shift in shifts}


class _TextLayer:
    """PDFium guesses spaces and line breaks from the widths and heights of glyphs, and Tibetan's stacks mislead it."""

    def __init__(self, layer: pypdfium2.PdfTextPage) -> None:
        self._layer = layer
        self._extracted: str = layer.get_text_range()

    def text(self) -> str:
        return _BREAK_OR_SPACE.sub(self._checked, self._extracted)

    def _checked(self, found: re.Match[str]) -> str:
        at = self._character(found.start())
        if at < 1 or pdfium.FPDFText_GetUnicode(self._layer, at) != ord(found[0][0]):
            return found[0][-1]
        if found[0] != " ":
            return "" if _SIGN.match(self._extracted, found.end()) or self._line_goes_on(at) else "\n"
        # Some programs write a space that takes no room after each stack. The doubt favours a written space.
        narrowest = self._narrowest_space / (1 if pdfium.FPDFText_IsGenerated(self._layer, at) else 2)
        return "" if self._gap(at, at + 1) < narrowest else " "

    def _line_goes_on(self, at: int) -> bool:
        """A sign that is raised above its letter, or lowered under it, is taken for a line of its own."""
        next_x, next_y = self._origin(at + 2)
        earlier = map(self._origin, self._stack_before(at))
        return any(abs(next_y - y) < 1 and -1 < next_x - x < _WIDEST_STACK for x, y in earlier)

    @cached_property
    def _narrowest_space(self) -> float:
        """The usual gap after a tsheg, which grows if the text is letterspaced, and a tsheg's own width."""
        found = islice(re.finditer(f"[{TSHEGS}]( ?)[{CONSONANTS}]", self._extracted), _SAMPLED_TSHEGS)
        tshegs = [(at, at + 1 + len(one[1])) for one in found if (at := self._character(one.start())) >= 0]
        widths = [self._box(at).width + max(self._gap(at + 1, following), 0) for at, following in tshegs]
        return median(widths) if widths else 0

    def _gap(self, end: int, following: int) -> float:
        """Between the ink of the stack that ends before `end`, and that of another character."""
        box = self._box(following)
        return min(self._box(earlier).distance(box) for earlier in self._stack_before(end))

    def _stack_before(self, end: int) -> list[int]:
        earlier = range(end - 1, max(end - 1 - _LONGEST_STACK, -1), -1)
        return [at for at in earlier if at == end - 1 or not pdfium.FPDFText_IsGenerated(self._layer, at)]

    def _character(self, offset: int) -> int:
        return int(pdfium.FPDFText_GetCharIndexFromTextIndex(self._layer, offset))

    def _box(self, at: int) -> _Box:
        left, bottom, right, top = c_double(), c_double(), c_double(), c_double()
        pdfium.FPDFText_GetCharBox(self._layer, at, left, right, bottom, top)
        return _Box(left.value, bottom.value, right.value, top.value)

    def _origin(self, at: int) -> tuple[float, float]:
        pdfium.FPDFText_GetCharOrigin(self._layer, at, x := c_double(), y := c_double())
        return x.value, y.value
