"""Copy a text, TEI, PAGE-XML, hOCR or Word file, or a zip of OCR pages, with the edits in their places."""

import copy
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, zip_longest
from typing import BinaryIO, NamedTuple
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from zhudag.errors import ZhudagError
from zhudag.ingest import InputError, InputPage
from zhudag.ingest.document import Markup
from zhudag.ingest.files import check_unpacked_size, open_document
from zhudag.messages import log
from zhudag.sequences import spliced
from zhudag.writers.corrected import CorrectedPage
from zhudag.writers.edits import title_of
from zhudag.writers.original.splices import Splice, TextMap, in_whole_stacks
from zhudag.writers.original.word import WordChanges
from zhudag.writers.tei import NOT_IN_XML, as_xml, choice
from zhudag_events import Edit


class OriginalFormat(NamedTuple):
    name: str
    suffixes: tuple[str, ...]  # that a copy may have


_TEXT = OriginalFormat("plain text", (".txt", ".text", ".md", ".markdown"))
_ZIP = OriginalFormat("a zip file", (".zip",))
_BDRC_HEADER = re.compile(rb"<idno\s+type=[\"']src_path")  # which each etext in their archive must have
_FORMATS = {
    "tei": OriginalFormat("TEI", (".xml", ".tei")),
    "word": OriginalFormat("Word", (".docx",)),
    "page-xml": OriginalFormat("PAGE-XML", (".xml",)),
    "hocr": OriginalFormat("hOCR", (".hocr", ".html", ".htm", ".xhtml", ".xml")),
}


def original_format(origin: InputPage) -> OriginalFormat | None:
    """None if edits cannot be written into this page's file."""
    if not origin.markup:
        return _TEXT if origin.is_plain else None
    return _ZIP if origin.markup.member and origin.markup.format != "word" else _FORMATS[origin.markup.format]


def check_writable(origin: InputPage) -> None:
    if not original_format(origin):
        raise InputError(
            origin.name,
            "edits can be written only into text, TEI, Word, PAGE-XML and hOCR, and not into a text that was converted"
            " from Wylie or ACIP. Write it as text or JSON Lines instead",
        )


def write_original(out: BinaryIO, pages: Iterable[CorrectedPage]) -> int:
    """`pages` are all those of one file. Returns how many edits found no place in it; each is logged."""
    copier = _Copier()
    located = _from_one_file(pages)
    page, origin = first = next(located)
    if out.isatty() and (origin.encoding != "utf-8" or (origin.markup and origin.markup.member)):
        raise ZhudagError(f"A copy of {origin.name} is not for a terminal. Name a file with -o.")
    if origin.markup and origin.markup.member:
        copier.copy_zip(out, origin.markup, chain([first], located))
    else:
        for page, origin in chain([first], located):
            out.write(copier.rewritten(page, origin))
    return copier.left_out


def _from_one_file(pages: Iterable[CorrectedPage]) -> Iterator[tuple[CorrectedPage, InputPage]]:
    first: InputPage | None = None
    for page in pages:
        origin = page.origin
        assert origin
        if first and (origin.name != first.name or origin.page.id == first.page.id):
            raise ZhudagError(
                f"{first.name} cannot be joined to others. Write to a folder: -o FOLDER/ --format original."
            )
        check_writable(origin)
        first = first or origin
        yield page, origin


