"""What every writer takes, whether it comes from the corrector or from a store."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from zhudag.ingest import InputPage
from zhudag_events import Edit, EditEvent, Page, TextMismatchError


class ReviewedEdit(Edit, frozen=True):
    """One that a person has accepted or typed."""

    reviewer: str
    at: datetime


@dataclass(frozen=True)
class CorrectedPage:
    page: Page
    edits: Sequence[Edit]  # those to apply, and flags, in order and not overlapping
    event: EditEvent | None = None
    origin: InputPage | None = None  # the page as it was read, if its file is at hand

    @property
    def text(self) -> str:
        return "".join(new for _, new, _ in self.pieces())

    def pieces(self) -> Iterator[tuple[str, str, Edit | None]]:
        """The whole page, as the old text, the new text, and the edit between them if there is one."""
        text, done = self.page.text, 0
        for edit in self.edits:
            if edit.replacement is None:
                continue
            if edit.start < done or not text.startswith(edit.original, edit.start):
                raise TextMismatchError(f"The edit at {edit.start}-{edit.end} does not fit page {self.page.id!r}.")
            yield (kept := text[done : edit.start]), kept, None
            yield edit.original, edit.replacement, edit
            done = edit.end
        yield text[done:], text[done:], None
