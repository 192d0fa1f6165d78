"""A peer that goes quiet is given up on. Each test shortens one limit."""

import pytest

from holdshort_addons.engine import exchange, relay
from holdshort_addons.engine.internals import origin as origin_wire
from holdshort_addons.engine.internals import wire as any_wire
from tests.engine.test_relay import HOST, LARGE, RAW, head, read_head
from tests.support import wire
from tests.support.origin import Answer, Pause

MOMENT = 0.05


def test_a_body_that_stops_arriving_is_refused(rig, monkeypatch):
    monkeypatch.setattr(exchange, "_SILENCE_SECONDS", MOMENT)
    with wire.tls_tunnel(rig, HOST) as sock:
        sock.sendall(head("POST /", "Content-Length: 10") + b"half")

        reply = wire.read_reply(sock)

    assert (reply.status, reply.headers["holdshort-status"]) == (408, "error")
    rig.origin.assert_untouched()


def test_a_send_whose_client_left_does_not_wait_for_ever(rig, monkeypatch):
    monkeypatch.setattr(relay, "_ORPHAN_SECONDS", MOMENT)
    rig.origin.answer(None, Answer(after=Pause()))
    with wire.tls_tunnel(rig, HOST) as sock:
        sock.sendall(head("POST /"))
        rig.origin.wait_for_request("/")

    assert "the origin did not finish its answer" in rig.gate.permit().ending()


def test_an_origin_that_stops_reading_is_cut_off(rig, background, monkeypatch):
    monkeypatch.setattr(any_wire, "_STALL_SECONDS", MOMENT)
    with rig.client() as agent:
        call = background(agent.post, RAW, content=LARGE)
        with rig.accept() as origin:
            assert call.result().headers["holdshort-status"] == "unknown"
            assert len(wire.read_until_closed(origin)) < len(LARGE)

    assert rig.gate.permit().ending() == "The origin stopped reading."


def test_a_client_that_stops_reading_is_cut_off(rig, monkeypatch):
    monkeypatch.setattr(any_wire, "_STALL_SECONDS", MOMENT)
    with wire.dial(rig) as sock:
        sock.sendall(head(f"GET {RAW}/"))
        with rig.accept() as origin:
            read_head(origin)
            origin.sendall(b"HTTP/1.1 200 OK\r\n\r\n")

            with pytest.raises(ConnectionError):
                [origin.sendall(LARGE) for _ in range(4)]

        assert not wire.read_until_closed(sock).endswith(b"0\r\n\r\n")
    assert rig.gate.permit().ending() != "finished"


def test_an_origin_that_never_finishes_its_handshake_is_sent_nothing(rig, background, monkeypatch):
    monkeypatch.setattr(origin_wire, "_HANDSHAKE_SECONDS", MOMENT)
    with rig.client() as agent:
        call = background(agent.post, f"https://{HOST}:81/")
        with rig.accept():
            assert call.result().headers["holdshort-status"] == "error"

    assert "did not finish its handshake" in rig.gate.permit().ending()
    assert not rig.gate.permit().departed
