"""What the page is shown. Text goes out cut into words, so the browser never counts offsets or splits a stack."""

from typing import Any

from sqlalchemy import Connection

from zhudag.review.images import ImageLinks
from zhudag.store.listing import neighbours
from zhudag.store.marks import Mark
from zhudag.store.patterns import Pattern, survey
from zhudag.store.proofs import Proof, load_proof
from zhudag.store.spans import Wording, wording
from zhudag.store.words import Word, words
from zhudag_events import text_sha256

_CONTEXT = 7  # words on each side of a sample
_CONTEXT_CHARACTERS = 120


def page_view(connection: Connection, page_id: str, images: ImageLinks) -> dict[str, Any]:
    proof = load_proof(connection, page_id)
    page, event, review = proof.page, proof.event, proof.review
    previous, following = neighbours(connection, proof)
    return {
        "id": page.id,
        "volume": proof.volume,
        "label": page.label,
        "text_sha256": text_sha256(page.text),
        "release": event and event.model,
        "error_rate": event and event.error_rate,
        "reason": event and event.reason,
        "reviewed": review and {"reviewer": review.reviewer, "at": review.at},
        "outdated": proof.outdated,
        "image": images.of(proof),
        "previous": previous,
        "next": following,
        "words": [_word(page.text, word) for word in words(page.text, proof.marks)],
    }


def pattern_view(connection: Connection, pattern: Pattern) -> dict[str, Any]:
    found = survey(connection, pattern)
    return found._asdict() | {"samples": [_sample(proof, place) for proof, place in found.samples]}


def _word(text: str, word: Word) -> dict[str, Any]:
    view = {"start": word.start, "end": word.end, "text": text[word.start : word.end]}
    if word.marks:
        view["reading"] = word.reading(text, (mark for mark in word.marks if mark.state == "accepted"))
        view["proposed"] = word.reading(text, (mark for mark in word.marks if mark.state != "rejected"))
        view["marks"] = [_mark(text, word, mark) for mark in word.marks]
    return view


def _mark(text: str, word: Word, mark: Mark) -> dict[str, Any]:
    edit, decision, whole = mark.edit, mark.decision, wording(text, mark.change)
    if word.end - word.start > _CONTEXT_CHARACTERS:  # a run with no tsheg, which each of its edits would repeat
        word = Word(whole.start, whole.end, [mark])
    standing = [each for each in word.marks if each is mark or each.state == "accepted"]
    return {
        "key": mark.key,
        "place": ":".join(map(str, mark.change[:3])),
        "state": mark.state,
        "without": word.reading(text, (each for each in standing if each is not mark)),
        "result": None if mark.change.replacement is None else word.reading(text, standing),
        "pattern": {"original": whole.original, "replacement": whole.replacement},
        **(edit.model_dump(include={"kind", "tier", "confidence"}) if edit else {}),
        **({"reviewer": decision.reviewer, "at": decision.at, "proposer": decision.release} if decision else {}),
    }


def _sample(proof: Proof, place: Wording) -> dict[str, Any]:
    text = proof.page.text
    left, right = text[max(place.start - _CONTEXT_CHARACTERS, 0) : place.start], text[place.end :][:_CONTEXT_CHARACTERS]
    return {
        "page": proof.page.id,
        "label": proof.page.label,
        "start": place.start,
        "left": left[words(left, [])[-_CONTEXT:][0].start :],
        "right": right[: words(right, [])[: _CONTEXT + 1][-1].end],
    }
