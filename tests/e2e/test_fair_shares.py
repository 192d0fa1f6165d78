"""One agent cannot stop another, or a kill. These assert on order and outcome, never on time."""

import select
import smtplib
import socket
from contextlib import ExitStack, suppress

import pytest

from tests.e2e.test_gateway import client_of
from tests.support import wire
from tests.support.noise import MIB, card_like, gzipped, head, post, with_descriptors
from tests.support.origin import Answer, Origin, Pause
from tests.support.product import Product
from tests.support.waiting import PATIENCE, eventually

SHOP = "http://shop.example.com"
DESCRIPTORS = 256
POLICY = """
tunnel: [db.example.com]
rules: [{name: search, match: {path: /search}, when: has(body.q), tier: 0, effect: read}]
"""
NOW = {"Holdshort-Wait": "0"}


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    flags = ("--gateway", "--monitor", "127.0.0.1:0")
    flags += ("--smtp", "127.0.0.1:0", "--smtp-relay", "mail.example.com:587")
    options = {"policy": POLICY, "command": with_descriptors(DESCRIPTORS)}
    folder = tmp_path_factory.mktemp("fair")
    with Origin(http2=False) as origin, Product(folder, origin, *flags, **options) as product:
        yield product


@pytest.fixture
def noisy(product, unique):
    """The token of an agent named `unique`, so that no test meets what another left under way."""
    return product.person("agent", unique).token


@pytest.fixture
def quiet(product):
    with client_of(product, product.person("agent", "quiet").token) as client:
        yield client


@pytest.fixture
def send(product, admin):
    """Opens a connection, sends the bytes, and leaves it open until the test ends."""

    def send(data, address=product.proxy_address):
        host, port = address.removeprefix("http://").split(":")
        sock = stack.enter_context(socket.create_connection((host, int(port)), PATIENCE))
        with suppress(ConnectionError):
            sock.sendall(data)
        return sock

    with ExitStack() as stack:
        yield send


def status(sock):
    return wire.read_reply(sock).headers["holdshort-status"]


def answered(socks):
    return select.select(socks, [], [], 0)[0]


def assert_others_are_served(product, quiet):
    assert product.cli("kill", "--agent", "quiet").returncode == 0
    assert quiet.post(SHOP).headers["holdshort-status"] == "killed"
    assert quiet.get(f"{SHOP}/quiet").status_code == 200


def test_stalled_uploads_fill_only_their_agents_memory_until_it_is_killed(
    product, send, noisy, quiet, unique
):
    upload = post(noisy, SHOP, bytes(62 * MIB))[:-1]
    stalled = [send(upload) for _ in range(5)]
    (refused,) = eventually(lambda: answered(stalled), "the agent's share to be full")
    assert status(refused) == "overloaded"
    stalled.remove(refused)

    reply = quiet.post(SHOP, content=b"x" * (10 * MIB), headers=NOW)
    assert reply.headers["holdshort-status"] == "pending"
    assert wire.read_reply(send(head(noisy, f"GET {SHOP}/"))).status == 200

    product.admin.kill(agent=unique)
    assert [status(each) for each in stalled] == ["killed"] * 4
    product.admin.resume()
    assert status(send(post(noisy, SHOP, b"x" * (10 * MIB), "Holdshort-Wait: 0"))) == "pending"


def test_what_a_waiting_body_inflates_to_counts_against_its_agent(product, send, noisy, unique):
    request = gzipped(noisy, f"{SHOP}/{unique}", b"a " * (30 * MIB), "Idempotency-Key: once")
    retries = [send(request) for _ in range(6)]

    eventually(lambda: len(answered(retries)) == 2, "those past 256 MiB to be refused")
    product.admin.kill(agent=unique)

    assert sorted(map(status, retries)) == ["killed"] * 4 + ["overloaded"] * 2


