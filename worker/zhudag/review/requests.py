"""The parameters of each API request."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from zhudag.export.selection import Level
from zhudag.store.decisions.actions import Choice
from zhudag.store.decisions.decide import ExpectedVersion
from zhudag.store.decisions.patterns import Pattern
from zhudag.store.queries import Order
from zhudag.store.search.concordance import Query
from zhudag_events.page import Offset

Neighbour = Annotated[str, Field(pattern=r"^[^\x00]+$")]
DownloadFormat = Literal["text", "tei", "jsonl", "pairs", "terms"]


class EmptyRequest(BaseModel):
    pass


class ListRequest(BaseModel):
    volume: str | None = None
    name: str = Field("", max_length=1000)
    order: Order = "worst"
    offset: Offset = 0


class PageRequest(BaseModel):
    page: str


class PageStepRequest(PageRequest):
    """`marks` are the keys of the annotations that the reviewer saw there."""

    text_sha256: str
    marks: frozenset[str]
    overrule: bool = False

    def expected(self, reviewer: str) -> ExpectedVersion:
        return ExpectedVersion(reviewer, self.page, self.text_sha256, self.marks, self.overrule)


class NoteRequest(PageStepRequest):
    note: str = ""


class DecideRequest(NoteRequest):
    choice: Choice


class ChooseRequest(PageStepRequest):
    alternative: Offset


class RetypeRequest(NoteRequest):
    start: int
    end: int
    reading: str


class ReviewRequest(PageStepRequest):
    reviewed: bool


class ProtectHereRequest(PageStepRequest):
    term: str


class ProtectRequest(BaseModel):
    term: str
    protected: bool


class TickedRequest(BaseModel):
    """The hits that `token` names: `only` these of them, or else all but the `skipped`."""

    token: str
    only: frozenset[str] | None = None
    skipped: frozenset[str] = frozenset()


class HitsRequest(BaseModel):
    offset: Offset = 0
    limit: int = Field(100, ge=1, le=1000)


class PatternRequest(HitsRequest):
    original: str
    replacement: str | None = None
    volume: str | None = None
    before: Neighbour | None = None
    after: Neighbour | None = None

    def pattern(self) -> Pattern:
        return Pattern(self.original, self.replacement, self.volume, self.before, self.after)


class DecidePatternRequest(PatternRequest, TickedRequest):
    choice: Literal["accepted", "rejected"]


class SearchRequest(HitsRequest):
    text: str
    volume: str | None = None
    side: Literal["corrected", "original"] = "corrected"
    whole_syllables: bool = True

    def query(self) -> Query:
        return Query(self.text, self.volume, self.side, self.whole_syllables)


class ReplaceRequest(SearchRequest, TickedRequest):
    reading: str
    keep_rule: bool = False


class RemoveRuleRequest(BaseModel):
    rule: Offset


class ExportRequest(BaseModel):
    format: DownloadFormat = "text"
    volume: str | None = None
    apply: Level = "accepted"
    remove_furniture: bool = False
