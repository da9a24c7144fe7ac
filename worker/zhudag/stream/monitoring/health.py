"""Whether the worker's loop is alive and ready, and the HTTP server for /livez, /readyz and /metrics."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import cast
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import CollectorRegistry, make_wsgi_app, start_http_server

from zhudag.errors import ZhudagError
from zhudag.stream.monitoring.log import log


class Health:
    """The loop writes, and any thread may read. Each question is answered with what is wrong, or None."""

    def __init__(self, stall_seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._stall_seconds, self._clock = stall_seconds, clock
        self.member = False  # of its consumer group, with or without partitions
        self.connected = True
        self.beat()

    def beat(self) -> None:
        """The loop has turned, or is waiting for something outside the process."""
        self._last_beat = self._clock()

    def why_dead(self) -> str | None:
        silence = self._clock() - self._last_beat
        return f"the loop has not turned for {silence:.0f} seconds" if silence > self._stall_seconds else None

    def why_unready(self) -> str | None:
        if not self.member:
            return "not a member of the consumer group"
        return self.why_dead() if self.connected else "no broker answers"


@contextmanager
def serve_http(address: str, health: Health, registry: CollectorRegistry) -> Iterator[tuple[str, int]]:
    """`address` is HOST:PORT, or a port on loopback. Yields the address that is bound."""
    host, _, port = address.rpartition(":")
    probes, metrics = {"/livez": health.why_dead, "/readyz": health.why_unready}, make_wsgi_app(registry)

    def app(request: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        if (path := request["PATH_INFO"]) == "/metrics":
            return list(metrics(request, start))
        status, text = "404 Not Found", "Try /metrics, /livez or /readyz."
        if path in probes:
            status, text = ("503 Service Unavailable", fault) if (fault := probes[path]()) else ("200 OK", "ok")
        start(status, [("Content-Type", "text/plain; charset=utf-8")])
        return [f"{text}\n".encode()]

    try:
        server, _thread = start_http_server(int(port), host.strip("[]") or "127.0.0.1", registry)
    except (OSError, OverflowError) as error:
        raise ZhudagError(f"Cannot listen on {address}: {error}. Choose another address with --listen.") from None
    server.set_app(app)
    handler = cast(type, server.RequestHandlerClass)
    server.RequestHandlerClass = type("Handler", (handler,), {"timeout": 10})  # or a silent client keeps its thread
    # By default it prints a traceback, which has no place in a JSON log.
    server.handle_error = lambda *_: log.info("An HTTP request was cut short")  # type: ignore[method-assign]
    with server:
        try:
            yield server.socket.getsockname()[:2]
        finally:
            server.shutdown()
