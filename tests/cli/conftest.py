import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


class Stub(HTTPServer):
    """A server on loopback for the answers that a healthy Holdshort does not give on demand."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}"
        self.replies, self.requests = [], []

    def reply(self, body, status=200, **headers):
        """Queue an answer. With none queued, the stub hangs up."""
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.replies.append((status, headers, body))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        if self.server.replies:
            status, headers, body = self.server.replies.pop(0)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def stub():
    with Stub() as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield server
        server.shutdown()
        thread.join()
