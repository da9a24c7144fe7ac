"""The worker's loop: take a batch, correct it, commit the results with its offsets.

The corrector runs in a thread of its own. While it works on one batch, the caller's thread commits the batch before,
decodes the batch after, and polls. Only the caller's thread uses the consumer and the producer. A pool of processes
gets two batches at once, from two threads, so that no process is idle while the others finish a batch.
"""

import gc
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from threading import Event
from time import monotonic
from typing import NamedTuple

from zhudag.corrector import Corrector, PageCorrector
from zhudag.corrector.isolation import Corrected
from zhudag.errors import ZhudagError
from zhudag.sequences import chunks
from zhudag.settings import DEAD_LETTER_WINDOW
from zhudag.stream.client.consumer import BATCH_BYTES, POLL_SECONDS, BatchConsumer
from zhudag.stream.client.fetcher import ConsumerRecord
from zhudag.stream.cluster import Cluster
from zhudag.stream.monitoring.health import Health
from zhudag.stream.monitoring.log import log
from zhudag.stream.processor import BatchProcessor, ProcessedBatch, RecordResult, Scope
from zhudag.stream.transactions import Transactions
from zhudag_events import DeadLetter, ProfileName

BATCH_SECONDS = 2  # what a signal, or a page on the other topic, should have to wait
FIRST_BYTES = 2**14  # little, as a rewriter may be very slow
FIRST_BYTES_A_PROCESS = 2**16  # of a pool, which has no rewriter


class BatchSizer:
    """Sizes batches by how fast the last one went, and keeps them below a size at which memory ran out.

    However long its pages take, a batch has room for one page for each process.
    """

    def __init__(self, most_bytes: int, processes: int = 1) -> None:
        self.bytes = min(FIRST_BYTES if processes == 1 else FIRST_BYTES_A_PROCESS * processes, most_bytes)
        self._most, self._processes = most_bytes, processes
        self._fits = float(most_bytes)

    def observe(self, batch: ProcessedBatch) -> None:
        size = sum(result.record.size for result in batch.results)
        if batch.ran_out_of_memory:
            log.warning("Out of memory; shrinking the batch", records=len(batch.results))
            self.ran_out_of_memory(size)
        elif any(result.record.value for result in batch.results):  # steps over markers say nothing of the speed
            self.took(size, batch.seconds, len(batch.results))

    def took(self, size: int, seconds: float, records: int) -> None:
        self._fits = min(self._fits * 1.01, self._most)  # the memory may have been another program's
        in_time = min(size * BATCH_SECONDS / max(seconds, 1e-6), 4 * self.bytes)
        self.bytes = max(int(min(max(in_time, size / records * self._processes), self._fits)), 1)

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


class _Job(NamedTuple):
    records: list[ConsumerRecord]  # the consumer removes those whose partitions leave
    processed: Future[ProcessedBatch]
    taken: float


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
    """Correct the pages of both input topics, yielding after each transaction. It goes on only while it is iterated.

    Setting `stop` ends the loop after the batches that are being corrected. With no `group`, it starts from the
    beginning and saves no offsets.
    """
    scope, health = scope or Scope(cluster.topics.edits), health or Health(cluster.settings.stall_seconds)
    processes = _start_processes(corrector)
    stop, sizer, release = stop or Event(), BatchSizer(BATCH_BYTES, processes), release_label(corrector.releases)
    threads = min(processes, 2)
    recent: deque[bool] = deque(maxlen=DEAD_LETTER_WINDOW)
    jobs: deque[_Job] = deque()
    with cluster.translate_errors("go on correcting"), ExitStack() as stack:
        transactions = Transactions(cluster, [scope.edits_topic, cluster.topics.dead], group, stop, health)
        processor = BatchProcessor(cluster, corrector, scope, transactions.size_error)
        correcting = ThreadPoolExecutor(threads, "corrector")
        stack.callback(correcting.shutdown, cancel_futures=True)
        consumer = BatchConsumer(cluster, cluster.topics.pages, group, scope.spans, health, stop)
        stack.callback(consumer.close)
        while jobs or not stop.is_set():
            if stop.is_set():
                while jobs and jobs[-1].processed.cancel():  # one that has not begun is left to the next worker
                    jobs.pop()
            elif len(jobs) <= threads and (records := consumer.take(sizer.bytes)):  # one more, to stand ready
                jobs.append(_Job(records, correcting.submit(processor.process, processor.decode(records)), monotonic()))
                continue
            if not jobs:
                health.beat()
                if until_idle and consumer.is_idle():
                    return
            elif _is_done(jobs[0], consumer, health):
                job = jobs.popleft()
                sizer.observe(processed := job.processed.result())
                membership, ours = consumer.membership(), {record.topic_partition for record in job.records}
                results = [result for result in processed.results if result.record.topic_partition in ours]
                for part in chunks(results, cluster.transaction_bytes, _output_size):
                    updated = _count_dead_letters(recent, part, cluster.settings.max_dead_letters)
                    if not transactions.commit(part, membership, release):
                        consumer.rewind()
                        while jobs:  # their offsets lie beyond those that failed
                            jobs.pop().processed.cancel()
                        break
                    recent = updated
                    yield _report(part, monotonic() - job.taken)
                consumer.release()


@contextmanager
def frozen_heap() -> Iterator[None]:
    """For a long run. Otherwise the batches in hand keep setting off garbage collections that walk all of torch."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def release_label(releases: Mapping[ProfileName, str]) -> str:
    """The release's version; or, where each profile has its own, OCR's and then the other."""
    return "+".join(dict.fromkeys(releases.values()))


def _start_processes(corrector: PageCorrector) -> int:
    """How many share the work. Any other corrector, such as one with a rewriter, takes one call at a time."""
    if not isinstance(corrector, Corrector):
        return 1
    corrector.start_processes()
    return corrector.processes


def _is_done(job: _Job, consumer: BatchConsumer, health: Health) -> bool:
    """Wait a moment for the job, and poll. Once it has stalled the polling ends, so that the group takes its pages."""
    if not wait([job.processed], POLL_SECONDS).done:
        if not (why := health.why_dead()):
            consumer.poll()
            return False
        log.error("Stalled; this worker will lose its partitions", why=why)
        wait([job.processed])
    health.beat()
    return True


def _output_size(result: RecordResult) -> int:
    return result.output.size if result.output else 0


def _count_dead_letters(recent: deque[bool], results: Sequence[RecordResult], limit: int) -> deque[bool]:
    """Which of the latest records are dead letters. A flood means a bad deployment, which must not drain the topics."""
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
