"""The worker's loop: take a batch, correct it, commit the results with its offsets."""

import time
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import closing
from threading import Event
from typing import NamedTuple

from zhudag.errors import ZhudagError
from zhudag.settings import DEAD_LETTER_WINDOW
from zhudag.stream.cluster import Cluster
from zhudag.stream.health import Health
from zhudag.stream.intake import BATCH_BYTES, Intake
from zhudag.stream.isolating import Corrected, release_label
from zhudag.stream.log import log
from zhudag.stream.outcomes import Decider, Outcome, Scope
from zhudag.stream.pacing import Pace
from zhudag.stream.routing import Corrects
from zhudag.stream.sender import runs_within
from zhudag.stream.transactions import Transactions
from zhudag_events import DeadLetter

# Output beyond this goes into a further transaction: each stays far from expiring, and fits the embedded broker.
TRANSACTION_BYTES = 2 * 2**20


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
    corrector: Corrects,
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
    pace = Pace(BATCH_BYTES)
    with cluster.explaining("go on correcting"):
        transactions = Transactions(cluster, [scope.edits_topic, cluster.topics.dead], group, stop, health)
        decider = Decider(cluster, corrector, scope, transactions.refusal)
        release = release_label(decider.engine.releases)
        with closing(Intake(cluster, cluster.topics.pages, group, scope.spans, health)) as intake:
            intake.batch_bytes = pace.bytes
            for _ in intake.batches(until_idle=until_idle, stop=stop):
                start = time.monotonic()
                for part in runs_within(TRANSACTION_BYTES, _work(intake, decider, pace), _output_size):
                    updated = _count_dead_letters(recent, part, cluster.settings.max_dead_letters)
                    if not transactions.commit(part, intake, release):
                        intake.rewind()
                        break
                    recent = updated
                    yield _report(part, time.monotonic() - start)


def _work(intake: Intake, decider: Decider, pace: Pace) -> list[Outcome]:
    """The outcomes of those of the batch's records whose partitions are still ours at the end."""
    batch, start = intake.batch, time.monotonic()
    with intake.keeping_alive():
        outcomes = decider.decide(batch)
    size = sum(record.size for record in batch)
    if decider.engine.ran_out_of_memory:
        pace.ran_out_of_memory(size)
    elif any(record.value for record in batch):  # steps over markers say nothing of the speed
        pace.took(size, time.monotonic() - start)
    intake.batch_bytes = pace.bytes
    ours = {record.place for record in intake.batch}
    return [outcome for outcome in outcomes if outcome.record.place in ours]


def _output_size(outcome: Outcome) -> int:
    return outcome.output.size if outcome.output else 0


def _count_dead_letters(recent: deque[bool], outcomes: Sequence[Outcome], limit: int) -> deque[bool]:
    """Which of the latest records died. A flood means a bad deployment, which must not drain the topics."""
    updated = recent.copy()
    updated.extend(outcome.letter is not None for outcome in outcomes if outcome.record.value is not None)
    letters = [outcome.letter for outcome in outcomes if outcome.letter]
    if letters and sum(updated) > limit:
        last = letters[-1]
        raise ZhudagError(
            f"Stopping: {sum(updated):,} of the last {len(updated):,} records are dead letters, and the limit is"
            f" {limit:,}. The latest is at offset {last.offset} of {last.topic}[{last.partition}]: {last.detail}\n"
            f"Nothing is lost. Mend the cause, or let them all pass with --max-dead-letters {DEAD_LETTER_WINDOW}."
        )
    return updated


def _report(outcomes: Sequence[Outcome], seconds: float) -> Commit:
    for outcome in outcomes:
        if outcome.letter:
            facts = outcome.letter.model_dump(include={"topic", "partition", "offset", "cause", "detail"})
            log.warning("Dead letter" if outcome.output else "Passed over", **facts)
    corrected = [outcome.corrected for outcome in outcomes if outcome.corrected]
    return Commit(corrected, [outcome.letter for outcome in outcomes if outcome.letter], seconds)
