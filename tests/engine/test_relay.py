"""What the proxy promises the gate about a Permit, and the client about an answer."""

import asyncio
import contextlib
import socket
import struct
import threading
from dataclasses import replace

import httpx
import pytest

from holdshort.base.shares import Shares
from holdshort.request.http import Response
from tests.support import wire
from tests.support.origin import Answer, Pause
from tests.support.waiting import eventually

HOST = "shop.example.com"
SHOP = f"https://{HOST}"
RAW = f"http://{HOST}:81"
LARGE = bytes(range(256)) * (96 << 10)  # 24 MiB: more than the kernel's buffers take
both_versions = pytest.mark.parametrize("http2", [False, True], ids=["http1", "http2"])
every_pairing = pytest.mark.parametrize(
    ("http2", "rig"),
    [(False, True), (True, True), (True, False)],
    ids=["1-to-1", "2-to-2", "2-to-1"],
    indirect=["rig"],
)


def head(line, *headers, version="1.1"):
    return "\r\n".join([f"{line} HTTP/{version}", f"Host: {HOST}", *headers, "", ""]).encode()


def read_head(sock):
    received = b""
    while not received.endswith(b"\r\n\r\n"):
        received += sock.recv(1) or pytest.fail(f"closed after {received!r}")
    return received


@every_pairing
@pytest.mark.parametrize("method", ["POST", "PUT"], ids=["buffered", "streamed"])
@pytest.mark.parametrize("declared", [True, False], ids=["declared", "chunked"])
def test_large_bodies_pass_both_ways_unchanged(rig, http2, method, declared):
    body = LARGE[: 3 << 20]
    rig.origin.answer(None, Answer(body if declared else [body]))

    with rig.client(http2=http2) as agent:
        reply = agent.request(method, SHOP, content=body if declared else iter([body]))

    assert reply.content == body
    assert [request.body == body for request in rig.origin.requests] == [True]
    assert rig.gate.permit().received == len(body)


@every_pairing
def test_an_answer_to_head_keeps_its_length_and_the_connection(rig, http2):
    with rig.client(http2=http2) as agent:
        assert agent.head(SHOP).headers["content-length"] == str(len(agent.get(SHOP).content))

    assert len(rig.origin.connections) == 1


@both_versions
def test_nothing_leaves_if_the_last_check_fails(rig, http2):
    async def forbid(permit):
        permit.may_depart = False

    rig.gate.before_passing = forbid
    with rig.client(http2=http2) as agent:
        assert agent.post(SHOP, content=b"x").headers["holdshort-status"] == "error"

    assert rig.origin.requests == []


def test_a_cut_before_the_permit_is_used_opens_no_connection(rig):
    async def cut(permit):
        permit.caller.cut()

    rig.gate.before_passing = cut
    with rig.client() as agent:
        assert agent.post(SHOP).headers["holdshort-status"] == "error"

    rig.origin.assert_untouched()


def test_a_cut_ends_a_send_that_is_still_in_its_handshake(rig, background):
    with rig.client() as agent:
        call = background(agent.post, f"https://{HOST}:81/")
        with rig.accept() as origin:
            rig.call(rig.gate.permit().caller.cut)

            assert call.result().headers["holdshort-status"] == "error"
            wire.read_until_closed(origin)
    assert not rig.gate.permit().departed


def test_a_cut_drops_what_was_queued_for_a_slow_origin(rig, background):
    with rig.client() as agent:
        call = background(agent.post, RAW, content=LARGE)
        with rig.accept() as origin:
            read_head(origin)
            caller = rig.gate.permit().caller
            rig.call(caller.cut)

            assert len(wire.read_until_closed(origin)) < 1 << 20
        assert call.result().headers["holdshort-status"] == "unknown"
    assert not rig.call(caller.has_left)


@every_pairing
def test_an_answer_that_is_cut_does_not_look_complete(rig, http2):
    rig.origin.answer(None, Answer([b"first", Pause(), b"second"]))
    with rig.client(http2=http2) as agent, agent.stream("GET", SHOP) as reply:
        pieces = reply.iter_raw()
        assert next(pieces) == b"first"
        caller = rig.gate.permit().caller
        rig.call(caller.cut)

        with pytest.raises(httpx.TransportError):
            next(pieces)
    assert rig.call(caller.has_left)


def test_cutting_one_http2_stream_spares_its_neighbour(rig):
    pause = Pause()
    rig.origin.answer(None, Answer(after=pause))
    with wire.Http2Client(rig, HOST) as client:
        doomed, spared = client.send("GET", "/doomed"), client.send("GET", "/spared")
        rig.origin.wait_until(lambda: len(rig.origin.requests) == 2, "both requests")
        rig.call(rig.gate.permit(0).caller.cut)
        pause.release()

        assert (client.reply(doomed).status, client.reply(spared).status) == (502, 200)
    assert len(rig.origin.connections) == 1


