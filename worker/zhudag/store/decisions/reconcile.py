"""Lays a text's decisions over one release's edits. The decisions may have been made under any release."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from zhudag.store.decisions.spans import Change, canonical, reach
from zhudag.store.keys import key_of
from zhudag_events import Edit

Verdict = Literal["accepted", "rejected", "reviewed"]  # the last is of the whole page


class Decision(NamedTuple):
    id: int
    change: Change
    verdict: Verdict
    release: str | None  # that proposed the change; None if the reviewer typed it
    reviewer: str
    at: str


class Annotation(NamedTuple):
    """A place on a page: an edit, a decision on it, or an accepted change that this release does not propose."""

    change: Change
    edit: Edit | None
    decision: Decision | None

    @property
    def state(self) -> str:
        return self.decision.verdict if self.decision else "open"

    @property
    def key(self) -> str:
        """Names the annotation as it stands, so that acting on a view that has since changed can be refused."""
        return key_of(ascii(self.change), str(self.decision and self.decision.id)).hex()[:16]


def reconcile(text: str, edits: Sequence[Edit], decisions: Sequence[Decision]) -> list[Annotation]:
    """The page's annotations, sorted, and never overlapping.

    Every accepted change is among them. One that the release does not propose displaces the edits in its
    syllables, as they were made for a reading that no longer stands, and would repair it twice.
    """
    proposed = dict(_proposals(text, edits))
    if not decisions:
        return [Annotation(change, edit, None) for change, edit in proposed.items()]
    accepted = {each.change: each for each in decisions if each.verdict == "accepted"}
    annotations = [Annotation(change, proposed.get(change), decision) for change, decision in accepted.items()]
    settled, made = bytearray(len(text) + 2), set()
    for change in accepted.keys() - proposed.keys():
        places = reach(text, change)
        settled[places] = b"\1" * (places.stop - places.start)
        made.add(canonical(text, change))

    rejected = {each.change: each for each in decisions if each.verdict == "rejected"}
    respelled = defaultdict(list)
    for change, rejection in rejected.items():
        if change not in proposed:
            respelled[canonical(text, change)].append(rejection)
    for change, edit in proposed.items():
        core = canonical(text, change) if made or respelled else change
        if change not in accepted and not (made and (core in made or any(settled[reach(text, change)]))):
            same = respelled.get(core)
            annotations.append(Annotation(change, edit, rejected.get(change) or (same.pop() if same else None)))
    return sorted(annotations, key=lambda annotation: annotation.change[:3])


def _proposals(text: str, edits: Sequence[Edit]) -> Iterator[tuple[Change, Edit]]:
    turns: Counter[int] = Counter()
    for edit in edits:
        if text.startswith(edit.original, edit.start):  # another producer's event may name a hash and not fit it
            turn = 0
            if edit.start == edit.end:
                turn = turns[edit.start]
                turns[edit.start] += 1
            yield Change(edit.start, edit.end, turn, edit.replacement), edit
