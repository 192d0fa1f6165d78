"""Real git, through the running product, against `git http-backend`."""

import subprocess

import pytest

from tests.support.addon import both_listeners
from tests.support.forge import Forge
from tests.support.requirements import requires
from tests.support.waiting import PATIENCE

pytestmark = requires("git")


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


@both_listeners
def test_git_is_kept_off_http2_where_a_large_push_can_hang(forge, origin):
    def versions(*options):
        origin.requests.clear()
        forge.git(*options, "fetch")
        return {request.version for request in origin.requests}

    assert versions() == {"HTTP/1.1"}
    assert versions("-c", "http.userAgent=other") == {"HTTP/2"}


@pytest.mark.parametrize(("size", "posts"), [(10, 1), (2 << 20, 2)], ids=["small", "large"])
@both_listeners
def test_a_push_opens_one_hold_and_lands_once_approved(
    forge, admin, origin, background, unique, size, posts
):
    commit = forge.commit(size)

    push = background(forge.git, "push", "--push-option=ci.skip")
    hold = admin.wait_for_hold(unique)

    assert (hold["tier"], hold["summary"]) == (1, f"Push {commit[:7]} to main")
    assert hold["preview"]["sections"][0]["rows"][-1]["value"] == "ci.skip"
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
