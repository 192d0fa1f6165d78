"""A stand-in for a model, behind nginx: `python model.py PORT`.

Each event says when it was sent, and the checksum of the prompt that arrived.
"""

import json
import sys
import time
import zlib
from http.server import BaseHTTPRequestHandler, HTTPServer

EVENTS, PAUSE_SECONDS = 20, 0.005


class Model(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        checksum = zlib.crc32(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response_only(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for number in range(EVENTS):
            time.sleep(PAUSE_SECONDS)
            event = {"number": number, "prompt": checksum, "sent": time.monotonic()}
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Model).serve_forever()
