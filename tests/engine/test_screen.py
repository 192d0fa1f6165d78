"""What the gate is shown, and what never gets as far as the gate."""

import pytest

from holdshort.core.gate.refusal import Status
from holdshort_addons.engine.internals import client as client_side
from tests.support import wire

HOST = "shop.example.com"


def get(*headers, target="/", method="GET"):
    return "\r\n".join([f"{method} {target} HTTP/1.1", f"Host: {HOST}", *headers, "", ""]).encode()


def test_the_gate_sees_what_leaves_and_the_agents_notes(rig):
    upgrade = ("Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AA")
    with wire.tunnel(rig, "SHOP.example.com.:80") as sock:
        sock.sendall(get(*upgrade, "Proxy-Connection: close", "Holdshort-Run: 7"))
        assert wire.read_reply(sock).status == 200

    shown = rig.gate.permit().request
    assert shown.origin == f"http://{HOST}"
    assert shown.headers == (("Host", HOST), ("Holdshort-Run", "7"))
    assert rig.origin.received() == get()


@pytest.mark.parametrize("rig", [False], indirect=True)
def test_http2_cookies_are_joined_for_http1(rig):
    with wire.Http2Client(rig, HOST) as client:
        client.reply(client.send("GET", "/", headers=[("cookie", "a=1"), ("cookie", "b=2")]))

    assert rig.origin.received() == get("cookie: a=1; b=2")


@pytest.mark.parametrize(
    "request_bytes",
    [
        pytest.param(get("Connection: X-Dry-Run", "X-Dry-Run: 1"), id="connection-names-a-header"),
        pytest.param(get("Transfer-Encoding: gzip, chunked"), id="two-codings"),
        pytest.param(get("X-Note: a", " b"), id="folded-header"),
        pytest.param(get("X-Note: a\0b"), id="nul"),
        pytest.param(get(target="/a#/b"), id="fragment"),
        pytest.param(get(target="*"), id="asterisk"),
        pytest.param(get(method="head"), id="lower-case-method"),
        pytest.param(get(target=f"http://{HOST}/"), id="other-scheme"),
        pytest.param(get(method="CONNECT", target=f"{HOST}:22"), id="nested-tunnel"),
        pytest.param(b"EHLO agent\r\n", id="smtp"),
    ],
)
def test_an_ambiguous_request_is_refused_and_recorded(rig, request_bytes):
    with wire.tls_tunnel(rig, HOST) as sock:
        sock.sendall(request_bytes)
        reply = wire.read_reply(sock)

    assert reply.status in {400, 403}
    assert rig.gate.refusals == [(Status(reply.headers["holdshort-status"]), HOST)]
    rig.origin.assert_untouched()


def test_an_http2_request_that_ends_short_of_its_length_is_not_sent(rig):
    with wire.Http2Client(rig, HOST) as client:
        reply = client.reply(client.send("GET", "/", headers=[("content-length", "40")]))

    assert reply is None or reply.status == 400
    rig.origin.assert_untouched()


def test_a_refusal_does_not_invite_the_body(rig):
    with wire.tls_tunnel(rig, HOST) as sock:
        sock.sendall(get("Expect: 100-continue", f"Content-Length: {1 << 30}", method="POST"))

        assert wire.read_until_closed(sock).startswith(b"HTTP/1.1 413 ")


def test_a_silent_tunnel_is_closed(rig, monkeypatch):
    monkeypatch.setattr(client_side, "_OPENING_SECONDS", 0.05)
    with wire.tunnel(rig, f"{HOST}:25") as sock:
        assert wire.read_until_closed(sock) == b""

    rig.origin.assert_untouched()


def test_an_idle_connection_is_closed_but_a_waiting_one_is_not(rig, monkeypatch):
    monkeypatch.setattr(client_side, "_IDLE_SECONDS", 0.5)
    with wire.dial(rig) as waiting:
        waiting.sendall(get(target=f"http://{HOST}:81/"))
        with rig.accept() as origin, wire.dial(rig) as idle:
            assert wire.read_until_closed(idle) == b""

            origin.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")
            assert wire.read_reply(waiting).status == 204


@pytest.mark.parametrize("target", ["/ca.pem", "http://holdshort.internal/ca.pem"])
def test_the_agent_api_is_served_without_the_gate(rig, target):
    with wire.dial(rig) as sock:
        sock.sendall(f"GET {target} HTTP/1.0\r\n\r\n".encode())

        assert b"BEGIN CERTIFICATE" in wire.read_reply(sock).body
    assert rig.gate.permits == []
