"""Serve /metrics, /livez and /readyz over HTTP."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Thread

from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder

from zhudag.errors import ZhudagError
from zhudag.stream.health import Health
from zhudag.stream.log import log

_TEXT = "text/plain; charset=utf-8"


@contextmanager
def listening(address: str, health: Health, registry: CollectorRegistry) -> Iterator[tuple[str, int]]:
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
