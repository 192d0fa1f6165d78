"""Clients that know nothing of the proxy."""

import pytest

from tests.support.pod import DB, OUTSIDER, PYTHON, output
from tests.support.requirements import requires

AIOHTTP = """
import aiohttp, asyncio, sys
async def main():
    async with aiohttp.request(*sys.argv[1:]) as reply:
        print(await reply.text())
asyncio.run(main())
"""
FETCH = """
const [, method, url] = process.argv
fetch(url, {method}).then(reply => reply.text()).then(console.log)
"""
LISTEN_FIRST = """
import socket, sys
with socket.create_connection((sys.argv[1], int(sys.argv[2]))) as sock:
    sock.sendall(sock.recv(99).upper())
    sock.recv(99)
"""
CURL = ("curl", "-sS", "-X")
ANSWER = '{"from": "origin"}'


@pytest.mark.parametrize(
    "client",
    [
        pytest.param(CURL, id="curl"),
        pytest.param((PYTHON, "-c", AIOHTTP), id="aiohttp"),
        pytest.param(("node", "-e", FETCH), id="fetch", marks=requires("node")),
    ],
)
@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://shop.example.com", "shop"),
        ("http://shop.example.com", "plain_shop"),
        ("https://six.example.com", "shop6"),
    ],
)
def test_a_read_passes_and_a_write_waits_for_approval(pod, client, url, name, unique):
    origin = getattr(pod, name)
    assert pod.agent(*client, "GET", f"{url}/orders").strip() == ANSWER

    writing = pod.start(*client, "POST", f"{url}/{unique}")
    hold = pod.admin.wait_for_hold(unique)

    assert (hold["url"], origin.seen()) == (f"{url}/{unique}", ["GET /orders"])
    pod.admin.approve(hold).raise_for_status()
    assert output(writing).strip() == ANSWER
    assert origin.seen() == ["GET /orders", f"POST /{unique}"]


def test_a_direct_address_is_judged_as_that_address(pod):
    writing = pod.start(*CURL, "POST", f"http://{OUTSIDER}:443/search")
    hold = pod.admin.wait_for_hold("/search")

    assert hold["url"] == f"http://{OUTSIDER}:443/search"
    pod.admin.approve(hold).raise_for_status()
    assert (output(writing), pod.outsiders[0].seen()) == (ANSWER, ["POST /search"])


@pytest.mark.parametrize(("host", "version"), [("github.com", "1.1"), ("shop.example.com", "2")])
def test_only_a_forge_is_kept_off_http2_for_the_sake_of_git(pod, host, version):
    spoken = ("-o", "/dev/null", "-w", "%{http_version}", "--resolve", f"{host}:443:{OUTSIDER}")

    assert pod.agent(*CURL, "GET", f"https://{host}/", *spoken) == version


def test_the_agent_api_has_its_usual_name(pod):
    assert "BEGIN CERTIFICATE" in pod.agent(*CURL, "GET", "http://holdshort.internal/ca.pem")
    assert pod.resolver.asked == []


def test_lookups_over_tcp_work_too(pod):
    lookup = ("env", "RES_OPTIONS=use-vc", "getent", "ahostsv4")

    assert DB in pod.agent(*lookup, "db.example.com")
    assert pod.agent(*lookup, "denied.example.com") == ""
    assert pod.resolver.asked == ["db.example.com"]


def test_a_tunnelled_host_shows_its_own_certificate(pod):
    only_the_origins = ("--cacert", pod.folder / "origin-ca.pem")
    only_the_origins[1].chmod(0o644)

    assert pod.agent(*CURL, "POST", "https://mirror.example.com/", *only_the_origins) == ANSWER
    assert "(60)" in pod.agent(*CURL, "GET", "https://shop.example.com/", *only_the_origins)


@pytest.mark.parametrize(("host", "port"), [("db.example.com", 3306), (DB, 5432)])
def test_a_tunnel_carries_a_server_that_speaks_first_until_a_kill(pod, host, port):
    client = pod.start(PYTHON, "-c", LISTEN_FIRST, host, str(port))
    with pod.databases[port].accept()[0] as server:
        server.sendall(b"welcome")
        assert server.recv(99) == b"WELCOME"

        assert pod.admin.kill(host=host).json()["cut"]["count"] == 1

        with pytest.raises(ConnectionResetError):
            server.recv(99)
    assert "ConnectionResetError" in output(client)
