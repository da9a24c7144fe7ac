"""Whether the worker's loop is alive and ready, and the HTTP server for /livez, /readyz and /metrics."""

import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Thread

from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder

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


_TEXT = "text/plain; charset=utf-8"


@contextmanager
def serve_http(address: str, health: Health, registry: CollectorRegistry) -> Iterator[tuple[str, int]]:
    """`address` is HOST:PORT, or a port on loopback. Yields the address that is bound."""
    host, _, port = address.rpartition(":")
    probes = {"/livez": health.why_dead, "/readyz": health.why_unready}

    class Handler(BaseHTTPRequestHandler):
        timeout = 10  # so that a silent client does not keep its thread

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                encoder, content_type = choose_encoder(self.headers.get("Accept", ""))
                self._answer(HTTPStatus.OK, content_type, encoder(registry))
            elif path in probes:
                fault = probes[path]()
                status = HTTPStatus.SERVICE_UNAVAILABLE if fault else HTTPStatus.OK
                self._answer(status, _TEXT, f"{fault or 'ok'}\n".encode())
            else:
                self._answer(HTTPStatus.NOT_FOUND, _TEXT, b"Try /metrics, /livez or /readyz.\n")

        def _answer(self, status: HTTPStatus, content_type: str, body: bytes) -> None:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Probes would drown the log."""

    class Server(ThreadingTCPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        allow_reuse_address = daemon_threads = True

        def handle_error(self, request: object, client_address: object) -> None:
            log.info("An HTTP request was cut short", client=client_address)

    try:
        server = Server((host.strip("[]") or "127.0.0.1", int(port)), Handler)
    except (OSError, OverflowError) as error:
        raise ZhudagError(f"Cannot listen on {address}: {error}. Choose another address with --listen.") from None
    with server:
        Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield server.socket.getsockname()[:2]
        finally:
            server.shutdown()
