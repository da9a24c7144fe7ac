"""What a run did, for its closing lines."""

from collections import Counter
from dataclasses import dataclass, field

from zhudag.messages import plural
from zhudag.rewriter.opinion import RewriterStats
from zhudag_events import EditEvent


@dataclass
class RunSummary:
    faults: list[str] = field(default_factory=list)  # a message for each file, line or page that was bad
    statuses: Counter[str] = field(default_factory=Counter)  # of the pages
    tiers: Counter[str] = field(default_factory=Counter)  # of the edits
    profiles: set[str] = field(default_factory=set)
    rewriter: RewriterStats = field(default_factory=RewriterStats)
    format: str | None = None  # that was written
    store: str | None = None  # that was filled, without any password
    volumes: Counter[str] | None = None  # of a folder: those `written`, and those `finished` by an earlier run

    def add(self, event: EditEvent) -> None:
        self.statuses[event.status] += 1
        self.tiers.update(edit.tier for edit in event.edits)
        self.profiles.add(event.profile.name)

    def __str__(self) -> str:
        """`3 pages read as ocr: 2 edited, 1 clean. Edits: 7 confident, 2 suggested.`"""
        pages = plural(self.statuses.total(), "page")
        if not self.statuses:
            return f"{pages}."
        statuses = _counts(self.statuses, "edited", "clean", "skipped")
        tiers = _counts(self.tiers, "confident", "suggested", "flagged") or "none"
        return f"{pages} read as {' and '.join(sorted(self.profiles))}: {statuses}. Edits: {tiers}."


def _counts(counter: Counter[str], *names: str) -> str:
    return ", ".join(f"{counter[name]:,} {name}" for name in names if counter[name])
