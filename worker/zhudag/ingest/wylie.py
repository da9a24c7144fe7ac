"""Convert pages in Extended Wylie to Unicode."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pydantic import ValidationError
from pyewts import pyewts

from zhudag.ingest.document import InputError, InputPage
from zhudag_events import Page, describe_invalid

_LINE = re.compile(r"[^\n\r\f]+")
_TIBETAN = re.compile("[\u0f00-\u0fff]")


def from_wylie(items: Iterable[InputPage | InputError]) -> Iterator[InputPage | InputError]:
    """A line that has Tibetan letters stays as it is. Confidences and markup are tied to the old text, and go."""
    converter = pyewts()

    def convert(text: str) -> str:
        return _LINE.sub(lambda line: line[0] if _TIBETAN.search(line[0]) else converter.toUnicode(line[0]), text)

    for item in items:
        if isinstance(item, InputPage):
            try:
                texts = {name: convert(getattr(item.page, name)) for name in ("text", "before", "after")}
                # One revision more, so that it replaces the same page if that was first read without being converted.
                new = {"confidences": (), "revision": item.page.revision + 1} if texts["text"] != item.page.text else {}
                page = Page.model_validate(dict(item.page) | texts | new)
                item = replace(item, page=page, markup=None)
            except (ValueError, OverflowError) as error:
                cause = describe_invalid(error) if isinstance(error, ValidationError) else "a bad \\u escape"
                item = InputError(item.name, f"page {item.page.id!r} cannot be converted from Wylie: {cause}")
        yield item