class _Copier:
    def __init__(self) -> None:
        self.left_out, self._is_archived = 0, False

    def rewritten(self, page: CorrectedPage, origin: InputPage) -> bytes:
        """The page's part of its file."""
        if not (markup := origin.markup):
            return (origin.prefix + page.text + origin.suffix).encode(origin.encoding)
        splices = self._placed(page, origin, TextMap(markup, markup.runs))
        edits = list({id(splice.edit): splice.edit for splice in splices}.values())
        for runs in markup.copies:
            repeated = TextMap(markup, runs)
            splices += [one for edit in edits for one in repeated.splices(edit, as_far_as_possible=True) or ()]
        self._is_archived = self._is_archived or (markup.format == "tei" and bool(_BDRC_HEADER.search(markup.content)))
        changes = _for_archive(markup, splices) if self._is_archived else (_change(markup, one) for one in splices)
        return spliced(markup.content, sorted(changes, key=lambda change: change[:2])).decode().encode(origin.encoding)

    def copy_zip(self, out: BinaryIO, markup: Markup, pages: Iterator[tuple[CorrectedPage, InputPage]]) -> None:
        """The changed members wait in a zip file of their own, so that the copy has all in their first order."""
        if not markup.path:
            raise ZhudagError("A zip or Word file in a pipe cannot be copied. Give it as a file.")
        with open_document(markup.path, None) as document, tempfile.TemporaryFile() as scratch:
            try:
                with ZipFile(document.content) as source, ZipFile(scratch, "w") as changed:
                    check_unpacked_size(document.name, sum(one.file_size for one in source.infolist()), document.size)
                    self._rewrite_members(source, changed, pages, is_word=markup.format == "word")
                    _merge(out, source, changed)
            except (BadZipFile, RuntimeError, EOFError) as error:
                raise ZhudagError(f"{document.name} cannot be copied ({error}). Check that it is whole.") from None

    def _rewrite_members(
        self, source: ZipFile, changed: ZipFile, pages: Iterator[tuple[CorrectedPage, InputPage]], *, is_word: bool
    ) -> None:
        word_parts = []
        for member, group in groupby(pages, lambda pair: pair[1].markup and pair[1].markup.member):
            parts = [(page, origin, origin.markup) for page, origin in group if origin.markup]
            assert member
            content, encoding = b"".join(markup.content for *_, markup in parts), parts[0][1].encoding
            if source.read(member) != content.decode().encode(encoding):
                raise ZhudagError(f"{parts[0][1].name} has changed, or has a page that could not be read.")
            if is_word:
                word_parts.append((member, content, encoding, self._in_member(parts)))
            else:
                changed.writestr(member, b"".join(self.rewritten(page, origin) for page, origin, _ in parts))
        if is_word:
            word = WordChanges(source)
            for member, content, encoding, (changes, flags) in reversed(word_parts):
                changed.writestr(member, word.track(content, changes, flags).decode().encode(encoding))
            for member, content in word.comment_parts():
                changed.writestr(member, content)

    def _in_member(self, parts: list[tuple[CorrectedPage, InputPage, Markup]]) -> tuple[list[Splice], list[Splice]]:
        """The changes and the flags, with their bytes counted from the member's start."""
        changes, flags, offset = [], [], 0
        for page, origin, markup in parts:
            text = TextMap(markup, markup.runs)
            for one in self._placed(page, origin, text):
                changes.append(one._replace(start=one.start + offset, end=one.end + offset))
            for edit in page.edits:
                if edit.replacement is None and (extent := text.extent(edit)):
                    flags.append(Splice(extent[0] + offset, extent[1] + offset, "", edit))
            offset += len(markup.content)
        return changes, flags

    def _placed(self, page: CorrectedPage, origin: InputPage, text: TextMap) -> list[Splice]:
        placed: list[Splice] = []
        for _, replacement, edit in page.pieces():
            if edit and not NOT_IN_XML.search(replacement) and (splices := text.splices(edit)) is not None:
                placed += splices
            elif edit:
                self._leave_out(origin, edit)
        return placed

    def _leave_out(self, origin: InputPage, edit: Edit) -> None:
        self.left_out += 1
        log.warning(
            f"{title_of(origin)}: left out the edit of {edit.original!r} to {edit.replacement!r}, as the file cannot"
            " take a change there. Make it by hand."
        )


def _for_archive(markup: Markup, splices: list[Splice]) -> Iterator[tuple[int, int, bytes]]:
    """BDRC's validator wants each reading in their normalisation, which orders the signs of a whole stack."""
    from zhudag.writers.archive import as_reading  # botok is slow to import

    done = 0
    for splice, following in zip_longest(splices, splices[1:]):
        whole = in_whole_stacks(markup.content, splice, done, following.start if following else len(markup.content))
        done = whole.end
        yield _change(markup, whole, as_reading)


def _change(markup: Markup, splice: Splice, as_reading: Callable[[str], str] = as_xml) -> tuple[int, int, bytes]:
    if markup.format != "tei":
        return splice.start, splice.end, escape(splice.text).encode()
    original, certain = markup.content[splice.start : splice.end].decode(), splice.edit.tier == "confident"
    marked = choice(original, as_reading(splice.text), certain=certain, prefix=markup.prefix)
    return splice.start, splice.end, marked.encode()


def _merge(out: BinaryIO, source: ZipFile, changed: ZipFile) -> None:
    names, known = set(changed.namelist()), set(source.namelist())
    with ZipFile(out, "w", ZIP_DEFLATED) as result:
        result.comment = source.comment
        for member in source.infolist():
            newest = changed.open(member.filename) if member.filename in names else source.open(member)
            with newest, result.open(copy.copy(member), "w") as target:
                shutil.copyfileobj(newest, target)
        for name in sorted(names - known):
            result.writestr(name, changed.read(name))