@pytest.mark.parametrize("rig", [True, False], ids=["2-to-2", "2-to-1"], indirect=True)
def test_many_http2_streams_are_at_the_origin_at_once(rig):
    pause = Pause()
    rig.origin.answer(None, Answer(after=pause))
    with wire.Http2Client(rig, HOST) as client:
        streams = [client.send("GET", f"/{n}") for n in range(20)]
        rig.origin.wait_until(lambda: len(rig.origin.requests) == 20, "every request")
        pause.release()

        assert {client.reply(stream).status for stream in streams} == {200}


@pytest.mark.parametrize(("method", "ending"), [("POST", "finished"), ("GET", "The client left.")])
def test_only_a_send_that_outlives_its_caller_is_seen_through(rig, method, ending):
    pause = Pause()
    rig.origin.answer(None, Answer(b"done", after=pause))
    with wire.tls_tunnel(rig, HOST) as sock:
        sock.sendall(head(f"{method} /"))
        rig.origin.wait_for_request("/")
    permit = rig.gate.permit()
    eventually(permit.caller.gone.done, "the proxy to notice")

    pause.release()

    assert permit.ending() == ending
    assert permit.received == (4 if method == "POST" else 0)


def test_a_permit_given_after_the_client_left_opens_no_connection(rig):
    asked = threading.Event()

    async def outwait(permit):
        asked.set()
        await permit.caller.gone

    rig.gate.before_passing = outwait
    with wire.tls_tunnel(rig, HOST) as sock:
        sock.sendall(head("POST /"))
        eventually(asked.is_set, "the gate to be asked")
        sock.sendall(b"x" * (1 << 20))  # pipelined bytes must not hide the close behind them

    assert rig.gate.permit().ending() == "The client left."
    rig.origin.assert_untouched()


def test_a_client_that_does_not_read_holds_the_origin_back(rig):
    with wire.dial(rig) as sock:
        sock.sendall(head(f"GET {RAW}/"))
        with rig.accept() as origin:
            read_head(origin)
            origin.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            origin.settimeout(0.5)
            with pytest.raises(TimeoutError):
                [origin.sendall(LARGE) for _ in range(4)]

    assert rig.gate.permit().received < len(LARGE)


def test_an_origin_that_does_not_read_holds_the_client_back(rig):
    with wire.dial(rig) as sock:
        sock.sendall(head(f"PUT {RAW}/", f"Content-Length: {4 * len(LARGE)}"))
        with rig.accept():
            sock.settimeout(0.5)
            with pytest.raises(TimeoutError):
                [sock.sendall(LARGE) for _ in range(4)]


@pytest.mark.parametrize(
    "answer",
    [
        b"HTTP/1.1 200 OK\r\n\r\nwhole",
        b"HTTP/1.0 200 OK\r\nHoldshort-Status: pending\r\nX-Fold: a\r\n b\r\n\r\nwhole",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nwhole\r\n0\r\nX-Sum: 1\r\n\r\n",
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nwhole",
    ],
    ids=["until-close", "old-style", "trailers", "interim"],
)
def test_each_way_to_frame_an_answer_is_understood(rig, background, answer):
    with rig.client() as agent:
        call = background(agent.get, RAW)
        with rig.accept() as origin:
            read_head(origin)
            origin.sendall(answer)

        assert call.result().text == "whole"
        assert "holdshort-status" not in call.result().headers


@pytest.mark.parametrize(
    "answer",
    [
        b"",
        b"SSH-2.0\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nX: a\0b\r\n\r\n",
        b"HTTP/1.1 200 " + b"a" * 310_000,
    ],
    ids=["none", "not-http", "nul", "endless"],
)
def test_an_unreadable_answer_leaves_the_request_in_doubt(rig, background, answer):
    with rig.client() as agent:
        call = background(agent.post, RAW)
        with rig.accept() as origin:
            read_head(origin)
            origin.sendall(answer)

        assert call.result().headers["holdshort-status"] == "unknown"
        assert agent.get(f"http://{HOST}/").status_code == 200


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_an_origins_reset_is_not_taken_for_the_end_of_its_answer(rig, version):
    with wire.dial(rig) as sock:
        sock.sendall(head(f"GET {RAW}/", version=version))
        with rig.accept() as origin:
            read_head(origin)
            origin.sendall(b"HTTP/1.1 200 OK\r\n\r\nhalf")
            read_head(sock)
            origin.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

        if version == "1.0":
            with pytest.raises(ConnectionResetError):
                list(iter(lambda: sock.recv(100), b""))
        else:
            assert not wire.read_until_closed(sock).endswith(b"0\r\n\r\n")
    assert rig.gate.permit().ending() != "finished"


