"""Which of Kafka's errors pass by themselves, and waiting until they have."""

from collections.abc import Callable
from threading import Event
from typing import TypeVar

from confluent_kafka import KafkaError, KafkaException
from tenacity import RetryCallState, Retrying, retry_if_exception, wait_exponential

from zhudag.errors import ZhudagError
from zhudag.stream.monitoring.health import Health
from zhudag.stream.monitoring.log import log

T = TypeVar("T")

# Why offsets are refused when the group has changed since their records were taken.
REBALANCED = {
    KafkaError.ILLEGAL_GENERATION,
    KafkaError.UNKNOWN_MEMBER_ID,
    KafkaError.STALE_MEMBER_EPOCH,
    KafkaError.REBALANCE_IN_PROGRESS,
    KafkaError._ASSIGNMENT_LOST,
}
# What a broker that is down, starting or handing over its partitions causes.
_OUTAGE = {
    KafkaError._ALL_BROKERS_DOWN,
    KafkaError._DESTROY_BROKER,
    KafkaError._MSG_TIMED_OUT,
    KafkaError._RESOLVE,
    KafkaError._TIMED_OUT,
    KafkaError._TIMED_OUT_QUEUE,
    KafkaError._TRANSPORT,
    KafkaError._WAIT_COORD,
    KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
    KafkaError.COORDINATOR_NOT_AVAILABLE,
    KafkaError.FENCED_LEADER_EPOCH,
    KafkaError.LEADER_NOT_AVAILABLE,
    KafkaError.NOT_COORDINATOR,
    KafkaError.NOT_ENOUGH_REPLICAS,
    KafkaError.NOT_ENOUGH_REPLICAS_AFTER_APPEND,
    KafkaError.NOT_LEADER_FOR_PARTITION,
    KafkaError.OFFSET_NOT_AVAILABLE,
    KafkaError.REQUEST_TIMED_OUT,
    KafkaError.UNKNOWN_LEADER_EPOCH,
    KafkaError.UNSTABLE_OFFSET_COMMIT,
}


def is_outage(error: BaseException) -> bool:
    return isinstance(error, KafkaException) and (error.args[0].code() in _OUTAGE or error.args[0].retriable())


def with_retry(
    call: Callable[[], T],
    stop: Event | None = None,
    health: Health | None = None,
    passing: Callable[[BaseException], bool] = is_outage,
) -> T:
    """Repeat `call` for as long as an outage lasts. Once `stop` is set, `ZhudagError` ends the wait."""

    def before_sleep(state: RetryCallState) -> None:
        if stop and stop.is_set():
            raise ZhudagError("Stopped while waiting for the broker. Nothing is lost: the next run takes up the batch.")
        log.warning("Waiting for the broker", attempt=state.attempt_number)
        if health:
            health.beat()  # a restart would not bring the broker back

    retrying = Retrying(retry=retry_if_exception(passing), wait=wait_exponential(0.1, max=5), before_sleep=before_sleep)
    return retrying(call)
