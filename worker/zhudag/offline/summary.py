"""What a run did, for its closing lines."""

from collections import Counter
from dataclasses import dataclass, field

from zhudag.messages import plural
from zhudag.rewriter.opinion import RewriterStats
from zhudag_events import EditEvent

NAMED_PAGES = 5  # for each reason to skip a page or hold its edits back; the others are only counted


def reason_of(event: EditEvent) -> str | None:
    return f"skipped: {event.reason}" if event.reason else event.held_back and f"held back: {event.held_back}"


@dataclass
class RunSummary:
    faults: list[str] = field(default_factory=list)  # a message for each file, line or page that was bad
    statuses: Counter[str] = field(default_factory=Counter)  # of the pages
    tiers: Counter[str] = field(default_factory=Counter)  # of the edits
    reasons: Counter[str] = field(default_factory=Counter)  # for which pages were skipped or held back
    profiles: set[str] = field(default_factory=set)
    rewriter: RewriterStats = field(default_factory=RewriterStats)
    format: str | None = None  # that was written
    store: str | None = None  # that was filled, without any password
    store_shows_all: bool = True  # or else it kept another text in place of some pages
    volumes: Counter[str] | None = None  # of a folder: `written`, `finished` by an earlier run, or only `stored`

    def add(self, event: EditEvent) -> None:
        self.statuses["held back" if event.held_back and not event.reason else event.status] += 1
        self.reasons.update(filter(None, [reason_of(event)]))
        self.tiers.update(edit.tier for edit in event.edits)
        self.profiles.add(event.profile.name)

    def __str__(self) -> str:
        """`3 pages read as ocr: 2 edited, 1 clean. Edits: 7 confident, 2 suggested.`"""
        pages = plural(self.statuses.total(), "page")
        if not self.statuses:
            return f"{pages}."
        statuses = _counts(self.statuses, "edited", "clean", "held back", "skipped")
        tiers = _counts(self.tiers, "confident", "suggested", "flagged") or "none"
        return f"{pages} read as {' and '.join(sorted(self.profiles))}: {statuses}. Edits: {tiers}."


def _counts(counter: Counter[str], *names: str) -> str:
    return ", ".join(f"{counter[name]:,} {name}" for name in names if counter[name])
