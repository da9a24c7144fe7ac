"""A PDF's text, page by page, as PDFium extracts it."""

import re
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_double
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from zhudag.ingest.document import Document, InputError, RawPage
from zhudag.ingest.readers.text_quality import Diagnosis
from zhudag_events import Source

_PAGES_AN_OPENING = 100  # PDFium keeps all that it has parsed until the document is closed
_WIDEST_STACK = 50  # points


class _Page(NamedTuple):
    text: str
    source: Source
    has_image: bool
    label: str | None
    size: int


def read_pdf(document: Document) -> Iterator[RawPage]:
    diagnosis = Diagnosis(document.name)
    for page in _pages(document):
        diagnosis.see(page.text, page.source, has_image=page.has_image)
    diagnosis.refuse_if_useless()
    for number, page in enumerate(_pages(document), 1):
        # Triage looks for broken fonts by the source, so --source may not hide them from it.
        source = {"source": page.source} if number in diagnosis.damaged else {}
        yield RawPage(page.text, page.source, {"label": page.label, **source}, size=page.size)
    diagnosis.report_scans()


def _pages(document: Document) -> Iterator[_Page]:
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


def _page(pdf: pypdfium2.PdfDocument, index: int, size: int) -> _Page:
    with closing(pdf[index]) as page, closing(page.get_textpage()) as layer:
        text = _text(layer).replace("\ufffe", "-\n")  # its mark for a broken word
        has_image = next(page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]), None) is not None
        is_ocr = has_image and _is_hidden(page)
    return _Page(text, "ocr" if is_ocr else "pdf", has_image, pdf.get_page_label(index) or None, size)


def _text(layer: pypdfium2.PdfTextPage) -> str:
    """PDFium takes a vowel sign that is raised above its letter for a line of its own, so check each of its breaks."""

    def origin(character: int) -> tuple[float, float]:
        pdfium.FPDFText_GetCharOrigin(layer, character, x := c_double(), y := c_double())
        return x.value, y.value

    def line_break(found: re.Match[str]) -> str:
        character = pdfium.FPDFText_GetCharIndexFromTextIndex(layer, found.start())
        if character < 1 or pdfium.FPDFText_GetUnicode(layer, character) != ord("\r"):
            return "\n"
        (x, y), (next_x, next_y) = origin(character - 1), origin(character + 2)
        return "" if abs(next_y - y) < 1 and -1 < next_x - x < _WIDEST_STACK else "\n"

    return re.sub("\r\n", line_break, layer.get_text_range())


def _is_hidden(page: pypdfium2.PdfPage) -> bool:
    """OCR programs lay their text unseen over the scan."""
    modes = [pdfium.FPDFTextObj_GetTextRenderMode(text) for text in page.get_objects([pdfium.FPDF_PAGEOBJ_TEXT])]
    return modes.count(pdfium.FPDF_TEXTRENDERMODE_INVISIBLE) * 2 > len(modes)
