"""Google Vision's response for one image, as its REST API or its client libraries write it."""

from typing import Any

from pydantic import BaseModel
from pydantic.alias_generators import to_camel, to_snake

from zhudag.ingest.document import RawPage
from zhudag.ingest.readers.ocr.positions import Box, box_around, confidence_spans, line_boxes, located


class _VisionModel(BaseModel, alias_generator=to_camel, populate_by_name=True):
    pass


class _Symbol(_VisionModel):
    text: str = ""


class _Vertex(_VisionModel):
    x: float = 0
    y: float = 0


class _Outline(_VisionModel):
    vertices: tuple[_Vertex, ...] = ()
    normalized_vertices: tuple[_Vertex, ...] = ()  # for a page of a PDF


class _Word(_VisionModel):
    bounding_box: _Outline | None = None
    symbols: tuple[_Symbol, ...] = ()
    confidence: float | None = None


class _Paragraph(_VisionModel):
    words: tuple[_Word, ...] = ()


class _Block(_VisionModel):
    paragraphs: tuple[_Paragraph, ...] = ()


class _VisionPage(_VisionModel):
    width: float = 0
    height: float = 0
    blocks: tuple[_Block, ...] = ()


class _FullText(_VisionModel):
    text: str = ""
    pages: tuple[_VisionPage, ...] = ()


class _Annotation(_VisionModel):
    description: str = ""


class _Error(_VisionModel):
    code: int = 0
    message: str = ""


class _Context(_VisionModel):
    uri: str = ""
    page_number: int = 0


class _Response(_VisionModel):
    full_text_annotation: _FullText | None = None
    text_annotations: tuple[_Annotation, ...] = ()
    error: _Error | None = None
    context: _Context | None = None


def is_vision(item: dict[str, Any]) -> bool:
    """The response for a blank image is empty."""
    keys = set(map(to_snake, item))
    has_text = bool(keys & {"full_text_annotation", "text_annotations"})
    return has_text or keys <= {"error", "context", "input_config", "total_pages"}


def vision_page(item: dict[str, Any], size: int) -> RawPage:
    response = _Response.model_validate(item)
    if response.error and (cause := response.error.message or response.error.code):
        raise ValueError(f"Google Vision answered with an error ({cause}). Run OCR on the page again")
    full = response.full_text_annotation or _FullText()
    text = full.text or next((annotation.description for annotation in response.text_annotations), "")
    words = [
        (page, word)
        for page in full.pages
        for block in page.blocks
        for paragraph in block.paragraphs
        for word in paragraph.words
    ]
    places = located(text, ("".join(symbol.text for symbol in word.symbols) for _, word in words))
    found = [(place, page, word) for place, (page, word) in zip(places, words, strict=True) if place]
    context = response.context or _Context()
    label = str(context.page_number or context.uri.rpartition("/")[2]) or None
    fields = {
        "engine": "google_vision",
        "label": label,
        "confidences": confidence_spans((place, word.confidence or None) for place, _, word in found),  # 0 is none
        "boxes": line_boxes(text, ((place, _box(page, word)) for place, page, word in found)),
    }
    return RawPage(text, "ocr", fields, may_be_page_file=True, size=size)


def _box(page: _VisionPage, word: _Word) -> Box | None:
    outline = word.bounding_box or _Outline()
    if outline.normalized_vertices:
        return box_around([(vertex.x, vertex.y) for vertex in outline.normalized_vertices], 1, 1)
    return box_around([(vertex.x, vertex.y) for vertex in outline.vertices], page.width, page.height)
