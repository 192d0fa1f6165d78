"""git pushes Git LFS files to github.com, whose LFS server sends them on to another host."""

import hashlib
import json
import random
import secrets
import subprocess

import pytest

from tests.support.origin import Answer
from tests.support.requirements import requires
from tests.tools.approver import approving

pytestmark = requires("git", "git-lfs")

FILES = [random.Random(number).randbytes(30 << 10) for number in range(4)]
OBJECTS = {hashlib.sha256(data).hexdigest(): data for data in FILES}
LFS = {"content-type": "application/vnd.git-lfs+json"}


class Forge:
    """`git http-backend`, and an LFS server that gives out a new signed URL for each upload."""

    def __init__(self, folder):
        self.stored, self.verified = {}, set()
        self._root, self._bare, self._signed = folder, folder / "octo" / "app.git", set()
        subprocess.run(["git", "init", "-q", "--bare", "-b", "main", self._bare], check=True)

    def branches(self):
        listing = ["git", "-C", self._bare, "for-each-ref", "--format=%(objectname)"]
        return subprocess.run(listing, check=True, capture_output=True, text=True).stdout.split()

    def __call__(self, request):
        if request.path.endswith("/locks/verify"):
            return Answer(b'{"ours": [], "theirs": []}', headers=LFS)
        if request.path.endswith("/objects/batch"):
            objects = [self._with_actions(each) for each in json.loads(request.body)["objects"]]
            return Answer(json.dumps({"objects": objects}).encode(), headers=LFS)
        if request.path == "/verify":
            self.verified.add(json.loads(request.body)["oid"])
            return Answer(b"{}", headers=LFS)
        if request.method == "PUT" and request.target in self._signed:
            self.stored[request.path.removeprefix("/")] = request.body
            return Answer(b"")
        return self._git(request)

    def _with_actions(self, asked):
        if asked["oid"] in self.stored:
            return asked
        self._signed.add(target := f"/{asked['oid']}?sig={secrets.token_hex(8)}")
        actions = {
            "upload": {"href": f"https://objects.example.com{target}"},
            "verify": {"href": "https://lfs.github.com/verify"},
        }
        return asked | {"authenticated": True, "actions": actions}

    def _git(self, request):
        variables = {
            "GIT_PROJECT_ROOT": self._root,
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "agent",
            "REQUEST_METHOD": request.method,
            "PATH_INFO": request.path,
            "QUERY_STRING": request.target.partition("?")[2],
            "CONTENT_TYPE": request.header("content-type") or "",
        }
        output = subprocess.check_output(["git", "http-backend"], env=variables, input=request.body)
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Answer(body, headers=headers)


@pytest.fixture
def forge(product, tmp_path):
    product.origin.answer(None, forge := Forge(tmp_path))
    return forge


@pytest.fixture
def commit(workstation):
    """The id of a commit with FILES in Git LFS, which is ready to be pushed."""
    for number, data in enumerate(FILES):
        (workstation.work / f"{number}.bin").write_bytes(data)
    script = """
        git init -q -b main
        git remote add origin https://github.com/octo/app.git
        git lfs install >&2
        git lfs track '*.bin' >&2
        git add .
        git -c user.name=Agent -c user.email=agent@example.com commit -q -m 'Add data'
        git rev-parse HEAD
    """
    return workstation.run("sh", "-ec", script).stdout.strip()


def push(workstation):
    return workstation.start("git", "push", "origin", "main")


def asked(product):
    """The summaries of the holds that were a person's to decide, oldest first."""
    return [hold["summary"] for hold in reversed(product.admin.holds()) if not hold["grant"]]


def assert_pushed_with_two_approvals(product, forge, commit):
    assert (forge.stored, forge.verified, forge.branches()) == (OBJECTS, set(OBJECTS), [commit])
    assert asked(product) == ["Upload 4 files (120 KiB) to Git LFS", f"Create main at {commit[:7]}"]


def test_a_push_is_one_approval_for_its_files_and_one_for_its_branch(
    product, workstation, forge, commit
):
    with approving(product):
        output = push(workstation).succeeds().output

    assert "main -> main" in output
    assert_pushed_with_two_approvals(product, forge, commit)
    assert sum(event["type"] == "grant.used" for event in product.audit()) == 2 * len(FILES)


def test_a_rejected_upload_sends_nothing(product, workstation, forge, commit):
    run = push(workstation)
    product.admin.reject(product.admin.wait_for_hold(), reason="Too large.")

    assert "Too large." in run.fails().output
    assert not any(each.endswith("/batch") for each in product.origin.seen())
    assert (forge.stored, forge.branches(), len(asked(product))) == ({}, [], 1)


def test_a_kill_stops_the_files_of_an_approved_upload(product, workstation, forge, commit):
    admin = product.admin

    def kill_then_answer(request):
        admin.kill().raise_for_status()
        return forge(request)

    product.origin.answer("/octo/app.git/info/lfs/objects/batch", kill_then_answer)
    with approving(product):
        output = push(workstation).fails().output

    assert "kill" in output.lower()
    assert (forge.stored, forge.branches()) == ({}, [])


class TestWhenTheClientHasStoppedWaiting:
    @pytest.fixture
    def product(self, launch):
        return launch(wait="0s")

    def test_reruns_finish_the_push(self, product, workstation, forge, commit):
        for _ in ("files", "branch"):
            push(workstation).fails()
            (hold,) = product.admin.holds(state="pending")
            product.admin.approve(hold)
        push(workstation).succeeds()

        assert_pushed_with_two_approvals(product, forge, commit)
