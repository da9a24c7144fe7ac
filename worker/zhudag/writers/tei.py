"""Write pages as BDRC's paginated TEI. Its `orig` readings are the pages' texts, character for character."""

import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO
from xml.sax.saxutils import escape, quoteattr

from zhudag.writers.corrected import CorrectedPage
from zhudag_events import Edit

_OPENING = """<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0">
<teiHeader>
<fileDesc>
<titleStmt><title>{title}</title></titleStmt>
<publicationStmt><p>Unpublished.</p></publicationStmt>
<sourceDesc><p>Written by zhudag. In each choice, orig is the text as it arrived.</p></sourceDesc>
</fileDesc>
</teiHeader>
<text>
<body xml:lang="bo">
<p xml:space="preserve">
"""
_CLOSING = "</p>\n</body>\n</text>\n</TEI>\n"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NEW_LINE = "\n<lb/>"


def write_tei(out: BinaryIO, title: str, pages: Iterable[CorrectedPage]) -> None:
    """Write a page at a time, with each edit that has a replacement as a `choice`. Edits may not overlap.

    A `suggested` edit gets `cert="low"`, so pass one that a person has accepted as `confident`.
    """
    out.write(_OPENING.format(title=escape(_NOT_IN_XML.sub("\ufffd", title))).encode())
    for corrected in pages:
        page = corrected.page
        label = " n=" + quoteattr(_NOT_IN_XML.sub("\ufffd", page.label)) if page.label else ""
        body = "".join(_marked_up(corrected))
        out.write(f"<pb{label}/>{_NEW_LINE if body else ''}{body}\n".encode())
    out.write(_CLOSING.encode())


def choice(original: str, edit: Edit, replacement: str, prefix: str = "") -> str:
    """The markup for a correction within one line. `original` is XML already, and `prefix` is the namespace's."""
    cert = ' cert="low"' if edit.tier == "suggested" else ""
    readings = f"<{prefix}orig>{original}</{prefix}orig><{prefix}corr{cert}>{_as_xml(replacement)}</{prefix}corr>"
    return f"<{prefix}choice>{readings}</{prefix}choice>"


def _marked_up(page: CorrectedPage) -> Iterator[str]:
    for original, replacement, edit in page.pieces():
        lines = zip(original.split("\n"), replacement.split("\n"), strict=True)
        yield _NEW_LINE.join(
            choice(_as_xml(old), edit, new) if edit and old != new else _as_xml(old) for old, new in lines
        )


def _as_xml(text: str) -> str:
    """A parser would turn a bare carriage return into a line feed, and XML has no way to hold most control codes."""
    text = escape(text, {"\r": "&#13;", "\n": _NEW_LINE})
    return _NOT_IN_XML.sub(lambda code: f'<gap reason="control-code" n="U+{ord(code[0]):04X}"/>', text)
