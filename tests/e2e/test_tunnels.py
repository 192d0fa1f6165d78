"""`tunnel` entries, reached by CONNECT."""

import os
import socket
import ssl
import struct

import pytest

from tests.support import stores, wire
from tests.support.origin import Origin
from tests.support.product import Product
from tests.support.waiting import PATIENCE, eventually

POLICY = """
tunnel: [mirror.example.com, "*.db.example.com:5432", 127.0.0.1, localhost, down.example.com]
rules:
  - {match: {host: secret.db.example.com}, deny: Not that one.}
"""
DB = "one.db.example.com:5432"


@pytest.fixture(scope="module")
def listener():
    with socket.create_server(("127.0.0.1", 0)) as sock:
        sock.settimeout(PATIENCE)
        yield sock


@pytest.fixture(scope="module")
def routes(listener):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        yield [
            f":5432:127.0.0.1:{listener.getsockname()[1]}",
            f"down.example.com::127.0.0.1:{deaf.getsockname()[1]}",
            "127.0.0.1:::",
            "localhost:::",
        ]


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory, routes):
    with Origin() as origin:
        options = {"policy": POLICY, "connect_to": [*routes, f"::{origin.address}"]}
        with Product(tmp_path_factory.mktemp("tunnels"), origin, **options) as product:
            yield product


@pytest.fixture
def ends(product, listener):
    with wire.tunnel(product, DB) as client, listener.accept()[0] as server:
        server.settimeout(PATIENCE)
        yield client, server


def events_about(admin, host, count):
    def found():
        events = admin.get("/v1/audit", limit=500).json()["events"]
        events = [event for event in events if event.get("host") == host]
        return len(events) >= count and events

    return eventually(found, f"{count} events about {host}")


def origins_trust(origin):
    return ssl.create_default_context(cadata=origin.authority.certificate_pem.decode())


def test_tls_passes_unread_and_a_write_is_not_held(product, origin):
    sock = wire.tunnel(product, "mirror.example.com:443")
    with origins_trust(origin).wrap_socket(sock, server_hostname="mirror.example.com") as tls:
        tls.sendall(b"DELETE /x HTTP/1.1\r\nHost: mirror.example.com\r\n\r\n")
        assert wire.read_reply(tls).status == 200
    assert origin.seen() == ["DELETE /x"]


def test_the_server_may_speak_first_and_the_tunnel_is_audited(product, listener, admin, unique):
    host = f"{unique}.db.example.com"
    with wire.tunnel(product, f"{host}:5432") as client, listener.accept()[0] as server:
        assert [event["type"] for event in events_about(admin, host, 1)] == ["tunnel.opened"]
        server.sendall(b"hello")
        assert client.recv(99) == b"hello"
        client.sendall(b"bye")
        client.shutdown(socket.SHUT_WR)
        assert wire.read_until_closed(server) == b"bye"
        server.sendall(b"last")
        server.close()
        assert wire.read_until_closed(client) == b"last"

    opened, closed = events_about(admin, host, 2)
    assert (closed["type"], closed["tunnel"]) == ("tunnel.closed", opened["tunnel"])
    assert (closed["port"], closed["bytes_sent"], closed["bytes_received"]) == (5432, 3, 9)
    assert "reason" not in closed


def test_bytes_sent_with_the_connect_are_kept(product, listener):
    with wire.dial(product) as client:
        client.sendall(f"CONNECT {DB} HTTP/1.1\r\n\r\n\r\nearly".encode())
        with listener.accept()[0] as server:
            assert server.recv(99) == b"\r\nearly"


def test_much_data_passes_intact_both_ways_at_once(ends, background):
    payloads = [b"\0" + os.urandom(24 << 20) for _ in ends]

    def pour(sock, payload):
        sock.sendall(payload)
        sock.shutdown(socket.SHUT_WR)

    def drain(sock):
        with sock.makefile("rb") as stream:
            return stream.read()

    pours = [background(pour, *each) for each in zip(ends, payloads, strict=True)]
    intact = [drain(sock) == sent for sock, sent in zip(ends, reversed(payloads), strict=True)]

    assert intact == [True, True]
    assert [each.result() for each in pours] == [None, None]


def test_a_reset_is_passed_on_as_a_reset_after_the_last_words(ends):
    client, server = ends
    server.sendall(b"fatal")
    server.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    server.close()

    assert client.recv(99) == b"fatal"
    with pytest.raises(ConnectionResetError):
        client.recv(99)