def test_slow_bodies_hold_up_no_other_agent_and_a_kill_ends_their_work(
    product, send, noisy, quiet, unique
):
    request = gzipped(noisy, SHOP, card_like(60 * MIB), "Holdshort-Wait: 0")
    slow = [send(request) for _ in range(3)]

    for number in range(5):
        reply = quiet.post(f"{SHOP}/{number}", content=b"x" * 5000, headers=NOW)
        assert reply.headers["holdshort-status"] == "pending"
    assert not answered(slow)

    product.admin.kill(agent=unique)
    assert [status(each) for each in slow] == ["killed"] * 3
    product.admin.resume()
    # It needs one of the threads that they had.
    assert status(send(post(noisy, SHOP, b"x" * 5000, "Holdshort-Wait: 0"))) == "pending"


def test_a_slow_read_that_begins_under_a_kill_of_writes_still_passes(product, send, noisy, unique):
    stalled = send(post(noisy, SHOP, b"abc")[:-1])
    assert wire.read_reply(send(head(noisy, f"GET {SHOP}/"))).status == 200
    product.admin.kill(agent=unique)
    request = post(noisy, f"{SHOP}/search", b'{"q": 1}', "Content-Type: application/json")
    reading = send(request[:-1])
    assert status(stalled) == "killed"
    # A later body is ended by a later kill, so the read has been looked at and spared.
    later = send(post(noisy, "http://other.example.com/", b"abc")[:-1])
    assert wire.read_reply(send(head(noisy, f"GET {SHOP}/"))).status == 200
    product.admin.kill(host="other.example.com")
    assert status(later) == "killed"

    reading.sendall(request[-1:])

    assert wire.read_reply(reading).status == 200


@pytest.mark.parametrize("port", ["proxy_address", "smtp_address", "admin_url", "monitor_url"])
def test_silent_connections_past_the_descriptor_limit_stop_nobody(product, send, quiet, port):
    for _ in range(DESCRIPTORS + 20):
        send(b"", getattr(product, port))

    mail_under_way(product, product.person("agent", "quiet").token).close()
    assert_others_are_served(product, quiet)


@pytest.mark.parametrize(
    "line",
    [
        f"GET {SHOP}/",
        f"GET {SHOP}/endless",
        "CONNECT shop.example.com:443",
        "CONNECT db.example.com:1",
    ],
    ids=["kept-alive", "unanswered", "unused", "tunnel"],
)
def test_an_agent_past_the_descriptor_limit_loses_only_its_own_connections(
    product, origin, send, noisy, quiet, line
):
    origin.answer("/endless", Answer(after=Pause()))
    request = head(product.person("agent", "quiet").token, f"GET {SHOP}/")
    kept = send(request)
    assert wire.read_reply(kept).status == 200

    for _ in range(DESCRIPTORS + 20):
        send(head(noisy, line))
        quiet.get("http://holdshort.internal/ca.pem")  # by now, the last has said who it is

    assert_others_are_served(product, quiet)
    kept.sendall(request)
    assert wire.read_reply(kept).status == 200


def test_the_origin_connections_of_http2_streams_count_too(product, origin, noisy, quiet):
    origin.answer("/endless", Answer(after=Pause()))
    with ExitStack() as stack:
        for _ in range(3):
            client = stack.enter_context(wire.Http2Client(product, "shop.example.com", noisy))
            with suppress(OSError):
                for _ in range(99):
                    client.send("GET", "/endless")
                client.reply(client.send("GET", "/"))  # the others have been dialled, or refused

        assert_others_are_served(product, quiet)
    assert "accept_failed" not in product.stdout()


def mail_under_way(product, token):
    host, port = product.smtp_address.split(":")
    client = smtplib.SMTP(host, int(port), "agent.example.com", PATIENCE)
    client.login("agent", token)
    client.mail("agent@example.com")
    client.rcpt("someone@example.com")
    assert client.docmd("DATA")[0] == 354
    return client


def test_a_kill_ends_its_agents_mail_that_is_still_arriving(product, noisy, unique):
    other = mail_under_way(product, product.person("agent", "quiet").token)
    killed = mail_under_way(product, noisy)
    with other.sock, killed.sock:
        assert product.admin.kill(agent=unique).json()["stopped"]["count"] == 1

        assert b"[killed]" in killed.getreply()[1]
        other.send(b"Subject: Hello\r\n\r\nHello\r\n.\r\n")
        assert product.admin.wait_for_hold("mail.example.com")["agent"] == "quiet"
        other.close()
        killed.close()
