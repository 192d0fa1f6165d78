"""`git http-backend`, behind the test origin."""

import os
import random
import re
import subprocess

from tests.support.origin import Answer
from tests.support.product import environment
from tests.support.waiting import PATIENCE


class Forge:
    """A repository with one commit, served as github.com, and an agent's clone of it."""

    def __init__(self, product, folder, name, object_format="sha1"):
        self.product, self.root, self.clone = product, folder, folder / "clone"
        self.bare = folder / "octo" / f"{name}.git"
        self._environment = {k: v for k, v in environment().items() if not k.startswith("GIT_")} | {
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_SSL_CAINFO": str(product.ca_file),
            "https_proxy": product.proxy_url,
            **{f"GIT_{who}_NAME": "Agent" for who in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{who}_EMAIL": "agent@example.com" for who in ("AUTHOR", "COMMITTER")},
        }
        self.git(
            "init", "--bare", "-bmain", f"--object-format={object_format}", self.bare, cwd=folder
        )
        self.remote("config", "receive.advertisePushOptions", "true")
        first = self.remote("commit-tree", "-m", "First", self.remote("mktree"))
        self.remote("branch", "main", first)
        self.remote("branch", "old", first)
        product.origin.answer(None, self._serve)
        self.git("clone", f"https://github.com/octo/{name}.git", self.clone, cwd=folder)

    def git(self, *arguments, cwd=None):
        return self._run(arguments, cwd or self.clone).decode().strip()

    def remote(self, *arguments):
        return self.git(*arguments, cwd=self.bare)

    def commit(self, size):
        (self.clone / "data").write_bytes(random.Random(1).randbytes(size))
        self.git("add", "data")
        self.git("commit", "-m", "Add data")
        return self.git("rev-parse", "HEAD")

    def write(self, message, files):
        for name, text in files.items():
            (self.clone / name).parent.mkdir(parents=True, exist_ok=True)
            (self.clone / name).write_text(text)
        self.git("add", ".")
        self.git("commit", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def publish(self, branch="main"):
        """Put the clone's commit on the server, as somebody whom Holdshort does not gate."""
        self.git("push", self.bare, f"HEAD:refs/heads/{branch}")

    def held(self, *arguments, config=()):
        """The hold of a push that does not wait for a decision."""
        settings = (
            f for each in (*config, "http.extraHeader=Holdshort-Wait: 0") for f in ("-c", each)
        )
        try:
            self.git(*settings, "push", *arguments)
        except subprocess.CalledProcessError as pending:
            hold_id = re.search(r"h_\w+", pending.stderr.decode())[0]
            hold = self.product.admin.get(f"/v1/holds/{hold_id}").json()
            return hold | {"repository": f"octo/{self.bare.stem}"}
        raise AssertionError("The push was not held.")

    def holds(self):
        return self.product.admin.holds_on(self.bare.name)

    def _run(self, arguments, cwd, body=b"", **variables):
        return subprocess.run(
            ["git", *arguments],
            cwd=cwd,
            env=self._environment | variables,
            input=body,
            capture_output=True,
            check=True,
            timeout=PATIENCE,
        ).stdout

    def _serve(self, request):
        output = self._run(
            ["http-backend"],
            self.root,
            request.body,
            GIT_PROJECT_ROOT=str(self.root),
            GIT_HTTP_EXPORT_ALL="1",
            GIT_PROTOCOL=request.header("git-protocol") or "",
            REMOTE_USER="agent",
            REQUEST_METHOD=request.method,
            PATH_INFO=request.path,
            QUERY_STRING=request.target.partition("?")[2],
            CONTENT_TYPE=request.header("content-type") or "",
            HTTP_CONTENT_ENCODING=request.header("content-encoding") or "",
        )
        head, _, body = output.partition(b"\r\n\r\n")
        return Answer(
            body, headers=dict(line.split(": ", 1) for line in head.decode().splitlines())
        )
