"""Bodies past --max-body wait on disk, and leave once approved."""

import hashlib
import random
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import boto3
import botocore.config
import httpx
import pytest

from tests.support import specimens, wire
from tests.support.forge import Forge
from tests.support.origin import Answer, Origin
from tests.support.product import Product, environment
from tests.support.requirements import requires
from tests.support.waiting import PATIENCE, eventually

HOST = "files.example.com"
FLAGS = ("--max-body", "64KiB", "--max-upload", "8MiB")
BODY = b"large upload" + random.Random(1).randbytes(3_000_000)
NOW = {"Holdshort-Wait": "0"}
POLICY = """
rules:
  - {name: uploads, match: {host: files.example.com, path: "/ruled/**"}, tier: 1}
  - {name: scratch, match: {host: github.com, operation: git.create}, tier: 0}
limits: {bytes_per_agent: 1MiB}
"""


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    with Origin() as origin, Product(folder, origin, *FLAGS, policy=POLICY) as product:
        yield product


@pytest.fixture
def url(unique):
    return f"https://{HOST}/{unique}"


def spooled(product):
    """The product's open files that have no name."""
    found = []
    for link in Path(f"/proc/{product.process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            target = str(link.readlink())
            if target.startswith(str(product.data_dir)) and target.endswith("(deleted)"):
                found.append(link)
    return found


def begin_upload(product, path, sent=BODY[: 2 << 20]):
    """A client that stalls part of the way through its body."""
    sock = wire.tls_tunnel(product, HOST)
    head = f"PUT {path} HTTP/1.1\r\nHost: {HOST}\r\nContent-Length: {len(BODY)}\r\n\r\n"
    sock.sendall(head.encode() + sent)
    eventually(lambda: any(f.stat().st_size >= len(sent) for f in spooled(product)), "a spool file")
    return sock


@requires("curl")
@pytest.mark.parametrize("version", ["--http1.1", "--http2"])
@pytest.mark.parametrize("source", ["file", "-"], ids=["declared", "chunked"])
def test_curl_uploads_once_approved(
    product, admin, origin, background, tmp_path, url, unique, version, source
):
    (tmp_path / "file").write_bytes(BODY)
    command = ["curl", "-fsS", version, "-x", product.proxy_url, "--cacert", product.ca_file]
    options = {"cwd": tmp_path, "env": environment(), "capture_output": True, "timeout": PATIENCE}
    curl = background(subprocess.run, [*command, "-T", source, url], input=BODY, **options)

    hold = admin.wait_for_hold(unique)
    origin.assert_untouched()
    (file,) = spooled(product)
    assert BODY[:12] not in file.read_bytes()
    admin.approve(hold).raise_for_status()

    assert curl.result().returncode == 0, curl.result().stderr
    assert hold["tier"] == 1
    assert hold["request"]["body_size"] == len(BODY)
    assert hold["request"]["unreadable"] == (
        f"It is too large to read: 3,000,012 bytes, with SHA-256 {hashlib.sha256(BODY).hexdigest()}"
        ". Only these bytes can be sent."
    )
    assert [each.body for each in origin.requests] == [BODY]
    eventually(lambda: not spooled(product), "the file to be closed")


def test_a_late_approval_sends_the_same_bytes_and_no_others(agent, admin, origin, url):
    first = agent.put(url, content=BODY, headers=NOW).headers["holdshort-hold"]
    admin.approve({"id": first}).raise_for_status()

    other = agent.put(url, content=BODY[:-1] + b"!", headers=NOW)
    origin.assert_untouched()
    same = agent.put(url, content=iter([BODY]))

    assert other.headers["holdshort-status"] == "pending"
    assert other.headers["holdshort-hold"] != first
    assert same.status_code == 200
    assert [each.body for each in origin.requests] == [BODY]


def test_a_secret_across_two_blocks_raises_the_tier(agent, admin, url, unique):
    at = (2 << 20) - 20
    agent.put(url, content=BODY[:at] + f" {specimens.GITHUB} ".encode() + BODY[at:], headers=NOW)

    hold = admin.wait_for_hold(unique)

    assert (hold["tier"], hold["rule"]) == (2, "detector.secret")


def test_later_delivery_is_refused(agent, admin, url, unique):
    reply = agent.put(url, content=BODY, headers={"Holdshort-Deliver": "later"})

    assert reply.status_code == 400
    assert "kept only while its client waits" in reply.text
    assert admin.holds_on(unique) == []


def test_a_placeholder_is_swapped_for_its_secret(launch, tmp_path, background, url):
    (tmp_path / "secret").write_text("the-real-one")
    entry = f"{{name: a, placeholder: stand-in-token-0123, file: {tmp_path}/secret, hosts: {HOST}}}"
    product = launch(*FLAGS, policy=f"credentials: [{entry}]")
    with product.client(headers={"Authorization": "Bearer stand-in-token-0123"}) as agent:
        call = background(agent.put, url, content=BODY)
        product.admin.approve(product.admin.wait_for_hold())
        call.result().raise_for_status()

    (sent,) = product.origin.requests
    assert (sent.header("authorization"), sent.body) == ("Bearer the-real-one", BODY)


def test_a_large_part_continues_an_approved_s3_upload(product, admin, origin, background, unique):
    started = (
        b"<InitiateMultipartUploadResult><UploadId>u1</UploadId></InitiateMultipartUploadResult>"
    )
    origin.answer(None, Answer(started, headers={"content-type": "application/xml"}))
    config = botocore.config.Config(proxies={"https": product.proxy_url})
    session = boto3.Session("AKIDEXAMPLE", "made-up", region_name="us-east-1")
    s3 = session.client("s3", config=config, verify=str(product.ca_file))
    where = {"Bucket": "reports", "Key": unique}
    start = background(s3.create_multipart_upload, **where)
    admin.approve(hold := admin.wait_for_hold(unique))
    start.result()

    s3.upload_part(**where, UploadId="u1", PartNumber=1, Body=BODY)

    (grant,) = admin.get("/v1/grants", hold=hold["id"]).json()["grants"]
    assert grant["bytes_used"] == len(origin.requests[-1].body) >= len(BODY)
    s3.close()


class TestLimits:
    def test_a_chunked_body_past_max_upload_is_refused(self, product, agent, origin, url):
        reply = agent.put(url, content=iter([BODY] * 3))

        assert reply.status_code == 413
        assert "--max-upload" in reply.text
        origin.assert_untouched()
        eventually(lambda: not spooled(product), "the file to be closed")

    def test_an_agent_that_has_used_its_share_leaves_room_for_another(self, launch, background):
        product = launch("--gateway", "--max-body", "64KiB", "--max-upload", "3MiB")

        def put(name, path):
            proxy = f"http://{name}:{tokens[name]}@{product.proxy_address}"
            with httpx.Client(proxy=proxy, verify=product.trust(), timeout=PATIENCE) as agent:
                return agent.put(f"https://{HOST}/{path}", content=BODY)

        tokens = {name: product.person("agent", name).token for name in ("greedy", "modest")}
        calls = [background(put, "greedy", path) for path in ("one", "two")]
        holds = [product.admin.wait_for_hold(path) for path in ("/one", "/two")]
        refused = put("greedy", "three")
        calls.append(background(put, "modest", "four"))
        for hold in (*holds, product.admin.wait_for_hold("/four")):
            product.admin.approve(hold)

        assert refused.headers["holdshort-status"] == "overloaded"
        assert "no room on disk" in refused.text
        assert [call.result().status_code for call in calls] == [200] * 3

    @pytest.mark.slow
    def test_chunked_bodies_that_together_outgrow_the_memory_go_to_disk_early(self, launch):
        admin = (product := launch()).admin
        chunk = b"100000\r\n" + bytes(1 << 20) + b"\r\n"
        with ExitStack() as stack:
            socks = [stack.enter_context(wire.tls_tunnel(product, HOST)) for _ in range(5)]
            for number, sock in enumerate(socks):
                head = f"PUT /{number} HTTP/1.1\r\nHost: {HOST}\r\nTransfer-Encoding: chunked"
                sock.sendall(f"{head}\r\n\r\n".encode())
            for piece in [chunk] * 65 + [b"0\r\n\r\n"]:
                for sock in socks:
                    sock.sendall(piece)

            holds = [admin.wait_for_hold(f"{HOST}/{number}") for number in range(5)]

        assert [hold["request"]["body_size"] for hold in holds] == [65 << 20] * 5

    def test_a_body_that_the_disk_cannot_spare_is_refused_before_it_is_sent(self, launch):
        product = launch("--max-upload", "999999GiB")
        size = shutil.disk_usage(product.data_dir).free
        with wire.tls_tunnel(product, HOST) as sock:
            sock.sendall(
                f"PUT / HTTP/1.1\r\nHost: {HOST}\r\nContent-Length: {size}\r\n\r\n".encode()
            )
            reply = wire.read_reply(sock)

        assert reply.status == 403
        assert b"no room on disk" in reply.body


class TestEndings:
    @pytest.mark.parametrize("is_held", [False, True], ids=["arriving", "held"])
    def test_the_file_goes_when_the_client_leaves(self, product, admin, unique, is_held):
        with begin_upload(product, f"/{unique}") as sock:
            if is_held:
                sock.sendall(BODY[2 << 20 :])
                admin.wait_for_hold(unique)

        eventually(lambda: not spooled(product), "the file to be closed")

    @pytest.mark.parametrize("scope", [{}, {"rule": "uploads"}], ids=["all", "rule"])
    def test_a_kill_ends_a_body_that_is_arriving(self, product, admin, origin, scope):
        with begin_upload(product, "/ruled/a") as sock:
            admin.kill(**scope).raise_for_status()
            reply = wire.read_reply(sock)

            assert b"kill switch" in reply.body
            eventually(lambda: not spooled(product), "the file to be closed")
        origin.assert_untouched()

    def test_sigterm_ends_a_body_that_is_arriving(self, launch):
        product = launch(*FLAGS, "--grace", "1h")
        with begin_upload(product, "/a") as sock:
            product.process.send_signal(signal.SIGTERM)
            reply = wire.read_reply(sock)

        assert (reply.status, product.process.wait(PATIENCE)) == (503, 0)

    def test_a_kill_cuts_a_body_that_is_leaving(self, launch, background):
        body = BODY * 10  # more than the sockets' buffers take
        with socket.create_server(("127.0.0.1", 0)) as stalled:
            stalled.settimeout(PATIENCE)
            route = f"::127.0.0.1:{stalled.getsockname()[1]}"
            product = launch("--max-body", "64KiB", connect_to=[route])
            with product.client() as agent:
                call = background(agent.put, f"http://{HOST}/a", content=body)
                product.admin.approve(product.admin.wait_for_hold())
                with stalled.accept()[0] as connection:
                    received = len(connection.recv(1))
                    product.admin.kill().raise_for_status()
                    assert call.result().headers["holdshort-status"] == "unknown"
                    with suppress(ConnectionResetError):
                        while piece := connection.recv(1 << 20):
                            received += len(piece)

        assert 0 < received < len(body)

    def test_a_crash_leaves_no_file_and_the_hold_stands(self, launch, background, url):
        product = launch(*FLAGS)
        with begin_upload(product, "/a") as sock:
            sock.sendall(BODY[2 << 20 :])
            hold = product.admin.wait_for_hold()
            product.crash()

        assert sum(file.stat().st_size for file in product.data_dir.rglob("*")) < len(BODY)
        assert product.start().admin.hold(hold)["state"] == "pending"


@requires("git")
class TestGit:
    @pytest.fixture
    def forge(self, product, tmp_path, unique):
        return Forge(product, tmp_path, unique)

    def test_a_rerun_with_another_pack_lands(self, forge, admin, origin, unique):
        commit = forge.commit(2 << 20)
        with pytest.raises(subprocess.CalledProcessError) as pending:
            forge.git("-c", "http.extraHeader=Holdshort-Wait: 0", "push")
        hold = admin.wait_for_hold(unique)
        admin.approve(hold).raise_for_status()
        forge.git("-c", "pack.compression=0", "repack", "-adF")

        forge.git("push")

        assert hold["id"] in pending.value.stderr.decode()
        assert (hold["tier"], hold["summary"]) == (1, f"Push {commit[:7]} to main")
        assert "may send another pack" in hold["request"]["unreadable"]
        assert hashlib.sha256(origin.requests[-1].body).hexdigest() not in str(hold)
        assert forge.remote("rev-parse", "main") == commit
        assert len(forge.holds()) == 1

    def test_its_commits_are_shown_and_searched_to_the_end(self, forge):
        forge.commit(2 << 20)
        forge.write("Add a token", {"z.txt": f"{specimens.GITHUB}\n" * 9})

        hold = forge.held("origin", "main:scratch")

        assert (hold["tier"], hold["rule"]) == (2, "detector.secret")
        assert hold["preview"]["headline"].endswith("with 2 commits, exposing a secret")
        assert "+[redacted]" in str(hold["preview"])

    def test_a_push_that_also_deletes_is_tier_2(self, forge, admin, background, unique):
        commit = forge.commit(2 << 20)
        push = background(forge.git, "push", "origin", "main", ":old")
        hold = admin.wait_for_hold(unique)
        admin.reject(hold, "Keep that branch.")

        assert (hold["tier"], hold["summary"]) == (2, "Delete old, and 1 more")
        assert b"Keep that branch." in push.exception(PATIENCE).stderr
        assert forge.remote("rev-parse", "main") != commit

    def test_a_push_that_a_rule_allows_needs_no_hold(self, forge):
        commit = forge.commit(2 << 20)

        forge.git("push", "origin", "main:scratch")

        assert forge.remote("rev-parse", "scratch") == commit
        assert forge.holds() == []
