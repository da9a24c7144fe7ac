"""Finds a phrase with its contexts, and replaces its hits in one action."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from itertools import accumulate, islice
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, Row

from zhudag.errors import ZhudagError
from zhudag.messages import plural
from zhudag.sequences import spliced
from zhudag.store.decisions.actions import Action, ConflictError, describe_change, in_turns
from zhudag.store.decisions.reconcile import Decision, rule_change
from zhudag.store.decisions.retype import Retyped, retype_words
from zhudag.store.decisions.rules import add_rule
from zhudag.store.decisions.spans import Change
from zhudag.store.decisions.words import context_of, words
from zhudag.store.keys import key_of, number_of
from zhudag.store.page_state import PageState, decision_of, load_states, standing_decisions
from zhudag.store.queries import find_volume
from zhudag.store.search.index import pages_that_may_match
from zhudag.store.search.matching import Phrase
from zhudag.store.store import Store
from zhudag.text.alphabet import TSHEGS
from zhudag_events.edit import line_breaks

MAX_PHRASE = 500  # code points, of a search and of its replacement
MAX_PAGES = 2000  # that one search looks into
_NAMING = 6  # code points on each side of a hit that go into its key


@dataclass(frozen=True)
class Query:
    """The corrected text is the original with what reviewers have accepted."""

    text: str
    volume: str | None = None
    side: Literal["corrected", "original"] = "corrected"
    whole_syllables: bool = True

    @cached_property
    def phrase(self) -> Phrase:
        text = self.text.strip()
        phrase = Phrase(text.lstrip(TSHEGS) or text if self.whole_syllables else text, self.whole_syllables)
        if not text or len(text) > MAX_PHRASE:
            raise ZhudagError(f"Search for 1 to {MAX_PHRASE} characters.")
        if not phrase.terms and self.volume is None:
            raise ZhudagError("A search of the whole store needs a whole syllable. Search in one volume instead.")
        return phrase


class Hit(NamedTuple):
    key: str
    page: str
    volume: str
    label: str | None
    start: int  # in the original
    left: str
    text: str
    right: str
    reviewed: bool  # whether the page is marked so; replacing takes the mark off
    decided_by: list[str]  # the reviewers who have decided something in it, or touching it


class Found(NamedTuple):
    total: int
    token: str  # names exactly these hits
    hits: list[Hit]
    complete: bool  # if not, only `MAX_PAGES` were looked into, and there may be more hits than `total`


class _PageHits(NamedTuple):
    row: Row[Any]
    matches: list[re.Match[str]]

    def names(self) -> list[str]:
        """They stay the same while the page changes elsewhere."""
        return [each.string[max(each.start() - _NAMING, 0) : each.end() + _NAMING] for each in self.matches]

    def hit_keys(self) -> list[str]:
        return [key_of(self.row.text.hex(), str(number), name).hex()[:16] for number, name in enumerate(self.names())]

    def hits(self, decisions: list[Decision], query: Query, skip: int) -> Iterator[Hit]:
        """This needs the page's decisions, but not its edits, which would take longer to read than all the rest."""
        row, is_reviewed = self.row, any(each.verdict == "reviewed" for each in decisions)
        made = [each for each in decisions if each.verdict != "reviewed"]
        applied = sorted(each.change for each in made if each.verdict == "accepted" and query.side == "corrected")
        for key, match in zip(self.hit_keys()[skip:], self.matches[skip:], strict=True):
            text, (first, last) = match.string, match.span()
            left, right = context_of(text, first, last)
            start, end = _in_original(applied, first), _in_original(applied, last)
            names = sorted({each.reviewer for each in made if each.change.start <= end and start <= each.change.end})
            yield Hit(key, row.id, row.name, row.label, start, left, match[0], right, is_reviewed, names)


def _in_original(applied: list[Change], offset: int) -> int:
    """Where an offset of the corrected text is in the original. Within a change, that is the change's start."""
    for start, end, _, replacement in applied:
        if offset < start + len(replacement or ""):
            return min(offset, start)
        offset += end - start - len(replacement or "")
    return offset


def search(connection: Connection, query: Query, offset: int = 0, limit: int = 50) -> Found:
    """The hits are in reading order, from `offset` on."""
    found, token, complete = _find(connection, query)
    ends = list(accumulate(len(each.matches) for each in found))
    first = bisect_right(ends, offset)
    shown = found[first : bisect_left(ends, offset + limit) + 1]
    hits: list[Hit] = []
    skip = offset - (ends[first - 1] if first else 0)
    standing = standing_decisions(connection, [each.row.page for each in shown])
    for each in shown:
        decisions = [decision_of(row) for row in standing[each.row.page] if row.text == each.row.text]
        hits += islice(each.hits(decisions, query, skip), limit - len(hits))
        skip = 0
    return Found(ends[-1] if ends else 0, token, hits, complete)


