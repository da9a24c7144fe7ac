"""Turns a retyped passage into decisions: one small change for each place that differs, and none on the rest."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise

from rapidfuzz.distance import Levenshtein

from zhudag.store.decisions.actions import Action
from zhudag.store.decisions.spans import Change, canonical, narrowed
from zhudag.store.decisions.words import Word, pieces
from zhudag.store.page_state import PageState
from zhudag_events.edit import line_breaks

Retyped = tuple[range, str]  # some words, by their numbers, and how they are to read

_ONE_REPAIR = 3  # pieces that may be split or joined in one change; more are paired off
_TURN_STEP = 1024  # between insertions at one place, which leaves room for others between them


def retype_words(
    state: PageState, action: Action, words: list[Word], passages: Sequence[Retyped], note: str | None = None
) -> None:
    """`passages` are in order. The edits in words that change are rejected, unless they propose just that change."""
    text = state.page.text
    parts = [part for numbers, reading in passages for part in _differences(text, words, numbers, reading)]
    retyped = {number for numbers, _ in parts for number in numbers}
    # The insertions that stay, by their offset: the number of their word, and their turn.
    insertions: dict[int, list[tuple[float, int]]] = {}
    for number, word in enumerate(words):
        for start, end, turn, _ in (each.change for each in word.annotations if number not in retyped):
            if start == end:
                insertions.setdefault(start, []).append((number, turn))

    for numbers, reading in parts:
        start = words[numbers.start].start if numbers.start < len(words) else len(text)
        end = words[numbers[-1]].end if numbers else start
        annotations = [each for number in numbers for each in words[number].annotations]
        change = narrowed(text, Change(start, end, 0, reading)) if reading != text[start:end] else None
        core = change and canonical(text, change)
        same = next((each for each in annotations if core and canonical(text, each.change) == core), None)
        for annotation in annotations:
            if annotation is same:
                action.choose(state, annotation, "accepted", note)
            elif annotation.edit:
                action.choose(state, annotation, "rejected")
            else:
                action.end(state, annotation.decision)
        if change and change.start == change.end:
            place, others = numbers.start - 0.5, insertions.setdefault(change.start, [])
            change = same.change if same else change._replace(turn=_turn_among(others, place))
            others += [(place, change.turn)] if change.start == change.end else []
        if change and not same:
            action.add(state, change, "accepted", note=note)


def _turn_among(others: list[tuple[float, int]], place: float) -> int:
    before = max((turn for number, turn in others if number <= place), default=None)
    after = min((turn for number, turn in others if number > place), default=None)
    if before is None:
        return 0 if after is None else after - _TURN_STEP
    return before + _TURN_STEP if after is None else (before + after) // 2


def _differences(text: str, words: list[Word], numbers: range, reading: str) -> list[Retyped]:
    """The smallest runs of the words that must change. A run of no words is an insertion before its start."""
    readings = [words[number].accepted(text) for number in numbers]
    by_word = [pieces(each) for each in readings]
    old, new = [piece for each in by_word for piece in each], pieces(reading) if reading else []
    word_at = {count: number for number, count in enumerate([0, *accumulate(map(len, by_word))])}
    cuts = [(word_at[here], there) for here, there in _cuts(old, new) if here in word_at]
    parts = []
    for (first, start), (last, end) in pairwise(cuts):
        before, after = "".join(readings[first:last]), "".join(new[start:end])
        if line_breaks(before) != line_breaks(after):  # a word has moved to another line
            return [(numbers, reading)]
        if before != after:
            parts.append((range(numbers.start + first, numbers.start + last), after))
    return parts


def _cuts(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    """Places that correspond in the two lists, from their starts to their ends."""
    yield 0, 0
    for _, group in groupby(Levenshtein.opcodes(old, new), key=lambda step: step.tag == "equal"):
        steps = list(group)
        sizes = steps[-1].src_end - steps[0].src_start, steps[-1].dest_end - steps[0].dest_start
        if sizes[0] != sizes[1] and min(sizes) and max(sizes) <= _ONE_REPAIR:
            yield steps[-1].src_end, steps[-1].dest_end
            continue
        for step in steps:
            start, end, new_start, new_end = step.src_start, step.src_end, step.dest_start, step.dest_end
            for done in range(1, max(end - start, new_end - new_start) + 1):
                yield min(start + done, end), min(new_start + done, new_end)
