"""Count a run's pages and edits, for its closing lines."""

from collections import Counter

from zhudag.cli.terminal import plural
from zhudag_events import EditEvent


class Tally:
    def __init__(self) -> None:
        self.statuses: Counter[str] = Counter()
        self.tiers: Counter[str] = Counter()
        self.profiles: set[str] = set()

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
