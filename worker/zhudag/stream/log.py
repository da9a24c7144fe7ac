"""The stream's logger. It writes through `logging`, so a program that embeds the stream decides what is shown."""

import logging

import structlog

LOGGER = "zhudag.stream"

log = structlog.wrap_logger(
    logging.getLogger(LOGGER),
    processors=[
        structlog.stdlib.filter_by_level,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="%Y-%m-%dT%H:%M:%SZ"),
        # repr() keeps the control characters of a record or a page id away from the terminal.
        structlog.dev.ConsoleRenderer(colors=False, sort_keys=False, repr_native_str=True),
    ],
    wrapper_class=structlog.stdlib.BoundLogger,
)
