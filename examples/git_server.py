"""A throwaway git server for docs/tutorial.md: python examples/git_server.py

It serves one empty repository on loopback, and deletes it on Ctrl-C. It prints each request that
reaches it, so you can see what Holdshort let through. It has no login, and takes only small pushes.
"""

import os
import subprocess
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from tempfile import TemporaryDirectory


class Git(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        """Hand the request to git's own CGI program."""
        path, _, query = self.path.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": folder,
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "tutorial",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = subprocess.run(
            ["git", "http-backend"], input=body, env=os.environ | variables, stdout=subprocess.PIPE
        ).stdout
        # The answer has its own headers. The first is `Status: 404 Not Found` or the like on error.
        self.send_response(int(answer.split()[1]) if answer.startswith(b"Status:") else 200)
        self.flush_headers()
        self.wfile.write(answer)

    do_POST = do_GET


with TemporaryDirectory() as folder, suppress(KeyboardInterrupt):
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", f"{folder}/shop.git"], check=True)
    server = HTTPServer(("127.0.0.1", 8000), Git)
    print("Serving http://127.0.0.1:8000/shop.git", flush=True)
    server.serve_forever()
