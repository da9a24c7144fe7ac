"""What the page may ask."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from zhudag.store.decisions.actions import Choice
from zhudag.store.decisions.decide import ExpectedVersion
from zhudag.store.decisions.patterns import Pattern
from zhudag.store.queries import Order

Syllable = Annotated[str, Field(pattern="^[\u0f00-\u0fff]+$")]


class Nothing(BaseModel):
    pass


class Listing(BaseModel):
    volume: str | None = None
    name: str = Field("", max_length=1000)
    order: Order = "worst"
    offset: int = Field(0, ge=0, lt=2**31)


class PageName(BaseModel):
    page: str


class Seen(PageName):
    text_sha256: str
    marks: frozenset[str]

    def expected(self, reviewer: str) -> ExpectedVersion:
        return ExpectedVersion(reviewer, self.page, self.text_sha256, self.marks)


class Deciding(Seen):
    choice: Choice


class Retyping(Seen):
    start: int
    end: int
    reading: str


class Reviewing(Seen):
    reviewed: bool


class PatternName(BaseModel):
    original: str
    replacement: str | None = None
    volume: str | None = None
    before: Syllable | None = None
    after: Syllable | None = None

    def pattern(self) -> Pattern:
        return Pattern(self.original, self.replacement, self.volume, self.before, self.after)


class PatternDeciding(PatternName):
    choice: Literal["accepted", "rejected"]


class Protecting(BaseModel):
    term: str
    protected: bool
