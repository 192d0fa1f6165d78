"""What a new policy does to tunnels, WebSockets and uploads that are already open."""

import signal
import socket

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support import wire
from tests.support.origin import Origin
from tests.support.product import Product
from tests.support.sockets import SocketOrigin, threaded_trust
from tests.support.waiting import PATIENCE, eventually

CHAT = "chat.example.com"
TUNNELS = "tunnel: [one.example.com, two.example.com]\n"


def sockets(says, name="feed"):
    match = f"{{host: {CHAT}, operation: websocket}}"
    return f"rules: [{{name: {name}, match: {match}, {says}}}]\n"


def uploads(says):
    return f"rules: [{{name: files, match: {{method: PUT}}, {says}}}]\n"


@pytest.fixture(scope="module")
def listener():
    with socket.create_server(("127.0.0.1", 0)) as sock:
        sock.settimeout(PATIENCE)
        yield sock


@pytest.fixture(scope="module")
def chat():
    with SocketOrigin(CHAT) as origin:
        yield origin


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory, listener, chat):
    with Origin(chat.authority) as origin:
        routes = [f":5432:127.0.0.1:{listener.getsockname()[1]}", f"{CHAT}::{chat.address}"]
        options = {"policy": "version: 1", "connect_to": [*routes, f"::{origin.address}"]}
        with Product(tmp_path_factory.mktemp("cuts"), origin, **options) as product:
            yield product
            assert [line for line in product.log() if line["event"].endswith("fault")] == []


@pytest.fixture
def load(product, admin):
    def version():
        return admin.get("/v1/status").json()["policy_version"]

    def load(text):
        before = version()
        # A wait of its own gives each policy a new version.
        product.policy_file.write_text(f"{text}defaults: {{wait: {len(product.log()) + 1}s}}\n")
        product.process.send_signal(signal.SIGHUP)
        eventually(lambda: version() != before, "the reload")

    return load


@pytest.fixture
def dial(product, chat, unique):
    chat.reset()
    url, trust = f"wss://{CHAT}/{unique}", threaded_trust(product)
    return lambda: connect(url, proxy=product.proxy_url, ssl=trust, open_timeout=PATIENCE)


def echo(talk, text):
    talk.send(text)
    return talk.recv(PATIENCE)


def closing(talk):
    with pytest.raises(ConnectionClosed) as closed:
        talk.recv(PATIENCE)
    return closed.value.rcvd


def assert_audited(admin, type_, reason):
    def reasons():
        events = admin.get("/v1/audit", limit=500).json()["events"]
        return [each.get("reason", "") for each in events if each["type"] == type_]

    eventually(lambda: any(reason in each for each in reasons()), f"{type_}: {reason}")


@pytest.mark.parametrize(
    ("policy", "reason"),
    [
        ("tunnel: [two.example.com, one.example.com:22]\n", "it must be judged again"),
        (TUNNELS + "rules: [{name: off, match: {host: one.example.com}, deny: No.}]\n", '"off"'),
        (TUNNELS + "hosts: {allow: [two.example.com]}\n", '"hosts.others" now denies'),
    ],
    ids=["unlisted", "denied", "not allowed"],
)
def test_only_the_tunnel_that_would_no_longer_open_is_cut(
    product, admin, listener, load, policy, reason
):
    load(TUNNELS)
    with (
        wire.tunnel(product, "one.example.com:5432") as client,
        listener.accept()[0] as server,
        wire.tunnel(product, "two.example.com:5432") as other_client,
        listener.accept()[0] as other_server,
    ):
        load(policy)

        for end in (client, server):
            end.settimeout(PATIENCE)
            with pytest.raises(ConnectionResetError):
                end.recv(99)
        other_client.sendall(b"\0still")
        assert other_server.recv(99) == b"\0still"
    assert_audited(admin, "tunnel.closed", reason)


@pytest.mark.parametrize(
    ("policy", "code", "told"),
    [
        (sockets("deny: No more talk."), 1008, "Holdshort: denied. No more talk."),
        (sockets("tier: 1"), 1001, "Holdshort: error. The policy changed"),
        (sockets("tier: 0, messages: gate"), 1001, "Holdshort: error. The policy changed"),
        ("", 1001, "Holdshort: error. The policy changed"),
    ],
    ids=["denied", "held", "gated", "no rule"],
)
def test_a_socket_that_would_no_longer_open_as_it_is_closes(
    admin, chat, dial, load, policy, code, told
):
    load(sockets("tier: 0"))
    with dial() as talk:
        assert echo(talk, "before") == "before"

        load(policy)

        close = closing(talk)
    assert (close.code, close.reason[: len(told)]) == (code, told)
    assert chat.next_socket().until_closed() == ["before"]
    assert_audited(admin, "websocket.closed", "The policy changed")


def test_an_approved_socket_lasts_until_its_tier_rises(admin, dial, load, background, unique):
    load(sockets("tier: 1"))
    opening = background(dial)
    admin.approve(admin.wait_for_hold(unique)).raise_for_status()
    with opening.result() as talk:
        for says in ("tier: 0", "tier: 1"):
            load(sockets(says))
            assert echo(talk, says) == says

        load(sockets("tier: 2"))

        assert closing(talk).code == 1001


@pytest.mark.parametrize("kill_first", [False, True])
def test_a_kill_of_a_rule_reaches_a_socket_that_came_under_it(admin, dial, load, kill_first):
    steps = [lambda: load(sockets("tier: 0", "prices")), lambda: admin.kill(rule="prices")]
    load(sockets("tier: 0"))
    with dial() as talk:
        steps[kill_first]()
        assert echo(talk, "between") == "between"

        steps[not kill_first]()

        assert closing(talk).reason.startswith("Holdshort: killed")


@pytest.mark.parametrize(
    "says", ["tier: 1", "deny: No.", "tier: 0, when: body_size < 9 && has(body.a)"]
)
def test_an_upload_goes_on_only_while_it_passes_unread(product, origin, load, says):
    def send(text):
        sock.sendall(b"%x\r\n%s\r\n" % (len(text), text))
        origin.wait_until(lambda: text in origin.received(), text)

    load(uploads("tier: 0"))
    with wire.tls_tunnel(product, "files.example.com") as sock:
        sock.sendall(b"PUT / HTTP/1.1\r\nHost: files.example.com\r\n")
        sock.sendall(b"Transfer-Encoding: chunked\r\n\r\n")
        send(b"first")
        load(uploads("tier: 0") + TUNNELS)
        send(b"second")

        load(uploads(says))

        reply = wire.read_reply(sock)
    assert reply.headers["holdshort-status"] == "unknown"
    assert b"The policy changed" in reply.body
    origin.wait_until(lambda: origin.connections[0].closed, "the connection close")
    assert not origin.requests[0].complete
