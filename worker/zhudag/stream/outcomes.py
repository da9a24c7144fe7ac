"""Decide what each record of a batch becomes: an edit event, a dead letter, or nothing."""

import hashlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

from zhudag.errors import ZhudagError
from zhudag.stream.cluster import Topics
from zhudag.stream.intake import Record
from zhudag.stream.routing import Corrects
from zhudag.stream.sender import Outgoing
from zhudag_events import (
    MAX_DEAD_LETTER_BYTES,
    Cause,
    DeadLetter,
    DecodeError,
    Page,
    TooLargeError,
    decode,
    encode,
)

MAX_KEY_BYTES = 1024
MAX_DETAIL_CHARACTERS = 2000

# An engine that cannot correct this is broken itself, and no page is to blame.
_PLAIN_PAGES = [Page(id=source, source=source, text="སངས་རྒྱས་ཆོས་དང་ཚོགས་ཀྱི་མཆོག་རྣམས་ལ།") for source in ("ocr", "typed")]


class EngineFaultError(ZhudagError):
    """The engine or its device has failed. The process must end, and dead-letter nothing."""


class Outcome(NamedTuple):
    """`output` is the encoded `letter` if there is one, else the edit event. A tombstone has neither."""

    record: Record
    output: Outgoing | None = None
    letter: DeadLetter | None = None


def decide(
    records: Sequence[Record], corrector: Corrects, topics: Topics, refusal: Callable[[Outgoing], str | None]
) -> list[Outcome]:
    """One outcome for each record, in order. Runs the model, so call it before opening a transaction."""

    def dead(record: Record, cause: Cause, detail: str) -> Outcome:
        letter = _dead_letter(record, cause, detail)
        return Outcome(record, Outgoing(topics.dead, letter.key, encode(letter)), letter)

    outcomes = [Outcome(record) for record in records]
    pages: dict[int, Page] = {}
    for index, record in enumerate(records):
        if record.value is not None:
            try:
                pages[index] = decode(record.value, Page)
            except DecodeError as error:
                cause: Cause = "too_large" if isinstance(error, TooLargeError) else "malformed"
                outcomes[index] = dead(record, cause, str(error))

    for (index, page), result in zip(pages.items(), _isolating(corrector, list(pages.values())), strict=True):
        record = records[index]
        if isinstance(result, str):
            outcomes[index] = dead(record, "engine_error", result)
        elif why := refusal(output := Outgoing(topics.edits, page.id.encode(), result)):
            outcomes[index] = dead(record, "event_too_large", f"The edit event is too large: {why}.")
        else:
            outcomes[index] = Outcome(record, output)
    return outcomes


def _isolating(corrector: Corrects, pages: list[Page]) -> Sequence[bytes | str]:
    """Each page's encoded event, or why it broke the engine. A batch that fails is halved until the culprit is alone.

    That also shrinks a batch that is too large for memory.
    """
    if not pages:
        return []
    try:
        return _correct(corrector, pages)
    except Exception as error:
        # Keep only words: the traceback would keep the failed batch's tensors alive.
        failure, out_of_memory = f"{type(error).__name__}: {error}", _is_out_of_memory(error)
        if not out_of_memory and _is_device_fault(error):
            raise _fault(failure) from error
    if len(pages) > 1:
        half = len(pages) // 2
        return [*_isolating(corrector, pages[:half]), *_isolating(corrector, pages[half:])]
    if out_of_memory:
        raise _fault(failure)
    try:
        _correct(corrector, _PLAIN_PAGES)
    except Exception as error:
        raise _fault(failure) from error
    return [failure]


def _correct(corrector: Corrects, pages: list[Page]) -> list[bytes]:
    events = list(corrector.correct_pages(pages))
    if [event.id for event in events] != [page.id for page in pages]:
        raise ValueError("the corrector did not return one event for each page, in order")
    return [encode(event) for event in events]


# torch's errors are told by their words, so that the stream need not import it.
def _is_out_of_memory(error: Exception) -> bool:
    words = ("out of memory", "can't allocate memory")
    return isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and any(w in str(error) for w in words))


def _is_device_fault(error: Exception) -> bool:
    return isinstance(error, RuntimeError) and any(word in str(error).upper() for word in ("CUDA", "CUBLAS", "CUDNN"))


def _fault(failure: str) -> EngineFaultError:
    return EngineFaultError(
        f"The engine or its device failed ({failure}). No page was lost or dead-lettered for it."
        " Check the device, its memory and the release, then start again."
    )


def _dead_letter(record: Record, cause: Cause, detail: str) -> DeadLetter:
    value = record.value or b""
    return DeadLetter(
        topic=record.topic,
        partition=record.partition,
        offset=record.offset,
        key=record.key and record.key[:MAX_KEY_BYTES],
        sha256=hashlib.sha256(value).hexdigest(),
        size=len(value),
        cause=cause,
        detail=detail[:MAX_DETAIL_CHARACTERS].encode(errors="backslashreplace").decode(),
        record=value[:MAX_DEAD_LETTER_BYTES],
    )
