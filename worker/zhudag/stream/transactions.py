"""Commit edit events, dead letters and input offsets together, or not at all."""

from collections.abc import Sequence
from uuid import uuid4

from confluent_kafka import KafkaError, KafkaException
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_delay, wait_exponential

from zhudag.stream.cluster import REQUEST_SECONDS, Cluster
from zhudag.stream.intake import REBALANCED, Intake, offsets_after
from zhudag.stream.log import log
from zhudag.stream.outcomes import Outcome
from zhudag.stream.sender import Sender

OUTAGE_SECONDS = 300  # how long one step is retried before the worker gives up
MAX_FAILURES = 3  # aborts in a row, not counting those that a rebalance caused


def _log_retry(state: RetryCallState) -> None:
    log.warning("Waiting for the broker", attempt=state.attempt_number)


_patiently = Retrying(
    retry=retry_if_exception(lambda error: isinstance(error, KafkaException) and error.args[0].retriable()),
    stop=stop_after_delay(OUTAGE_SECONDS),
    wait=wait_exponential(0.1, max=5),
    before_sleep=_log_retry,
    reraise=True,
)


class Transactions:
    """One for each process. Its id is its own, so zombies are fenced by their group membership instead.

    Without a group there are no offsets to tie the records to, so they are sent plainly.
    """

    def __init__(self, cluster: Cluster, group: str | None) -> None:
        topics = cluster.topics
        identity = {"transactional.id": f"{group}-{uuid4()}", "retry.backoff.ms": 20}
        self._sender = Sender(cluster, [topics.edits, topics.dead], identity if group else None)
        self._producer = self._sender.producer
        self._failures = 0
        self.refusal = self._sender.refusal
        if group:
            _patiently(self._producer.init_transactions, REQUEST_SECONDS)

    def commit(self, outcomes: Sequence[Outcome], intake: Intake) -> bool:
        """False means that the transaction was aborted, and the caller must rewind.

        Raises `KafkaException` if this producer cannot go on; the broker then finishes or aborts what is open.
        """
        if not intake.group:
            self._deliver(outcomes)
            return True
        offsets = offsets_after(outcome.record for outcome in outcomes)
        self._producer.begin_transaction()
        try:
            self._deliver(outcomes)
            _patiently(self._producer.send_offsets_to_transaction, offsets, intake.membership, REQUEST_SECONDS)
            _patiently(self._producer.commit_transaction, REQUEST_SECONDS)
        except KafkaException as failure:
            error: KafkaError = failure.args[0]
            if error.fatal() or error.retriable():
                raise
            _patiently(self._producer.abort_transaction, REQUEST_SECONDS)
            self._sender.discard()
            self._failures += error.code() not in REBALANCED
            if self._failures >= MAX_FAILURES:
                raise
            log.warning("Transaction aborted; its pages will be read again", error=error.str())
            return False
        self._failures = 0
        return True

    def _deliver(self, outcomes: Sequence[Outcome]) -> None:
        for outcome in outcomes:
            if outcome.output:
                self._sender.send(outcome.output)
        self._sender.flush()
