"""What the page is shown. Text goes out cut into words, so the browser never counts offsets or splits a stack."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection

from zhudag.store.decisions import decide
from zhudag.store.decisions.patterns import Occurrence, PatternStats, pattern_for
from zhudag.store.decisions.reconcile import Annotation
from zhudag.store.decisions.spans import in_syllables
from zhudag.store.decisions.words import Word, context_of, words
from zhudag.store.page_state import PageState, load_state
from zhudag.store.queries import neighbours
from zhudag.store.search.concordance import Found
from zhudag_events import text_sha256

_LONGEST_WORD = 120  # code points


def page_view(connection: Connection, page_id: str, reviewer: str) -> dict[str, Any]:
    state = load_state(connection, page_id)
    page, event, review = state.page, state.event, state.review
    previous, following = neighbours(connection, state)
    return {
        "id": page.id,
        "volume": state.volume,
        "label": page.label,
        "text_sha256": text_sha256(page.text),
        "release": event and event.model,
        "error_rate": event and event.error_rate,
        "reason": event and event.reason,
        "held_back": event and event.held_back,
        "reviewed": review and {"reviewer": review.reviewer, "at": review.at},
        "outdated": state.outdated,
        "boxes": page.boxes,
        "previous": previous,
        "next": following,
        "words": [_word(state, word, reviewer) for word in words(page.text, state.annotations)],
    }


def pattern_view(found: PatternStats) -> dict[str, Any]:
    hits = list(map(_sample, found.samples))
    return {"total": found.open, "token": found.token, "before": found.before, "after": found.after, "hits": hits}


def places_of(keys: Iterable[str]) -> set[tuple[str, str]]:
    """The pages and annotations that keys in `pattern_view` name."""
    return {(page, annotation) for annotation, _, page in (key.partition(" ") for key in keys)}


def search_view(found: Found, reviewer: str) -> dict[str, Any]:
    hits = [hit._asdict() | {"others": [name for name in hit.decided_by if name != reviewer]} for hit in found.hits]
    return found._asdict() | {"hits": hits}


def _word(state: PageState, word: Word, reviewer: str) -> dict[str, Any]:
    text = state.page.text
    view = {"start": word.start, "end": word.end, "text": text[word.start : word.end]}
    if word.annotations:
        view["reading"] = word.accepted(text)
        view["proposed"] = word.reading(text, (each for each in word.annotations if each.state != "rejected"))
        view["marks"] = [_mark(state, word, annotation, reviewer) for annotation in word.annotations]
    return view


def _mark(state: PageState, word: Word, annotation: Annotation, reviewer: str) -> dict[str, Any]:
    text, (change, edit, decision) = state.page.text, annotation
    if word.end - word.start > _LONGEST_WORD:  # a run with no tsheg, which each of its edits would repeat
        word = Word(*in_syllables(text, change)[:2], [annotation])
    number = word.annotations.index(annotation)
    head = Word(word.start, change.start, word.annotations[:number]).accepted(text)
    tail = Word(change.end, word.end, word.annotations[number + 1 :]).accepted(text)
    mark: dict[str, Any] = {
        "key": annotation.key,
        "place": f"{change.start}:{change.end}:{change.turn}",
        "state": annotation.state,
        "without": head + text[change.start : change.end] + tail,
        "result": None if change.replacement is None else head + change.replacement + tail,
    }
    if edit:
        mark |= {"kind": edit.kind, "tier": edit.tier, "confidence": edit.confidence}
        pattern = pattern_for(state, annotation)
        mark["pattern"] = {"original": pattern.original, "replacement": pattern.replacement}
        if decide.is_weak(annotation):
            mark["weak"] = True
        if edit.alternatives:
            mark["alternatives"] = [
                {"result": head + each.replacement + tail, "confidence": each.confidence} for each in edit.alternatives
            ]
        if edit.evidence:
            mark["evidence"] = edit.evidence
    if decision:
        mark |= {"reviewer": decision.reviewer, "at": decision.at, "proposer": decision.release, "note": decision.note}
        mark["is_own"] = decision.reviewer == reviewer
    return mark


def _sample(sample: Occurrence) -> dict[str, Any]:
    page, place = sample.state.page, sample.words
    left, right = context_of(page.text, place.start, place.end)
    return {
        "key": f"{sample.annotation.key} {page.id}",
        "page": page.id,
        "volume": sample.state.volume,
        "start": sample.annotation.change.start,
        "left": left,
        "text": place.original,
        "right": right,
    }
