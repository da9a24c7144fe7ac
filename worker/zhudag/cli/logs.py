"""Where the stream's log goes: lines of text above any progress bar, or one JSON object a line."""

import json
import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from zhudag.cli.terminal import LOG_SECONDS, say, stderr, tracking
from zhudag.stream.monitoring.log import LOGGER, log


class _TextHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), "yellow" if record.levelno > logging.INFO else "")


class _JsonHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        when = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        fields = getattr(record, "fields", None) or {"event": record.getMessage()}
        head = {"timestamp": when, "level": record.levelname.lower(), "event": fields["event"]}
        sys.stderr.write(json.dumps(head | fields | head, default=str) + "\n")


def start_logging(as_json: bool) -> None:
    logger = logging.getLogger(LOGGER)
    logger.handlers, logger.propagate = [_JsonHandler() if as_json else _TextHandler()], False
    logger.setLevel(logging.INFO)
    if as_json:  # libraries' warnings too
        logging.captureWarnings(True)
        logging.getLogger().handlers = [_JsonHandler()]


def announce(message: str) -> None:
    """A sentence for the user, which in a JSON log is an entry like any other."""
    if isinstance(logging.getLogger(LOGGER).handlers[0], _JsonHandler):
        log.info(message)
    else:
        say(message)


def seconds_left(gained: int, seconds: float, left: int) -> int | None:
    return round(left * seconds / gained) if gained > 0 else None


@contextmanager
def showing_progress(action: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Yield `report(records done)`. It moves a bar on a terminal, and elsewhere logs now and then."""
    first: tuple[float, int] | None = None  # work done before, as by a run that was killed, says nothing of the speed
    logged = time.monotonic()

    def report(done: int) -> None:
        nonlocal first, logged
        now = time.monotonic()
        first = first or (now, done)
        if stderr.is_interactive:
            move(done, f"{done:,} of {total:,} records" if total else f"{done:,} records")
        elif now - logged >= LOG_SECONDS:
            logged = now
            left = seconds_left(done - first[1], now - first[0], max((total or 0) - done, 0))
            log.info(action, records=done, **({"of": total, "seconds_left": left} if total else {}))

    with tracking(action, total) as move:
        yield report
