"""Commit edit events, dead letters and input offsets together, or not at all."""

from collections.abc import Callable, Sequence
from threading import Event
from uuid import uuid4

from confluent_kafka import KafkaError, KafkaException

from zhudag.stream.client.consumer import offsets_after
from zhudag.stream.client.producer import CheckedProducer
from zhudag.stream.client.retry import REBALANCED, is_outage, with_retry
from zhudag.stream.cluster import Cluster
from zhudag.stream.monitoring.health import Health
from zhudag.stream.monitoring.log import log
from zhudag.stream.processor import RecordResult

STEP_SECONDS = 5  # of one attempt, after which the loop looks for a signal
MAX_FAILURES = 3  # aborts in a row, not counting those that a rebalance or an outage caused


class Transactions:
    """One for each process. Its id is its own, so zombies are fenced by their group membership instead.

    Without a group there are no offsets to tie the records to, so they are sent plainly.
    """

    def __init__(
        self, cluster: Cluster, topics: Sequence[str], group: str | None, stop: Event | None, health: Health
    ) -> None:
        self._producer = CheckedProducer(cluster, topics, {"transactional.id": f"{group}-{uuid4()}"} if group else None)
        self._stop, self._health = stop, health
        self._failures = 0
        self.size_error = self._producer.size_error
        if group:
            self._step(self._producer.client.init_transactions)

    def commit(self, results: Sequence[RecordResult], membership: object, metadata: str) -> bool:
        """False means that the transaction failed, and the caller must rewind. `metadata` is kept beside the offsets.

        Waits out an outage. Raises `KafkaException` if the broker keeps refusing.
        """
        if membership is None:
            self._deliver(results)
            return True
        producer, offsets = self._producer.client, offsets_after((result.record for result in results), metadata)
        try:
            producer.begin_transaction()
            self._deliver(results)
            self._step(lambda seconds: producer.send_offsets_to_transaction(offsets, membership, seconds))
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

    def _deliver(self, results: Sequence[RecordResult]) -> None:
        for result in results:
            if result.output:
                self._producer.send(result.output)
        self._producer.flush()

    def _abort(self) -> None:
        try:
            self._step(self._producer.client.abort_transaction)
            self._producer.discard()
        except KafkaException:
            # The broker fences a producer whose transaction expired. A new one with its id settles what is open.
            self._producer.renew()
            self._step(self._producer.client.init_transactions)

    def _give_up(self) -> None:
        """If the broker can be told, readers need not wait for the transaction to expire."""
        try:
            self._producer.client.abort_transaction(STEP_SECONDS)
        except KafkaException as failure:
            log.warning("The transaction is left for the broker to end", error=failure.args[0].str())

    def _step(self, call: Callable[[float], object]) -> None:
        with_retry(lambda: call(STEP_SECONDS), self._stop, self._health, _may_be_repeated)


def _may_be_repeated(error: BaseException) -> bool:
    return isinstance(error, KafkaException) and bool(error.args[0].retriable())