def test_an_origin_may_answer_before_the_upload_ends(rig):
    with wire.dial(rig) as sock:
        sock.sendall(head(f"PUT {RAW}/", "Content-Length: 10") + b"half")
        with rig.accept() as origin:
            read_head(origin)
            origin.sendall(b"HTTP/1.1 401 No\r\nContent-Length: 0\r\n\r\n")
            assert wire.read_reply(sock).status == 401

        sock.sendall(b"-whole" + head(f"GET http://{HOST}/next"))
        assert wire.read_reply(sock).status == 200
    assert rig.origin.seen() == ["GET /next"]


@pytest.mark.parametrize("method", ["POST", "PUT"], ids=["buffered", "streamed"])
def test_a_client_that_expects_100_is_invited(rig, method):
    with wire.tls_tunnel(rig, HOST) as sock:
        sock.sendall(head(f"{method} /", "Expect: 100-continue", "Content-Length: 2"))
        assert read_head(sock).startswith(b"HTTP/1.1 100 ")
        sock.sendall(b"hi")
        assert wire.read_reply(sock).status == 200

    assert rig.origin.received() == head(f"{method} /", "Content-Length: 2") + b"hi"


@both_versions
def test_a_stored_answer_is_replayed_with_no_send(rig, http2):
    async def replay(_):
        return Response(201, "Created", (("X-Id", "7"),), LARGE[:200_000])

    rig.gate.before_passing = replay
    with rig.client(http2=http2) as agent:
        reply = agent.put(SHOP, content=LARGE[:600_000])

    assert (reply.status_code, reply.headers["x-id"], len(reply.content)) == (201, "7", 200_000)
    rig.origin.assert_untouched()


def test_an_agents_held_bodies_share_one_budget(rig, background):
    held = []

    async def hold(permit):
        held.append(permit)
        await permit.caller.gone

    rig.gate.before_passing = hold
    upload = head(f"POST http://{HOST}/", f"Content-Length: {len(LARGE)}") + LARGE
    with contextlib.ExitStack() as stack, rig.client() as agent:
        for _ in range(10):  # 240 of 256 MiB
            stack.enter_context(wire.dial(rig)).sendall(upload)
        eventually(lambda: len(held) == 10, "ten bodies to be held")

        assert agent.post(SHOP, content=LARGE).headers["holdshort-status"] == "overloaded"

        stack.close()
        rig.gate.permit(9).ending()
        rig.gate.before_passing = None
        assert agent.post(SHOP, content=LARGE[: 17 << 20]).status_code == 200


def test_the_heads_of_requests_under_way_count_even_once_their_clients_have_left(rig):
    held, over = [], Pause()

    async def hold(permit):
        held.append(permit)
        await over.wait()

    rig.gate.before_passing = hold
    rig.proxy._memory = replace(rig.proxy._memory, heads=Shares(300 << 10))
    request = head(f"GET http://{HOST}/", "X-Long: " + "x" * (50 << 10))
    for count in (1, 2):
        with wire.dial(rig) as sock:
            sock.sendall(request)
            eventually(lambda count=count: len(held) == count, "it to reach the gate")

    with wire.dial(rig) as sock:
        sock.sendall(request)
        assert wire.read_reply(sock).headers["holdshort-status"] == "overloaded"
    over.release()
    rig.gate.permit(1).ending()


def test_closing_lets_answers_finish_and_drops_idle_clients_at_once(rig):
    pause = Pause()
    rig.origin.answer(None, Answer(after=pause))
    with wire.tls_tunnel(rig, HOST) as idle, wire.tls_tunnel(rig, HOST) as busy:
        busy.sendall(head("POST /"))
        rig.origin.wait_for_request("/")

        closing = rig.start(rig.proxy.close(60))

        assert wire.read_until_closed(idle) == b""
        pause.release()
        assert wire.read_reply(busy).status == 200
        closing.result()
    assert rig.gate.permit().endings == ["finished"]


def test_closing_ends_what_outlasts_the_grace(rig):
    async def never(permit):
        if permit.request.path == "/stuck":
            await asyncio.Event().wait()

    rig.gate.before_passing = never
    rig.origin.answer(None, Answer(after=Pause()))
    with wire.Http2Client(rig, HOST) as client:
        stuck, sent = client.send("POST", "/stuck"), client.send("POST", "/sent")
        rig.origin.wait_for_request("/sent")

        closing = rig.start(rig.proxy.close(0))

        assert client.reply(sent).headers["holdshort-status"] == "unknown"
        closing.result()
        assert rig.gate.permit().endings == ["Holdshort is shutting down."]
        assert client.reply(stuck) is None
