"""Write pages as BDRC's paginated TEI. Its `orig` readings are the pages' texts, with `lb` for each line end."""

import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO
from xml.sax.saxutils import escape, quoteattr

from zhudag.writers.corrected import CorrectedPage
from zhudag.writers.text import follows_on

_OPENING = """<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0">
<teiHeader>
<fileDesc>
<titleStmt><title>{title}</title></titleStmt>
<publicationStmt><p>Unpublished.</p></publicationStmt>
<sourceDesc>{source}</sourceDesc>
</fileDesc>
</teiHeader>
<text>
<body xml:lang="bo">
<p xml:space="preserve">"""
CLOSING = "\n</p>\n</body>\n</text>\n</TEI>\n"
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LINE_END = re.compile("\r\n?|\n")  # each becomes `lb`, as BDRC's indexer would read `&#13;` as U+0013
_NEW_LINE = "\n<lb/>"


def write_tei(out: BinaryIO, title: str, pages: Iterable[CorrectedPage]) -> None:
    """Write a page at a time, with each edit that has a replacement as a `choice`. Edits may not overlap.

    A `suggested` edit gets `cert="low"`, so pass one that a person has accepted as `confident`.
    """
    out.write(opening(title, "<p>Written by zhudag. In each choice, orig is the text as it arrived.</p>").encode())
    in_line, volume = False, None
    for corrected in pages:
        page, body = corrected.page, "".join(_marked_up(corrected))
        if page.break_before == "page":
            label = " n=" + quoteattr(NOT_IN_XML.sub("\ufffd", page.label)) if page.label else ""
            out.write(f"\n<pb{label}/>".encode())
        in_line = in_line and follows_on(page, volume)
        out.write(f"{_NEW_LINE if body and not in_line else ''}{body}".encode())
        in_line, volume = in_line or bool(body), page.volume
    out.write(CLOSING.encode())


def opening(title: str, source: str) -> str:
    """The file up to its first page. `source` is XML already."""
    return _OPENING.format(title=escape(NOT_IN_XML.sub("\ufffd", title)), source=source)


def choice(original: str, replacement: str, *, certain: bool, prefix: str = "") -> str:
    """The markup for a correction within one line. Both readings are XML already, and `prefix` is the namespace's."""
    cert = "" if certain else ' cert="low"'
    readings = f"<{prefix}orig>{original}</{prefix}orig><{prefix}corr{cert}>{replacement}</{prefix}corr>"
    return f"<{prefix}choice>{readings}</{prefix}choice>"


def _marked_up(page: CorrectedPage) -> Iterator[str]:
    after_return = False
    for original, replacement, edit in page.pieces():
        lines = zip(_LINE_END.split(original), _LINE_END.split(replacement), strict=True)
        marked = _NEW_LINE.join(
            choice(as_xml(old), as_xml(new), certain=edit.tier == "confident") if edit and old != new else as_xml(old)
            for old, new in lines
        )
        yield marked.replace(_NEW_LINE, "", 1) if after_return and original.startswith("\n") else marked
        after_return = original.endswith("\r") if original else after_return


def as_xml(text: str) -> str:
    """XML has no way to hold most control codes."""
    return NOT_IN_XML.sub(lambda code: f'<gap reason="control-code" n="U+{ord(code[0]):04X}"/>', escape(text))