@pytest.mark.parametrize(
    "scope", [{}, {"level": "all"}, {"host": "one.db.example.com"}, {"rule": "tunnel"}]
)
def test_a_kill_cuts_open_tunnels_and_refuses_new_ones(product, ends, admin, scope):
    client, server = ends
    assert admin.kill(host="other.example.com").json()["cut"]["count"] == 0
    client.sendall(b"\0before")
    assert server.recv(99) == b"\0before"

    assert admin.kill(**scope).json()["cut"]["count"] == 1

    for end in ends:
        with pytest.raises(ConnectionResetError):
            end.recv(99)
    with wire.dial(product) as sock:
        assert wire.connect(sock, DB).headers["holdshort-status"] == "killed"


def test_a_kill_stops_a_tunnel_that_is_still_connecting(product, listener, admin, background):
    host = "slow.db.example.com"
    listener.listen(0)  # with its one place taken, the kernel ignores further callers
    with socket.create_connection(listener.getsockname()), wire.dial(product) as sock:
        asking = background(wire.connect, sock, f"{host}:5432")
        events_about(admin, host, 1)

        assert admin.kill().json()["stopped"]["count"] == 1

        assert asking.result().headers["holdshort-status"] == "killed"
        listener.accept()[0].close()
    listener.listen()


def test_another_server_name_does_not_pass_in_a_listed_hosts_tunnel(product, origin):
    with wire.tunnel(product, "mirror.example.com:443") as sock, pytest.raises(ConnectionError):
        origins_trust(origin).wrap_socket(sock, server_hostname="shop.example.com")

    assert origin.received() == b""


def test_another_host_header_does_not_pass_either(product, origin):
    with wire.tunnel(product, "mirror.example.com:80") as sock:
        sock.sendall(b"POST / HTTP/1.1\r\nHost: shop.example.com\r\n\r\n")
        assert wire.read_reply(sock) is None

    assert origin.received() == b""


def test_a_port_that_is_not_listed_is_read_as_usual(product, origin):
    with wire.tunnel(product, "one.db.example.com:22") as sock:
        sock.sendall(b"SSH-2.0-client\r\n")
        assert wire.read_reply(sock).status == 400
    origin.assert_untouched()


def test_no_tunnel_opens_unrecorded(product, origin):
    with stores.locked(product.data_dir), wire.dial(product) as sock:
        reply = wire.connect(sock, "mirror.example.com:443")
    eventually(lambda: product.anonymous.get("/readyz").is_success, "the store to be back")

    assert (reply.status, reply.headers["holdshort-status"]) == (403, "error")
    origin.assert_untouched()


def test_a_denied_host_gets_no_tunnel(product):
    with wire.dial(product) as sock:
        reply = wire.connect(sock, "secret.db.example.com:5432")

    assert (reply.status, reply.headers["holdshort-status"]) == (403, "denied")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_no_tunnel_leads_to_holdshorts_own_listeners(product, host):
    for address in (product.admin_url, product.proxy_address):
        with wire.dial(product) as sock:
            reply = wire.connect(sock, f"{host}:{address.rpartition(':')[2]}")
        assert (reply.status, b"Holdshort's own" in reply.body) == (403, True)


def test_a_host_that_is_down_is_not_reported_as_connected(product):
    with wire.dial(product) as sock:
        reply = wire.connect(sock, "down.example.com:22")

    assert (reply.status, b"Connection refused" in reply.body) == (502, True)


def test_a_revoked_token_and_a_shutdown_each_end_a_tunnel(launch, routes, listener):
    product = launch("--gateway", "--grace", "0s", policy=POLICY, connect_to=routes)

    def open_as(name):
        client = wire.dial(product)
        credentials = f"Proxy-Authorization: Bearer {product.person('agent', name).token}"
        client.sendall(f"CONNECT {DB} HTTP/1.1\r\n{credentials}\r\n\r\n".encode())
        assert wire.read_reply(client, "CONNECT").status == 200
        return client, listener.accept()[0]

    first, second = open_as("agent-1"), open_as("agent-2")
    (token,) = (e["token"] for e in product.audit() if e.get("person") == "agent-1")

    assert product.cli("token", "revoke", token, "--data-dir", product.data_dir).returncode == 0
    assert [wire.read_until_closed(end) for end in first] == [b"", b""]
    second[0].sendall(b"\0still")
    assert second[1].recv(99) == b"\0still"

    assert product.stop() == 0
    closed = [event["agent"] for event in product.audit() if event["type"] == "tunnel.closed"]
    assert closed == ["agent-1", "agent-2"]
    for end in (*first, *second):
        end.close()
