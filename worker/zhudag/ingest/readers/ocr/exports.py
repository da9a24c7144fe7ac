"""A zip file with a file for each page, as Transkribus and Google Books export them, often in several formats."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from zhudag.ingest.document import Document, InputError, InputPage, RawPage, Reader
from zhudag.ingest.files import may_be_text
from zhudag.ingest.readers.zipped import ZipMembers
from zhudag.sequences import natural_order

_BEST_FIRST = ("page-xml", "hocr", "json", "text", "alto")  # by how much they tell of a page. ALTO cannot be read
_SUFFIXES = {".html": "hocr", ".htm": "hocr", ".hocr": "hocr", ".json": "json"}
_ROOTS = {b"PcGts": "page-xml", b"html": "hocr", b"alto": "alto", b"mets": "list"}
_ROOT = re.compile(rb"<(?:[\w.-]{1,50}:)?(%b)[\s>]" % b"|".join(_ROOTS))
_FORMAT_FOLDERS = ("page", "alto", "txt", "html", "hocr")
_OPENING_BYTES = 4096
_UNPACK = "Unpack it, and give zhudag the files"


def read_export(document: Document, read_member: Reader) -> Iterator[RawPage | InputPage | InputError]:
    """Each page once, from the best of its files, in the order of their names."""
    members = ZipMembers(document, "a zip file")
    formats = {name: _format(members, name) for name in members.names if all(map(may_be_text, name.split("/")))}
    pages: dict[tuple[str, ...], str] = {}
    for kind in _BEST_FIRST:
        for name in (name for name in formats if formats[name] == kind):
            pages.setdefault(_page_of(name), name)
    if not pages:
        raise InputError(document.name, f"it is not an export of pages from Transkribus or Google Books. {_UNPACK}")
    members.check_size(pages.values())
    is_ocr = any(formats[name] != "text" for name in pages.values())
    for page in sorted(pages, key=lambda parts: list(map(natural_order, parts))):
        try:
            with members.open(pages[page]) as member:
                yield from (_in_export(item, member, is_ocr) for item in read_member(member))
        except InputError as error:
            yield error
    # Transkribus adds a log, and may add each whole document again as text, TEI, Word or PDF.
    is_transkribus = any(PurePosixPath(name).parent.name in ("page", "txt") for name in pages.values())
    if not is_transkribus and (others := [name for name, kind in formats.items() if not kind]):
        cause = f"{len(others):,} of its files, such as {others[0]}, are not pages and were not read"
        yield InputError(document.name, f"{cause}. {_UNPACK}")


def _format(members: ZipMembers, name: str) -> str | None:
    path = PurePosixPath(name.lower())
    if path.suffix == ".xml":
        root = _ROOT.search(members.opening(name, _OPENING_BYTES))
        return _ROOTS[root[1]] if root else "page-xml" if path.parent.name == "page" else None
    if path.suffix == ".txt" and (path.parent.name == "txt" or path.stem.isdecimal()):
        return "text"
    return _SUFFIXES.get(path.suffix)


def _page_of(name: str) -> tuple[str, ...]:
    """What the files of one page have in common."""
    path = PurePosixPath(name)
    folder = path.parent.parent if path.parent.name.lower() in _FORMAT_FOLDERS else path.parent
    return (*folder.parts, path.stem)


def _in_export(
    item: RawPage | InputPage | InputError, member: Document, is_ocr: bool
) -> RawPage | InputPage | InputError:
    if not isinstance(item, RawPage):
        return item
    is_cut = item.fields.get("break_before") == "none"
    return replace(
        item,
        source="ocr" if is_ocr else item.source,
        fields=item.fields | {"break_before": "none" if is_cut else "page"},
        may_be_page_file=False,
        is_plain=False,
        size=item.size * member.packed_size // max(member.size, 1),
        prefix="",
        suffix="",
    )
