"""Refuse a book whose text is of no use, before any page of it is given."""

import pickle
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from zhudag.ingest.document import Document, InputError, RawPage
from zhudag.rules.triage import ACIP, GARBLED, reason_to_skip
from zhudag_events import MAX_PAGE_CHARACTERS, Page

LOOKS_LIKE_WYLIE = "looks like Wylie"  # in the reason that triage gives

_SCANNED = "Run OCR on it, and give zhudag the result"
_LONGEST_STAMP = 200  # characters; a library's stamp may be all the text of a scanned page


def checked_book(document: Document, pages: Iterable[RawPage]) -> Iterator[RawPage]:
    """Triage judges a page at a time, and a short page gives it little to go on. Here the whole book is judged."""
    name, is_ocr = document.name, document.source == "ocr"
    count = readable = scans = 0
    font_faults: Counter[str] = Counter()
    with tempfile.TemporaryFile() as spool:
        for page in pages:
            count += 1
            reason = reason_to_skip(Page.model_construct(source=page.source, text=page.text[:MAX_PAGE_CHARACTERS]))
            if reason is None or reason == ACIP or LOOKS_LIKE_WYLIE in reason or (reason == GARBLED and is_ocr):
                readable += 1
            elif "broken font map" in reason or "looks like a legacy font" in reason:
                font_faults[reason] += 1
                # Triage looks for broken fonts by the source, so --source may not hide them from it.
                page = replace(page, fields=page.fields | {"source": page.source})
            elif page.has_image and len(page.text) < _LONGEST_STAMP:
                scans += 1
            pickle.dump(page, spool)
        _refuse_if_useless(name, count, readable, scans, font_faults)
        spool.seek(0)
        for _ in range(count):
            yield pickle.load(spool)
    if scans > readable:  # a cover or a few plates are no fault
        share = f"{scans:,} of its {count:,} pages"
        raise InputError(name, f"it is partly scanned: {share} are images, and were read as empty. {_SCANNED}")


def _refuse_if_useless(name: str, count: int, readable: int, scans: int, font_faults: Counter[str]) -> None:
    if font_faults.total() >= max(readable, 1):
        ((reason, _),) = font_faults.most_common(1)
        cause = f"its text is unusable on {font_faults.total():,} of {count:,} pages, so none was read"
        raise InputError(name, f"{cause}. {reason.removesuffix('.')}")
    if not readable and scans * 2 >= max(count, 1):
        raise InputError(name, f"it is scanned: its pages are images, with no Tibetan text. {_SCANNED}")
    if not readable:
        cause = "it has no Tibetan Unicode text. If it shows Tibetan, that is in a legacy font or in images"
        raise InputError(name, f"{cause}: convert it with py-tiblegenc or easy-tibetan-copy, or run OCR on it")
