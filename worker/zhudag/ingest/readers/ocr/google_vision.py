"""Google Vision's response for one image, as its REST API or its client libraries write it."""

from typing import Any

from pydantic import BaseModel
from pydantic.alias_generators import to_camel, to_snake

from zhudag.ingest.document import RawPage
from zhudag.ingest.readers.ocr.confidences import confidence_spans


class _Part(BaseModel, alias_generator=to_camel, populate_by_name=True):
    pass


class _Symbol(_Part):
    text: str = ""


class _Word(_Part):
    symbols: tuple[_Symbol, ...] = ()
    confidence: float | None = None


class _Paragraph(_Part):
    words: tuple[_Word, ...] = ()


class _Block(_Part):
    paragraphs: tuple[_Paragraph, ...] = ()


class _Page(_Part):
    blocks: tuple[_Block, ...] = ()


class _FullText(_Part):
    text: str = ""
    pages: tuple[_Page, ...] = ()


class _Annotation(_Part):
    description: str = ""


class _Error(_Part):
    code: int = 0
    message: str = ""


class _Context(_Part):
    uri: str = ""
    page_number: int = 0


class _Response(_Part):
    full_text_annotation: _FullText | None = None
    text_annotations: tuple[_Annotation, ...] = ()
    error: _Error | None = None
    context: _Context | None = None


def is_vision(item: dict[str, Any]) -> bool:
    """The response for a blank image is empty."""
    keys = set(map(to_snake, item))
    return keys <= {"error", "context"} or not keys.isdisjoint({"full_text_annotation", "text_annotations"})


def vision_sheet(item: dict[str, Any], size: int) -> RawPage:
    response = _Response.model_validate(item)
    if response.error and (cause := response.error.message or response.error.code):
        raise ValueError(f"Google Vision answered with an error ({cause}). Run OCR on the page again")
    full = response.full_text_annotation or _FullText()
    text = full.text or next((annotation.description for annotation in response.text_annotations), "")
    words = (
        ("".join(symbol.text for symbol in word.symbols), word.confidence or None)  # 0 stands for none
        for page in full.pages
        for block in page.blocks
        for paragraph in block.paragraphs
        for word in paragraph.words
    )
    context = response.context or _Context()
    label = str(context.page_number or context.uri.rpartition("/")[2]) or None
    fields = {"engine": "google_vision", "label": label, "confidences": confidence_spans(text, words)}
    return RawPage(text, "ocr", fields, may_be_loose=True, size=size)
