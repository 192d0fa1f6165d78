"""Real git, through the running product, against `git http-backend`."""

import os
import random
import subprocess

import pytest

from tests.support.origin import Answer
from tests.support.product import environment
from tests.support.requirements import requires
from tests.support.waiting import PATIENCE

pytestmark = requires("git")


class Forge:
    """A repository with one commit, served as github.com, and an agent's clone of it."""

    def __init__(self, product, folder, name):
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
        self.git("init", "--bare", "--initial-branch=main", self.bare, cwd=folder)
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


@pytest.fixture
def forge(product, tmp_path, unique):
    return Forge(product, tmp_path, unique)


def test_cloning_and_fetching_open_no_hold(forge):
    forge.git(
        "-c", "protocol.version=0", "clone", "--depth=1", forge.git("remote", "get-url", "origin")
    )
    forge.git("fetch")

    assert forge.git("rev-parse", "HEAD") == forge.remote("rev-parse", "main")
    assert forge.holds() == []


def test_git_is_kept_off_http2_where_a_large_push_can_hang(forge, origin):
    def versions(*options):
        origin.requests.clear()
        forge.git(*options, "fetch")
        return {request.version for request in origin.requests}

    assert versions() == {"HTTP/1.1"}
    assert versions("-c", "http.userAgent=other") == {"HTTP/2"}


@pytest.mark.parametrize(("size", "posts"), [(10, 1), (2 << 20, 2)], ids=["small", "large"])
def test_a_push_opens_one_hold_and_lands_once_approved(
    forge, admin, origin, background, unique, size, posts
):
    commit = forge.commit(size)

    push = background(forge.git, "push", "--push-option=ci.skip")
    hold = admin.wait_for_hold(unique)

    assert (hold["tier"], hold["summary"]) == (1, f"Push {commit[:7]} to main")
    assert forge.remote("rev-parse", "main") != commit
    admin.approve(hold)
    push.result(PATIENCE)
    assert forge.remote("rev-parse", "main") == commit
    assert len(forge.holds()) == 1
    assert sum(each.path.endswith("/git-receive-pack") for each in origin.requests) == posts


def test_a_rejected_deletion_leaves_the_branch(forge, admin, background, unique):
    push = background(forge.git, "push", "origin", "--delete", "old")
    hold = admin.wait_for_hold(unique)
    admin.reject(hold)

    assert (hold["tier"], hold["effect"], hold["summary"]) == (2, "destroy", "Delete old")
    with pytest.raises(subprocess.CalledProcessError):
        push.result(PATIENCE)
    assert forge.remote("branch", "--list", "old") == "old"