def replace(
    store: Store,
    reviewer: str,
    query: Query,
    reading: str,
    token: str,
    only: Collection[str] | None = None,
    skipped: Collection[str] = (),
    keep_rule: bool = False,
) -> int:
    """Make hits read so, as one action, and return how many changed. `only` and `skipped` are keys of hits.

    Raises `ConflictError` if the hits are no longer those of `token`; or, given `only`, if any of those has changed.
    `keep_rule` also offers the replacement on the volume's other and future pages, though not at the skipped hits.
    """
    if len(reading) > MAX_PHRASE or line_breaks(reading):
        raise ZhudagError(
            f"A replacement is one line of up to {MAX_PHRASE} characters. The hits keep their line breaks."
        )
    action, changed = Action(reviewer, "replace", overrule=True), Counter[bytes]()
    wanted, unwanted = None if only is None else set(only), set(skipped)

    def plan(connection: Connection) -> list[_PageHits]:
        found, now, complete = _find(connection, query)
        if wanted is None and not complete:
            raise ZhudagError(f"The hits are on over {MAX_PAGES:,} pages. Replace them in one volume at a time.")
        if now != token if wanted is None else not wanted <= {key for each in found for key in each.hit_keys()}:
            raise ConflictError("The hits have changed since you searched. Look at them again.")
        found = [each for each in found if wanted is None or (wanted | unwanted).intersection(each.hit_keys())]
        if keep_rule:
            named = [number_of(find_volume(connection, query.volume)["name"])] if query.volume else []
            for volume in named or {each.row.volume for each in found}:
                add_rule(connection, action, volume, query.phrase, reading)
        return found

    def work(connection: Connection, some: list[_PageHits]) -> None:
        states = {state.key: state for state in load_states(connection, [each.row.page for each in some])}
        for each in some:
            state = states.get(each.row.page)
            if state and (page := _Page(state, query)).text == each.matches[0].string:
                hits = dict(zip(each.hit_keys(), each.matches, strict=True))
                chosen = [hits[key] for key in hits if key not in unwanted and (wanted is None or key in wanted)]
                changed[state.key] += page.replace(action, chosen, reading)
                page.reject_rule(action, [hits[key] for key in hits if keep_rule and key in unwanted], reading)
        places = f"{plural(changed.total(), 'place')} on {plural(len(+changed), 'page')}"
        action.description = f"replace {describe_change(query.phrase.text, reading)} in {places}"
        action.save(connection)

    in_turns(store, plan, work)
    return changed.total()


def _find(connection: Connection, query: Query) -> tuple[list[_PageHits], str, bool]:
    volume = None if query.volume is None else number_of(find_volume(connection, query.volume)["name"])
    rows = pages_that_may_match(connection, query.phrase, volume, MAX_PAGES + 1)
    found, token, complete = [], blake2b(digest_size=12), len(rows) <= MAX_PAGES
    for row in rows:
        text = row.original if query.side == "original" or row.corrected is None else row.corrected
        if matches := list(query.phrase.pattern.finditer(text)):
            found.append(_PageHits(row, matches))
            token.update(row.text + "\0".join(found[-1].names()).encode() if complete else b"")
    return found, token.hexdigest(), complete


class _Page:
    """A page's words, as they read on the side that is searched."""

    def __init__(self, state: PageState, query: Query) -> None:
        self._state, self._query, original = state, query, state.page.text
        self._words = words(original, state.annotations)
        is_original = query.side == "original"
        readings = [original[word.start : word.end] if is_original else word.accepted(original) for word in self._words]
        self.text, self._starts = "".join(readings), [0, *accumulate(map(len, readings))]

    def replace(self, action: Action, matches: list[re.Match[str]], reading: str) -> int:
        changes = [self._query.phrase.replace(match, reading) for match in matches]
        passages, original = list(self._passages(changes)), self._state.page.text
        retype_words(self._state, action, self._words, [passage for passage, _ in passages])
        return sum(
            count
            for (numbers, new), count in passages
            if new != "".join(self._words[number].accepted(original) for number in numbers)
        )

    def reject_rule(self, action: Action, matches: list[re.Match[str]], reading: str) -> None:
        """So that a hit which the reviewer has just passed over is not offered at once."""
        phrase, text = self._query.phrase, self._state.page.text
        starts = {self._words[self._numbers(*match.span())[0]].start for match in matches}
        for match in phrase.pattern.finditer(text) if matches else ():
            start = self._words[bisect_right(self._words, match.start(), key=lambda word: word.start) - 1].start
            if start in starts and (change := rule_change(phrase, match, reading)) not in self._state.by_change:
                action.add(self._state, change, "rejected")

    def _passages(self, changes: list[tuple[int, int, str]]) -> Iterator[tuple[Retyped, int]]:
        """The words to retype, and how many hits they hold. Hits that share a word are retyped together."""
        groups: list[tuple[range, list[tuple[int, int, str]]]] = []
        for change in changes:
            numbers = self._numbers(*change[:2])
            if groups and numbers.start < groups[-1][0].stop:
                groups[-1] = range(groups[-1][0].start, numbers.stop), [*groups[-1][1], change]
            else:
                groups.append((numbers, [change]))
        for numbers, own in groups:
            first, last = self._starts[numbers.start], self._starts[numbers.stop]
            reading = spliced(self.text[first:last], ((start - first, end - first, new) for start, end, new in own))
            yield (numbers, reading), len(own)

    def _numbers(self, start: int, end: int) -> range:
        return range(bisect_right(self._starts, start) - 1, bisect_left(self._starts, end))
