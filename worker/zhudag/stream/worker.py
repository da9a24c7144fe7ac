"""The worker's loop: take a batch, correct it, commit the results with its offsets."""

from collections import deque
from collections.abc import Generator, Sequence
from contextlib import closing
from threading import Event
from typing import NamedTuple

from zhudag.errors import ZhudagError
from zhudag.settings import DEAD_LETTER_WINDOW
from zhudag.stream.cluster import Cluster
from zhudag.stream.intake import Intake
from zhudag.stream.log import log
from zhudag.stream.outcomes import Outcome, decide
from zhudag.stream.routing import Corrects
from zhudag.stream.sender import runs_within
from zhudag.stream.transactions import Transactions
from zhudag_events import DeadLetter

# Output beyond this goes into a further transaction: each stays far from expiring, and fits the embedded broker.
TRANSACTION_BYTES = 2 * 2**20


class Commit(NamedTuple):
    """What one transaction published."""

    events: int
    dead_letters: list[DeadLetter]


def run_worker(
    cluster: Cluster, corrector: Corrects, group: str | None, *, until_idle: bool = False, stop: Event | None = None
) -> Generator[Commit, None, None]:
    """Correct the pages of both input topics, yielding after each transaction. It works only while it is iterated.

    Pass a corrector that is already loaded and warm: a member that is slow to poll is put out of its group. Setting
    `stop` ends the loop after the batch in hand. With no `group`, it starts from the beginning and saves no offsets.
    """
    topics = cluster.topics
    recent: deque[bool] = deque(maxlen=DEAD_LETTER_WINDOW)
    with cluster.explaining("go on correcting"):
        transactions = Transactions(cluster, group)
        with closing(Intake(cluster, [topics.ocr, topics.documents], group)) as intake:
            for batch in intake.batches(until_idle=until_idle, stop=stop):
                outcomes = decide(batch, corrector, topics, transactions.refusal)
                for part in runs_within(TRANSACTION_BYTES, outcomes, _output_size):
                    updated = _count_dead_letters(recent, part, cluster.settings.max_dead_letters)
                    if not transactions.commit(part, intake):
                        intake.rewind(batch)
                        break
                    recent = updated
                    yield _report(part)


def _output_size(outcome: Outcome) -> int:
    return outcome.output.size if outcome.output else 0


def _count_dead_letters(recent: deque[bool], outcomes: Sequence[Outcome], limit: int) -> deque[bool]:
    """Which of the latest records died. A flood means a bad deployment, which must not drain the topics."""
    updated = recent.copy()
    updated.extend(outcome.letter is not None for outcome in outcomes if outcome.output)
    letters = [outcome.letter for outcome in outcomes if outcome.letter]
    if letters and sum(updated) > limit:
        last = letters[-1]
        raise ZhudagError(
            f"Stopping: {sum(updated):,} of the last {len(updated):,} records are dead letters, and the limit is"
            f" {limit:,}. The latest is at offset {last.offset} of {last.topic}[{last.partition}]: {last.detail}\n"
            f"Nothing is lost. Mend the cause, or let them all pass with --max-dead-letters {DEAD_LETTER_WINDOW}."
        )
    return updated


def _report(outcomes: Sequence[Outcome]) -> Commit:
    letters = [outcome.letter for outcome in outcomes if outcome.letter]
    for letter in letters:
        log.warning("Dead letter", **letter.model_dump(include={"topic", "partition", "offset", "cause", "detail"}))
    return Commit(sum(outcome.output is not None for outcome in outcomes) - len(letters), letters)
