"""Every Kafka client's properties: our defaults, then the operator's own, then those on which delivery rests."""

import logging
from typing import Any, Literal

from confluent_kafka import KafkaError, KafkaException

from zhudag.errors import ZhudagError
from zhudag.settings import Settings
from zhudag.stream.monitoring.log import LOGGER, log, unwrap_secrets

REQUEST_SECONDS = 30
DELIVERY_SECONDS = 120  # of a record outside any transaction, as in Java's clients

Role = Literal["admin", "producer", "consumer"]

_COMMON = {
    "client.id": "zhudag",
    # With the default, "rebootstrap", librdkafka 2.16 never finishes sending offsets after a full outage.
    "metadata.recovery.strategy": "none",
}
_DEFAULTS: dict[Role, dict[str, Any]] = {
    "admin": {},
    "producer": {
        "partitioner": "murmur2_random",  # as Java's clients, so that one key means one partition
        "compression.type": "zstd",
        "allow.auto.create.topics": False,  # a topic made by accident would let pages expire
        "retry.backoff.ms": 20,  # a transaction often has to wait for the markers of the one before
    },
    "consumer": {
        "group.protocol": "classic",  # librdkafka's default is to change to one that brokers before 4.0 lack
        "fetch.wait.max.ms": 100,
        # Prefetch little, so that memory does not grow with the backlog.
        "fetch.max.bytes": 2**20,
        "max.partition.fetch.bytes": 2**18,
        "queued.max.messages.kbytes": 4 * 1024,
        "fetch.queue.backoff.ms": 20,
    },
}
# Under `group.protocol=consumer` these are the broker's to choose.
_CLASSIC_GROUP = {
    "partition.assignment.strategy": "cooperative-sticky",
    "session.timeout.ms": 15_000,  # how long a killed worker's partitions wait
    "heartbeat.interval.ms": 1000,
}
_FIXED: dict[Role, dict[str, Any]] = {
    "admin": {},
    "producer": {"enable.idempotence": True},
    "consumer": {
        "isolation.level": "read_committed",
        "enable.auto.commit": False,
        "auto.offset.reset": "earliest",
        "enable.partition.eof": True,
    },
}
_RESERVED = {
    **{name: "exactly-once delivery rests on it" for fixed in _FIXED.values() for name in fixed},
    "transactional.id": "each process needs its own",
    "group.id": "use the setting `group`",
    "bootstrap.servers": "use the setting `brokers`",
    "metadata.broker.list": "use the setting `brokers`",
}


class _ClientLog(logging.Handler):
    """librdkafka's own lines, which would otherwise go to standard error as they are."""

    def emit(self, record: logging.LogRecord) -> None:
        log.info("librdkafka", error=record.getMessage())


_client_logger = logging.Logger(f"{LOGGER}.librdkafka")
_client_logger.addHandler(_ClientLog())


def client_config(settings: Settings, role: Role, particular: dict[str, Any]) -> dict[str, Any]:
    """`particular` is what this one client needs, and wins."""
    own = unwrap_secrets(settings.librdkafka)
    if reserved := sorted(own.keys() & _RESERVED.keys()):
        raise ZhudagError(f"Remove the librdkafka property {reserved[0]}: {_RESERVED[reserved[0]]}.")
    defaults = _COMMON | _DEFAULTS[role] | ({} if "debug" in own else {"log_level": 2})  # errors go to `error_cb`
    if role == "consumer" and own.get("group.protocol") != "consumer":
        defaults |= _CLASSIC_GROUP
    if "transactional.id" in particular:
        defaults["transaction.timeout.ms"] = REQUEST_SECONDS * 1000
    elif role == "producer":
        defaults["message.timeout.ms"] = DELIVERY_SECONDS * 1000
    if region := settings.msk_region:
        defaults |= {"security.protocol": "SASL_SSL", "sasl.mechanism": "OAUTHBEARER"}
        defaults["oauth_cb"] = lambda _: msk_token(region)  # librdkafka asks again before each token expires
    ours = {"bootstrap.servers": settings.brokers, "logger": _client_logger, "error_cb": _log_error}
    return defaults | own | _FIXED[role] | ours | particular


def msk_token(region: str) -> tuple[str, float]:
    """A token for Amazon MSK, signed with AWS's default credentials, and when it expires in seconds since 1970."""
    try:
        from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
    except ImportError as error:
        raise ZhudagError(f"Signing in to MSK needs {error.name}. Install zhudag with its `msk` extra.") from None
    try:
        token, milliseconds = MSKAuthTokenProvider.generate_auth_token(region)
    except Exception as error:  # botocore's errors, or an AttributeError where it finds no credentials at all
        raise ZhudagError(
            f"Could not sign in to MSK in {region} ({type(error).__name__}: {error})."
            " Check that this process has AWS credentials: a role, a profile or the AWS_* variables."
        ) from None
    return token, milliseconds / 1000


def _log_error(error: KafkaError) -> None:
    if error.fatal():
        raise KafkaException(error)
    log.warning("Kafka is retrying", error=error.str())
