"""The socket and the web server."""

import socket
from ipaddress import ip_address
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from zhudag.errors import ZhudagError


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def listen(host: str, port: int, *, authenticated: bool) -> socket.socket:
    if not (authenticated or is_loopback(host)):
        raise ZhudagError(
            f"On {host!r}, anyone on the network could read the texts and decide edits."
            " Give --users, a file with NAME:PASSWORD on each line."
        )
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise ZhudagError(f"Cannot listen on {host}:{port}: {cause}. Try another --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an ACK
    return listener


def make_server(app: ASGIApp, certificate: Path | None = None) -> uvicorn.Server:
    config = uvicorn.Config(app, log_level="warning", lifespan="off", server_header=False, ssl_certfile=certificate)
    try:
        config.load()
    except OSError as error:
        raise ZhudagError(
            f"Cannot use the certificate {certificate}: {error.strerror}."
            " It is one PEM file: the private key, then the certificate chain."
        ) from None
    return uvicorn.Server(config)
