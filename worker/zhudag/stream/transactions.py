"""Commit edit events, dead letters and input offsets together, or not at all."""

from collections.abc import Callable, Sequence
from threading import Event
from uuid import uuid4

from confluent_kafka import KafkaError, KafkaException

from zhudag.stream.cluster import Cluster
from zhudag.stream.health import Health
from zhudag.stream.intake import Intake, offsets_after
from zhudag.stream.log import log
from zhudag.stream.outcomes import Outcome
from zhudag.stream.patience import REBALANCED, is_outage, patiently
from zhudag.stream.sender import Sender

STEP_SECONDS = 5  # of one attempt, after which the loop looks for a signal
MAX_FAILURES = 3  # aborts in a row, not counting those that a rebalance or an outage caused


class Transactions:
    """One for each process. Its id is its own, so zombies are fenced by their group membership instead.

    Without a group there are no offsets to tie the records to, so they are sent plainly.
    """

    def __init__(
        self, cluster: Cluster, topics: Sequence[str], group: str | None, stop: Event | None, health: Health
    ) -> None:
        self._sender = Sender(cluster, topics, {"transactional.id": f"{group}-{uuid4()}"} if group else None)
        self._stop, self._health = stop, health
        self._failures = 0
        self.refusal = self._sender.refusal
        if group:
            self._step(self._sender.producer.init_transactions)

    def commit(self, outcomes: Sequence[Outcome], intake: Intake, note: str) -> bool:
        """False means that the transaction failed, and the caller must rewind. `note` is kept beside the offsets.

        Waits out an outage. Raises `KafkaException` if the broker keeps refusing.
        """
        if not intake.group:
            self._deliver(outcomes)
            return True
        producer, offsets = self._sender.producer, offsets_after((outcome.record for outcome in outcomes), note)
        try:
            producer.begin_transaction()
            self._deliver(outcomes)
            self._step(lambda seconds: producer.send_offsets_to_transaction(offsets, intake.membership, seconds))
            self._step(producer.commit_transaction)
        except KafkaException as failure:
            error: KafkaError = failure.args[0]
            self._failures += not (error.code() in REBALANCED or is_outage(failure))
            if self._failures >= MAX_FAILURES:
                self._give_up()
                raise
            log.warning("Transaction aborted; its pages will be read again", error=error.str())
            self._abort()
            return False
        self._failures = 0
        return True

    def _deliver(self, outcomes: Sequence[Outcome]) -> None:
        for outcome in outcomes:
            if outcome.output:
                self._sender.send(outcome.output)
        self._sender.flush()

    def _abort(self) -> None:
        try:
            self._step(self._sender.producer.abort_transaction)
            self._sender.discard()
        except KafkaException:
            # The broker fences a producer whose transaction expired. A new one with its id settles what is open.
            self._sender.renew()
            self._step(self._sender.producer.init_transactions)

    def _give_up(self) -> None:
        """If the broker can be told, readers need not wait for the transaction to expire."""
        try:
            self._sender.producer.abort_transaction(STEP_SECONDS)
        except KafkaException as failure:
            log.warning("The transaction is left for the broker to end", error=failure.args[0].str())

    def _step(self, call: Callable[[float], object]) -> None:
        patiently(lambda: call(STEP_SECONDS), self._stop, self._health, _may_be_repeated)


def _may_be_repeated(error: BaseException) -> bool:
    return isinstance(error, KafkaException) and bool(error.args[0].retriable())
