"""Tell a PDF or an EPUB whose text is of no use, before any page of it is given."""

from collections import Counter

from zhudag.ingest.document import InputError
from zhudag.rules.triage import reason_to_skip
from zhudag_events import MAX_PAGE_CHARACTERS, Page, Source

LOOKS_LIKE_WYLIE = "looks like Wylie"  # in the reason that triage gives

_SCANNED = "Run OCR on it, and give zhudag the result"


class Diagnosis:
    """Triage judges a page at a time, and a short page gives it little to go on. Here the whole document is judged."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._pages = self._readable = self._scans = 0
        self._font_faults: Counter[str] = Counter()
        self.damaged: set[int] = set()  # the numbers of the pages whose fonts are at fault

    def see(self, text: str, source: Source, *, has_image: bool = False) -> None:
        self._pages += 1
        reason = reason_to_skip(Page.model_construct(source=source, text=text[:MAX_PAGE_CHARACTERS]))
        if reason is None or LOOKS_LIKE_WYLIE in reason:
            self._readable += 1
        elif "broken font map" in reason or "looks like a legacy font" in reason:
            self._font_faults[reason] += 1
            self.damaged.add(self._pages)
        elif has_image and len(text) < 200:  # a library's stamp may be all its text
            self._scans += 1

    def refuse_if_useless(self) -> None:
        if self.damaged and len(self.damaged) >= self._readable:
            ((reason, _),) = self._font_faults.most_common(1)
            cause = f"its text is unusable on {len(self.damaged):,} of {self._pages:,} pages, so none was read"
            raise InputError(self._name, f"{cause}. {reason.removesuffix('.')}")
        if not self._readable and self._scans * 2 >= max(self._pages, 1):
            raise InputError(self._name, f"it is scanned: its pages are images, with no Tibetan text. {_SCANNED}")
        if not self._readable:
            cause = "it has no Tibetan Unicode text. If it shows Tibetan, that is in a legacy font or in images"
            raise InputError(self._name, f"{cause}: convert it, or run OCR on it")

    def report_scans(self) -> None:
        """A cover or a few plates are no fault."""
        if self._scans > self._readable:
            share = f"{self._scans:,} of its {self._pages:,} pages"
            raise InputError(
                self._name, f"it is partly scanned: {share} are images, and were read as empty. {_SCANNED}"
            )
