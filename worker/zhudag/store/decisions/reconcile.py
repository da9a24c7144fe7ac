"""Lays a text's decisions over one release's edits. The decisions may have been made under any release."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from zhudag.store.decisions.spans import Change, canonical, displaces, narrowed, reach
from zhudag.store.keys import key_of
from zhudag.store.search.matching import Phrase
from zhudag_events import Edit

DecisionVerdict = Literal["accepted", "rejected", "reviewed"]  # the last is of the whole page

RULE = "rule"  # the kind of an edit that a reviewer's rule offers


class Decision(NamedTuple):
    id: int
    change: Change
    verdict: DecisionVerdict
    release: str | None  # that proposed the change; None if the reviewer typed it
    reviewer: str
    at: str
    note: str | None = None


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

    Every accepted change is among them. One that another release proposed displaces the edits in its syllables and at
    its ends, as they were made for a reading that no longer stands, and would repair it twice. One that a reviewer
    typed displaces only the edits in its own syllables.
    """
    proposed = dict(_proposals(text, edits))
    if not decisions:
        return [Annotation(change, edit, None) for change, edit in proposed.items()]
    accepted = {each.change: each for each in decisions if each.verdict == "accepted"}
    by_place = {change[:3]: change for change in proposed}
    annotations, settled, made, typed = [], bytearray(len(text) + 2), set(), []
    for change, decision in accepted.items():
        edit = proposed.get(own := by_place.get(change[:3], change))
        if edit and change.replacement in (edit.replacement, *(each.replacement for each in edit.alternatives)):
            annotations.append(Annotation(change, proposed.pop(own), decision))
            continue
        annotations.append(Annotation(change, None, decision))
        made.add(canonical(text, change))
        if decision.release is None:
            typed.append(annotations[-1])
        else:
            places = reach(text, change)
            settled[places] = b"\1" * (places.stop - places.start)
    typed.sort(key=_place)

    rejected = {each.change: each for each in decisions if each.verdict == "rejected"}
    respelled = defaultdict(list)
    for change, rejection in rejected.items():
        if change not in proposed:
            respelled[canonical(text, change)].append(rejection)
    for change, edit in proposed.items():
        core = canonical(text, change) if made or respelled else change
        is_settled = made and (core in made or any(settled[reach(text, change)]))
        if not (is_settled or any(displaces(text, typed[at].change, change) for at in _touching(typed, change))):
            same = respelled.get(core)
            annotations.append(Annotation(change, edit, rejected.get(change) or (same.pop() if same else None)))
    return sorted(annotations, key=_place)


def offer_rules(
    text: str, annotations: list[Annotation], rules: Sequence[tuple[Phrase, str]], decisions: Sequence[Decision]
) -> None:
    """Add the rules' changes to the annotations, as edits. An open one takes the place of the release's edits there."""
    rejected = {each.change: each for each in decisions if each.verdict == "rejected"}
    for phrase, reading in rules:
        for match in phrase.pattern.finditer(text):
            start, end, _, new = change = rule_change(phrase, match, reading)
            near, core = _touching(annotations, change), canonical(text, change)
            others = [annotations[at] for at in near if displaces(text, change, annotations[at].change)]
            is_known = any(canonical(text, annotations[at].change) == core for at in near)
            is_taken = any(each.state == "accepted" or change in rejected for each in others)
            if not (new == text[start:end] or is_known or is_taken):
                edit = Edit.of(text, (start, end, new), kind=RULE, stage="review", confidence=1, tier="suggested")
                kept = [annotations[at] for at in near if annotations[at] not in others]
                offered = Annotation(change, edit, rejected.get(change))
                annotations[near.start : near.stop] = sorted([*kept, offered], key=_place)


def rule_change(phrase: Phrase, match: re.Match[str], reading: str) -> Change:
    start, end, new = phrase.replace(match, reading)
    return narrowed(match.string, Change(start, end, 0, new))


def _place(annotation: Annotation) -> tuple[int, int, int]:
    return annotation.change[:3]


def _touching(annotations: list[Annotation], change: Change) -> range:
    """The numbers of the sorted annotations that overlap the change, or begin or end where it does."""
    first = bisect_left(annotations, change.start, key=lambda each: each.change.end)
    return range(first, bisect_right(annotations, change.end, key=lambda each: each.change.start))


def _proposals(text: str, edits: Sequence[Edit]) -> Iterator[tuple[Change, Edit]]:
    turns: Counter[int] = Counter()
    for edit in edits:
        if text.startswith(edit.original, edit.start):  # another producer's event may name a hash and not fit it
            turn = 0
            if edit.start == edit.end:
                turn = turns[edit.start]
                turns[edit.start] += 1
            yield Change(edit.start, edit.end, turn, edit.replacement), edit
