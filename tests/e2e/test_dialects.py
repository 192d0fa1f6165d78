"""Each real client can read why its write was refused, and gets one effect for one approval."""

import os
import subprocess

import pytest

from holdshort.core.gate import client_timeouts
from holdshort.policy.loader import load_policy
from holdshort.request.http import Request
from tests.support import sdks
from tests.support.forge import Forge
from tests.support.origin import Origin
from tests.support.product import Product
from tests.support.requirements import requires
from tests.support.waiting import eventually

POLICY = """
packs:
  mcp: {at: [mcp.example.com/mcp]}
  kubernetes: {at: [k8s.example.com]}
rules:
  - name: closed-server
    match: {host: closed.example.com}
    deny: That server is closed.
  - name: frozen-repository
    match: {host: github.com, method: POST, path: /octo/frozen.git/git-receive-pack}
    deny: That repository is frozen.
"""
REASON = "Refund <half> & no more"
PROGRAMS = {"curl": requires("curl"), "node": requires("node")}
AN_HOUR = 3600
LONGEST_WAITS = {"stripe": 72, "slack": 27, "pygithub": 13, "openai_upload": 540, "anthropic": 540}
LONGEST_WAITS |= dict.fromkeys(["s3", "ses_raw_mail", "dynamodb", "ec2", "aws_lambda"], 54)
NOT_INHERITED = ("AWS_", "OPENAI_", "ANTHROPIC_", "SSL_CERT_", "NODE_")


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dialects")
    flags = ("--max-body", "1MiB", "--max-upload", "4MiB")
    with Origin() as origin, Product(folder, origin, *flags, wait="0s", policy=POLICY) as product:
        yield product


@pytest.fixture
def configure(product, monkeypatch):
    """Give this process the proxy, and its CA in the one variable named."""
    for name in list(os.environ):
        if name.upper().endswith(("_PROXY", "_CA_BUNDLE")) or name.startswith(NOT_INHERITED):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HTTPS_PROXY", product.proxy_url)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    return lambda variable: monkeypatch.setenv(variable, str(product.ca_file))


def failure(write, *arguments):
    """What the caller sees on printing the client's error."""
    with pytest.raises(Exception, match="Holdshort") as raised:
        write(*arguments)
    return str(raised.value)


def visits(product, hold):
    """How many requests have come to this hold."""
    marker = os.urandom(8).hex()
    with product.client() as client:
        client.get(f"http://{marker}.example.com/")
    eventually(lambda: marker in product.stdout(), "the log to catch up")
    return sum(line.get("hold") == hold["id"] and "rule" in line for line in product.log())


def live_through_both_decisions(product, write, effects):
    """`write` takes "first" or "second". `effects` counts those that reached the origin."""
    admin, before = product.admin, len(product.admin.holds())

    pending = failure(write, "first")
    approved = admin.wait_for_hold()
    assert "has not sent this request" in pending
    assert approved["id"] in pending
    assert effects() == 0
    admin.approve(approved).raise_for_status()
    answer = write("first")
    admin.wait_for(approved, state="sent")

    failure(write, "second")
    rejected = admin.wait_for_hold()
    admin.reject(rejected, REASON).raise_for_status()
    assert f"rejected hold {rejected['id']}. Reason: {REASON}." in failure(write, "second")

    assert effects() == 1
    assert len(admin.holds()) == before + 2
    assert visits(product, rejected) == 2, "the client retried by itself"
    return answer


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=PROGRAMS.get(name, ())) for name in sdks.SDKS]
)
def test_a_client_reads_pending_and_rejected_and_one_approval_has_one_effect(
    name, product, origin, configure, unique
):
    sdk = sdks.SDKS[name]
    configure(sdk.trusts)
    origin.answer(None, sdk.answer)

    def effects():
        if name.startswith("mcp"):
            return sum(b"tools/call" in each.body for each in origin.requests)
        return len(origin.requests)

    answer = live_through_both_decisions(product, lambda word: sdk.write(unique + word), effects)

    assert answer == sdks.OK
    as_sent = Request("POST", "https", "example.com", 443, "/", tuple(origin.requests[0].headers))
    one_try = client_timeouts.of(as_sent, load_policy(None), AN_HOUR).seconds
    assert one_try == LONGEST_WAITS.get(name, AN_HOUR)


def push(forge, *arguments):
    try:
        return forge.git("push", "origin", *arguments)
    except subprocess.CalledProcessError as error:
        raise sdks.Failed(error.stderr.decode()) from None


@requires("git")
@pytest.mark.parametrize("size", [10, 2 << 20], ids=["small", "large"])
def test_git_reads_pending_and_rejected_and_one_approval_has_one_effect(
    product, origin, tmp_path, unique, size
):
    forge = Forge(product, tmp_path, unique)
    commit = forge.commit(size)

    live_through_both_decisions(
        product,
        lambda branch: push(forge, f"HEAD:refs/heads/{branch}"),
        lambda: sum(b"report-status" in each.body for each in origin.requests),
    )

    assert forge.remote("rev-parse", "first") == commit
    assert forge.remote("branch", "--list", "second") == ""


@requires("git")
def test_a_push_denied_at_its_headers_fails_on_every_ref(product, tmp_path):
    forge = Forge(product, tmp_path, "frozen")
    forge.commit(10)

    shown = failure(push, forge, "HEAD:main", "HEAD:old")

    assert "That repository is frozen." in shown
    assert shown.count("[remote rejected]") == 2


@requires("git")
def test_a_push_too_large_to_hold_ends_and_says_why(product, tmp_path, unique):
    forge = Forge(product, tmp_path, unique)
    commit = forge.commit(12 << 20)

    shown = failure(lambda: push(forge, "HEAD:main"))

    assert "[remote rejected]" in shown
    assert "larger than 4 MiB" in shown
    assert forge.remote("rev-parse", "main") != commit


@requires("git")
def test_git_shows_why_a_fetch_is_denied(product, tmp_path, unique):
    forge = Forge(product, tmp_path, unique)

    with pytest.raises(subprocess.CalledProcessError) as raised:
        forge.git("fetch", "https://closed.example.com/shop.git")

    assert b"That server is closed." in raised.value.stderr


def test_a_tool_call_denied_at_its_headers_is_a_failed_result(configure, origin):
    configure("SSL_CERT_FILE")

    with pytest.raises(sdks.Failed, match="That server is closed"):
        sdks.call_tool("any", "2026-07-28", "https://closed.example.com/mcp")

    origin.assert_untouched()
