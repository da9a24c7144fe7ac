"""What the page is shown. Text goes out cut into words, so the browser never counts offsets or splits a stack."""

from typing import Any

from sqlalchemy import Connection

from zhudag.review.images import ImageLinks
from zhudag.store.decisions.patterns import Pattern, pattern_stats
from zhudag.store.decisions.reconcile import Annotation
from zhudag.store.decisions.spans import SyllableChange, in_syllables
from zhudag.store.decisions.words import Word, words
from zhudag.store.page_state import PageState, load_state
from zhudag.store.queries import neighbours
from zhudag_events import text_sha256

_CONTEXT = 7  # words on each side of a sample
_CONTEXT_CHARACTERS = 120


def page_view(connection: Connection, page_id: str, images: ImageLinks) -> dict[str, Any]:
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
        "reviewed": review and {"reviewer": review.reviewer, "at": review.at},
        "outdated": state.outdated,
        "image": images.of(state),
        "previous": previous,
        "next": following,
        "words": [_word(page.text, word) for word in words(page.text, state.annotations)],
    }


def pattern_view(connection: Connection, pattern: Pattern) -> dict[str, Any]:
    found = pattern_stats(connection, pattern)
    return found._asdict() | {"samples": [_sample(state, place) for state, place, _ in found.samples]}


def _word(text: str, word: Word) -> dict[str, Any]:
    view = {"start": word.start, "end": word.end, "text": text[word.start : word.end]}
    if word.annotations:
        view["reading"] = word.reading(
            text, (annotation for annotation in word.annotations if annotation.state == "accepted")
        )
        view["proposed"] = word.reading(
            text, (annotation for annotation in word.annotations if annotation.state != "rejected")
        )
        view["marks"] = [_annotation(text, word, annotation) for annotation in word.annotations]
    return view


def _annotation(text: str, word: Word, annotation: Annotation) -> dict[str, Any]:
    edit, decision, whole = annotation.edit, annotation.decision, in_syllables(text, annotation.change)
    if word.end - word.start > _CONTEXT_CHARACTERS:  # a run with no tsheg, which each of its edits would repeat
        word = Word(whole.start, whole.end, [annotation])
    standing = [each for each in word.annotations if each is annotation or each.state == "accepted"]
    return {
        "key": annotation.key,
        "place": ":".join(map(str, annotation.change[:3])),
        "state": annotation.state,
        "without": word.reading(text, (each for each in standing if each is not annotation)),
        "result": None if annotation.change.replacement is None else word.reading(text, standing),
        "pattern": {"original": whole.original, "replacement": whole.replacement},
        **(edit.model_dump(include={"kind", "tier", "confidence"}) if edit else {}),
        **({"reviewer": decision.reviewer, "at": decision.at, "proposer": decision.release} if decision else {}),
    }


def _sample(state: PageState, place: SyllableChange) -> dict[str, Any]:
    text = state.page.text
    left, right = text[max(place.start - _CONTEXT_CHARACTERS, 0) : place.start], text[place.end :][:_CONTEXT_CHARACTERS]
    return {
        "page": state.page.id,
        "label": state.page.label,
        "start": place.start,
        "left": left[words(left, [])[-_CONTEXT:][0].start :],
        "right": right[: words(right, [])[: _CONTEXT + 1][-1].end],
    }
