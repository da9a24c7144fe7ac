"""Decide what each record of a batch becomes: an edit event, a dead letter, or nothing."""

import hashlib
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from threading import Event
from typing import NamedTuple, get_args

from zhudag.corrector import PageCorrector
from zhudag.corrector.isolation import Corrected, FaultIsolator
from zhudag.stream.client.fetcher import ConsumerRecord
from zhudag.stream.client.offsets import OffsetRanges
from zhudag.stream.client.producer import ProducerRecord
from zhudag.stream.cluster import Cluster
from zhudag_events import MAX_DEAD_LETTER_BYTES, Cause, DeadLetter, DecodeError, EditEvent, Page, TooLargeError

MAX_KEY_BYTES = 1024
MAX_DETAIL_CHARACTERS = 2000


@dataclass(frozen=True)
class Scope:
    """Which pages a run corrects, and where the results go. The defaults are the live workers'."""

    edits_topic: str
    spans: OffsetRanges | None = None
    volumes: Collection[str] = ()  # none means all
    causes: Collection[Cause] = get_args(Cause)  # of the dead letters that are published; the others are only logged


class RecordResult(NamedTuple):
    """What a record became, and the `output` that says so. A tombstone, or a page out of scope, became nothing."""

    record: ConsumerRecord
    output: ProducerRecord | None = None
    corrected: Corrected | None = None
    letter: DeadLetter | None = None


Decoded = list[tuple[ConsumerRecord, Page | RecordResult]]  # with each record's page, or its result if it has none


class ProcessedBatch(NamedTuple):
    results: list[RecordResult]  # one for each record, in order
    seconds: float
    ran_out_of_memory: bool


class BatchProcessor:
    """`size_error` says why a record does not fit its topic."""

    def __init__(
        self,
        cluster: Cluster,
        corrector: PageCorrector,
        scope: Scope,
        size_error: Callable[[ProducerRecord], str | None],
    ) -> None:
        self._cluster, self._scope, self._size_error = cluster, scope, size_error
        self._encode_letter = cluster.encoder(cluster.topics.dead, DeadLetter)
        self._isolator = FaultIsolator(corrector, cluster.encoder(scope.edits_topic, EditEvent))

    def decode(self, records: Sequence[ConsumerRecord]) -> Decoded:
        return [(record, self._read(record)) for record in records]

    def process(self, decoded: Decoded) -> ProcessedBatch:
        """Runs the model, and uses no Kafka client. It keeps no state, so any thread may call it."""
        start, out_of_memory = time.monotonic(), Event()
        pages = [page for _, page in decoded if isinstance(page, Page)]
        corrected = iter(self._isolator.correct(pages, out_of_memory.set))
        results = [self._judge(record, next(corrected)) if isinstance(read, Page) else read for record, read in decoded]
        return ProcessedBatch(results, time.monotonic() - start, out_of_memory.is_set())

    def _read(self, record: ConsumerRecord) -> Page | RecordResult:
        if record.value is None:
            return RecordResult(record)
        try:
            page = self._cluster.decode(record.value, Page)
        except DecodeError as error:
            return self._dead(record, "too_large" if isinstance(error, TooLargeError) else "malformed", str(error))
        return page if not self._scope.volumes or page.volume in self._scope.volumes else RecordResult(record)

    def _judge(self, record: ConsumerRecord, result: Corrected | str) -> RecordResult:
        if isinstance(result, str):
            return self._dead(record, "engine_error", result)
        output = ProducerRecord(self._scope.edits_topic, result.page.id.encode(), result.encoded)
        if why := self._size_error(output):
            return self._dead(record, "event_too_large", f"The edit event is too large: {why}.")
        return RecordResult(record, output, result)

    def _dead(self, record: ConsumerRecord, cause: Cause, detail: str) -> RecordResult:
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
        output = ProducerRecord(self._cluster.topics.dead, letter.key, self._encode_letter(letter))
        return RecordResult(record, output if cause in self._scope.causes else None, letter=letter)
