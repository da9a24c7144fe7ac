"""The stream's logger. It writes through `logging`, so a program that embeds the stream decides what is shown."""

import logging
import re
from collections.abc import Mapping
from urllib.parse import unquote

import structlog
from pydantic import SecretStr
from structlog.typing import EventDict, WrappedLogger

LOGGER = "zhudag.stream"

_SECRET_PROPERTY = re.compile(r"pass|secret|token$|key\.pem|user\.info|jaas|oauthbearer\.config")
_URL_PASSWORD = re.compile(r"://[^/:]*:([^/]+)@")
_secrets: set[str] = set()

# repr() keeps the control characters of a record or a page id away from the terminal.
_as_text = structlog.dev.ConsoleRenderer(colors=False, sort_keys=False, repr_native_str=True)


def unwrap_secrets(properties: Mapping[str, SecretStr]) -> dict[str, str]:
    """A client's properties in the clear. From now on, `redact` knows the secrets among them."""
    plain = {name: value.get_secret_value() for name, value in properties.items()}
    for name, value in plain.items():
        _secrets.update([value] if value and _SECRET_PROPERTY.search(name) else [])
        _secrets.update(form for password in _URL_PASSWORD.findall(value) for form in (password, unquote(password)))
    return plain


def redact(text: str) -> str:
    """For whatever a client library or a server says, as it may quote its configuration."""
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, "[hidden]")
    return text


def _render(logger: WrappedLogger, method: str, fields: EventDict) -> tuple[tuple[str], dict[str, object]]:
    """The message is a line of text. A handler that wants JSON finds its parts in the record's `fields`."""
    if "error" in fields:
        fields["error"] = redact(fields["error"])
    return (_as_text(logger, method, dict(fields)),), {"extra": {"fields": fields}}


log = structlog.wrap_logger(
    logging.getLogger(LOGGER),
    processors=[
        structlog.stdlib.filter_by_level,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="%Y-%m-%dT%H:%M:%SZ"),
        _render,
    ],
    wrapper_class=structlog.stdlib.BoundLogger,
)
