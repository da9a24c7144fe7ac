"""The worker's loop: take a batch, correct it, commit the results with its offsets."""

import time
from collections import deque
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from threading import Event
from typing import NamedTuple

from zhudag.corrector import PageCorrector
from zhudag.corrector.isolation import Corrected
from zhudag.errors import ZhudagError
from zhudag.sequences import chunks
from zhudag.settings import DEAD_LETTER_WINDOW
from zhudag.stream.client.consumer import BATCH_BYTES, BatchConsumer
from zhudag.stream.cluster import Cluster
from zhudag.stream.monitoring.health import Health
from zhudag.stream.monitoring.log import log
from zhudag.stream.processor import BatchProcessor, RecordResult, Scope
from zhudag.stream.transactions import Transactions
from zhudag_events import DeadLetter, ProfileName

BATCH_SECONDS = 2  # what a signal, or a page on the other topic, should have to wait
FIRST_BYTES = 2**14


class BatchSizer:
    """Sizes batches by how fast the last one went, and keeps them below a size at which memory ran out."""

    def __init__(self, most_bytes: int) -> None:
        self.bytes = min(FIRST_BYTES, most_bytes)
        self._most = most_bytes
        self._fits = float(most_bytes)

    def took(self, size: int, seconds: float) -> None:
        self._fits = min(self._fits * 1.01, self._most)  # the memory may have been another program's
        in_time = size * BATCH_SECONDS / max(seconds, 1e-6)
        self.bytes = max(int(min(in_time, 4 * self.bytes, self._fits)), 1)

    def ran_out_of_memory(self, size: int) -> None:
        self._fits = max(min(self._fits, size / 2), 1)
        self.bytes = min(self.bytes, int(self._fits))


class Commit(NamedTuple):
    """What one transaction published, and the seconds since its batch was taken."""

    corrected: list[Corrected]
    dead_letters: list[DeadLetter]
    seconds: float

    @property
    def events(self) -> int:
        return len(self.corrected)


def run_worker(
    cluster: Cluster,
    corrector: PageCorrector,
    group: str | None,
    *,
    until_idle: bool = False,
    stop: Event | None = None,
    scope: Scope | None = None,
    health: Health | None = None,
) -> Generator[Commit, None, None]:
    """Correct the pages of both input topics, yielding after each transaction. It works only while it is iterated.

    Setting `stop` ends the loop after the batch in hand. With no `group`, it starts from the beginning and saves no
    offsets.
    """
    scope, health = scope or Scope(cluster.topics.edits), health or Health(cluster.settings.stall_seconds)
    recent: deque[bool] = deque(maxlen=DEAD_LETTER_WINDOW)
    sizer = BatchSizer(BATCH_BYTES)
    with cluster.translate_errors("go on correcting"):
        transactions = Transactions(cluster, [scope.edits_topic, cluster.topics.dead], group, stop, health)
        processor = BatchProcessor(cluster, corrector, scope, transactions.size_error)
        release = release_label(corrector.releases)
        with closing(BatchConsumer(cluster, cluster.topics.pages, group, scope.spans, health)) as consumer:
            consumer.batch_bytes = sizer.bytes
            for _ in consumer.batches(until_idle=until_idle, stop=stop):
                start = time.monotonic()
                for part in chunks(_work(consumer, processor, sizer), cluster.transaction_bytes, _output_size):
                    updated = _count_dead_letters(recent, part, cluster.settings.max_dead_letters)
                    if not transactions.commit(part, consumer, release):
                        consumer.rewind()
                        break
                    recent = updated
                    yield _report(part, time.monotonic() - start)


def release_label(releases: Mapping[ProfileName, str]) -> str:
    """The release's version; or, where each profile has its own, OCR's and then the other."""
    return "+".join(dict.fromkeys(releases.values()))


def _work(consumer: BatchConsumer, processor: BatchProcessor, sizer: BatchSizer) -> list[RecordResult]:
    """The results of those of the batch's records whose partitions are still ours at the end."""
    batch, start = consumer.batch, time.monotonic()
    with consumer.background_poll():
        results = processor.process(batch)
    size = sum(record.size for record in batch)
    if processor.isolator.ran_out_of_memory:
        log.warning("Out of memory; shrinking the batch", records=len(batch))
        sizer.ran_out_of_memory(size)
    elif any(record.value for record in batch):  # steps over markers say nothing of the speed
        sizer.took(size, time.monotonic() - start)
    consumer.batch_bytes = sizer.bytes
    ours = {record.topic_partition for record in consumer.batch}
    return [result for result in results if result.record.topic_partition in ours]


def _output_size(result: RecordResult) -> int:
    return result.output.size if result.output else 0


def _count_dead_letters(recent: deque[bool], results: Sequence[RecordResult], limit: int) -> deque[bool]:
    """Which of the latest records died. A flood means a bad deployment, which must not drain the topics."""
    updated = recent.copy()
    updated.extend(result.letter is not None for result in results if result.record.value is not None)
    letters = [result.letter for result in results if result.letter]
    if letters and sum(updated) > limit:
        last = letters[-1]
        raise ZhudagError(
            f"Stopping: {sum(updated):,} of the last {len(updated):,} records are dead letters, and the limit is"
            f" {limit:,}. The latest is at offset {last.offset} of {last.topic}[{last.partition}]: {last.detail}\n"
            f"Nothing is lost. Mend the cause, or let them all pass with --max-dead-letters {DEAD_LETTER_WINDOW}."
        )
    return updated


def _report(results: Sequence[RecordResult], seconds: float) -> Commit:
    for result in results:
        if result.letter:
            facts = result.letter.model_dump(include={"topic", "partition", "offset", "cause", "detail"})
            log.warning("Dead letter" if result.output else "Passed over", **facts)
    corrected = [result.corrected for result in results if result.corrected]
    return Commit(corrected, [result.letter for result in results if result.letter], seconds)
