"""Convert pages in Extended Wylie or in ACIP's upper-case scheme to Unicode."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pydantic import ValidationError
from pyewts import pyewts
from pyewts.ACIP import ACIPtoEWTS

from zhudag.ingest.document import InputError, InputPage
from zhudag.text.alphabet import CONSONANTS, SIGNS, TSHEG
from zhudag.text.transliteration import is_acip
from zhudag_events import Page, describe_invalid

_LINE = re.compile(r"[^\n\r\f]+")
_TIBETAN = re.compile("[\u0f00-\u0fff]")
_ENDS_IN_LETTER = re.compile(f"[{CONSONANTS}{SIGNS}]$")
# Comments, folio marks and the parentheses around small letters, which pyewts would delete.
_KEPT_IN_ACIP = re.compile(r"(\[[^\[\]]*\]|\{[^{}]*\}|@\S* ?|[()])")
_CLAUSE_GOES_ON = re.compile(r"\s+[^\s,;]")  # after the end of a line, which ACIP takes for a tsheg


def from_wylie(items: Iterable[InputPage | InputError]) -> Iterator[InputPage | InputError]:
    """A line that has Tibetan letters stays as it is. What is tied to places in the old text goes."""
    converter = pyewts()

    def from_acip(line: re.Match[str]) -> str:
        pieces, last = _KEPT_IN_ACIP.split(line[0].replace("\xa0", " ")), ""
        for number, piece in list(enumerate(pieces))[::2]:
            space = (TSHEG if _ENDS_IN_LETTER.search(last) else " ") if piece.startswith(" ") else ""  # pyewts drops it
            pieces[number] = space + converter.toUnicode(ACIPtoEWTS(piece))
            last = pieces[number] or last
        text = "".join(pieces).replace("ང།", f"ང{TSHEG}།")
        return text + TSHEG * bool(_ENDS_IN_LETTER.search(text) and _CLAUSE_GOES_ON.match(line.string, line.end()))

    def convert(text: str) -> str:
        scheme = from_acip if is_acip(text) else lambda line: converter.toUnicode(line[0])
        return _LINE.sub(lambda line: line[0] if _TIBETAN.search(line[0]) else scheme(line), text)

    for item in items:
        if isinstance(item, InputPage):
            try:
                texts = {name: convert(getattr(item.page, name)) for name in ("text", "before", "after")}
                # One revision more, so that it replaces the same page if that was first read without being converted.
                new = {"confidences": (), "spans": (), "boxes": (), "revision": item.page.revision + 1}
                page = Page.model_validate(dict(item.page) | texts | (new if texts["text"] != item.page.text else {}))
                item = replace(item, page=page, markup=None, is_plain=False)
            except (ValueError, OverflowError) as error:
                cause = describe_invalid(error) if isinstance(error, ValidationError) else "a bad \\u escape"
                item = InputError(item.name, f"page {item.page.id!r} cannot be converted from Wylie: {cause}")
        yield item
