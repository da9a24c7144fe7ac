"""A server on loopback that answers as the OpenAI API's `chat/completions` is documented to."""

import json
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread


class Handler(BaseHTTPRequestHandler):
    """`server.answer(passage)` gives a text, a text and a finish reason, a status, raw bytes, or None to hang."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({"path": self.path, "key": self.headers["Authorization"], **request})
        status, answer = 200, self.server.answer(request["messages"][-1]["content"])
        if refused := self.server.refuses & request.keys():
            error = {"message": f"Unsupported parameter: '{min(refused)}'", "code": "unsupported_parameter"}
            status, answer = 400, json.dumps({"error": error}).encode()
        if refusal := self.server.refusal(request):
            status, answer = 400, refusal
        if answer is None:
            self.server.closing.wait()
            return
        if isinstance(answer, int):
            error = {"message": f"Refused {self.headers['Authorization']}", "type": "error", "code": None}
            status, answer = answer, json.dumps({"error": error}).encode()
        elif not isinstance(answer, bytes):
            text, reason = (answer, "stop") if isinstance(answer, str) else answer
            choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": reason}
            answer = json.dumps({"id": "chatcmpl-1", "object": "chat.completion", "choices": [choice]}).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(answer)))
            if status == 429:
                self.send_header("Retry-After", "7")
            self.end_headers()
            self.wfile.write(answer)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.closing, server.answer = [], Event(), lambda passage: passage
        server.refuses = set()  # parameters of a request
        server.refusal = lambda request: None  # or the body of a 400
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.characters = lambda: sum(len(m["content"]) for request in server.requests for m in request["messages"])
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
