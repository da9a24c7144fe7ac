"""Decide what each record of a batch becomes: an edit event, a dead letter, or nothing."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

from zhudag.stream.cluster import Cluster
from zhudag.stream.isolating import Corrected, Engine
from zhudag.stream.offsets import Spans
from zhudag.stream.prefetch import Record
from zhudag.stream.routing import Corrects
from zhudag.stream.sender import Outgoing
from zhudag_events import MAX_DEAD_LETTER_BYTES, Cause, DeadLetter, DecodeError, EditEvent, Page, TooLargeError

MAX_KEY_BYTES = 1024
MAX_DETAIL_CHARACTERS = 2000


@dataclass(frozen=True)
class Scope:
    """Which pages a run corrects, and where the results go. The defaults are the live workers'."""

    edits_topic: str
    spans: Spans | None = None
    volumes: Collection[str] = ()  # none means all
    causes: Collection[Cause] = get_args(Cause)  # of the dead letters that are published; the others are only logged


class Outcome(NamedTuple):
    """What a record became, and the `output` that says so. A tombstone, or a page out of scope, became nothing."""

    record: Record
    output: Outgoing | None = None
    corrected: Corrected | None = None
    letter: DeadLetter | None = None


class Decider:
    """`refusal` says why a record does not fit its topic."""

    def __init__(
        self, cluster: Cluster, corrector: Corrects, scope: Scope, refusal: Callable[[Outgoing], str | None]
    ) -> None:
        self._cluster, self._scope, self._refusal = cluster, scope, refusal
        self._encode_letter = cluster.encoder(cluster.topics.dead, DeadLetter)
        self.engine = Engine(corrector, cluster.encoder(scope.edits_topic, EditEvent))

    def decide(self, records: Sequence[Record]) -> list[Outcome]:
        """One outcome for each record, in order. Runs the model, so call it before opening a transaction."""
        read = [self._read(record) for record in records]
        results = iter(self.engine.correct([page for page in read if isinstance(page, Page)]))
        return [
            self._judge(record, next(results)) if isinstance(found, Page) else found
            for record, found in zip(records, read, strict=True)
        ]

    def _read(self, record: Record) -> Page | Outcome:
        if record.value is None:
            return Outcome(record)
        try:
            page = self._cluster.decode(record.value, Page)
        except DecodeError as error:
            return self._dead(record, "too_large" if isinstance(error, TooLargeError) else "malformed", str(error))
        return page if not self._scope.volumes or page.volume in self._scope.volumes else Outcome(record)

    def _judge(self, record: Record, result: Corrected | str) -> Outcome:
        if isinstance(result, str):
            return self._dead(record, "engine_error", result)
        output = Outgoing(self._scope.edits_topic, result.page.id.encode(), result.encoded)
        if why := self._refusal(output):
            return self._dead(record, "event_too_large", f"The edit event is too large: {why}.")
        return Outcome(record, output, result)

    def _dead(self, record: Record, cause: Cause, detail: str) -> Outcome:
        value = record.value or b""
        letter = DeadLetter(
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
        output = Outgoing(self._cluster.topics.dead, letter.key, self._encode_letter(letter))
        return Outcome(record, output if cause in self._scope.causes else None, letter=letter)
