"""The parameters of each API request."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from zhudag.store.decisions.actions import Choice
from zhudag.store.decisions.decide import ExpectedVersion
from zhudag.store.decisions.patterns import Pattern
from zhudag.store.queries import Order

Syllable = Annotated[str, Field(pattern="^[\u0f00-\u0fff]+$")]


class EmptyRequest(BaseModel):
    pass


class ListRequest(BaseModel):
    volume: str | None = None
    name: str = Field("", max_length=1000)
    order: Order = "worst"
    offset: int = Field(0, ge=0, lt=2**31)


class PageRequest(BaseModel):
    page: str


class PageStepRequest(PageRequest):
    text_sha256: str
    marks: frozenset[str]

    def expected(self, reviewer: str) -> ExpectedVersion:
        return ExpectedVersion(reviewer, self.page, self.text_sha256, self.marks)


class DecideRequest(PageStepRequest):
    choice: Choice


class RetypeRequest(PageStepRequest):
    start: int
    end: int
    reading: str


class ReviewRequest(PageStepRequest):
    reviewed: bool


class PatternRequest(BaseModel):
    original: str
    replacement: str | None = None
    volume: str | None = None
    before: Syllable | None = None
    after: Syllable | None = None

    def pattern(self) -> Pattern:
        return Pattern(self.original, self.replacement, self.volume, self.before, self.after)


class DecidePatternRequest(PatternRequest):
    choice: Literal["accepted", "rejected"]


class ProtectRequest(BaseModel):
    term: str
    protected: bool
