"""HTTP passes faithfully, and what cannot be read with certainty does not pass."""

import contextlib
import gzip

import pytest

from tests.support import wire
from tests.support.addon import both_listeners
from tests.support.origin import Answer, Origin, Pause
from tests.support.product import Product

HOST = "shop.example.com"
SHOP = f"https://{HOST}"
SMUGGLED = f"DELETE /customers HTTP/1.1\r\nHost: {HOST}\r\n\r\n".encode()
both_versions = pytest.mark.parametrize("http2", [False, True], ids=["http1", "http2"])


def head(line, *headers):
    return "\r\n".join([f"{line} HTTP/1.1", f"Host: {HOST}", *headers, "", ""]).encode()


@both_listeners
def test_an_approved_request_arrives_byte_for_byte(product, admin, origin, unique):
    request = head(
        f"POST /a%2Fb/{unique}?z=1&a=%7e&a=+", "x-B: 1", "X-a: 2", "x-B: 3", "Content-Length: 4"
    )
    request += b"\x00\xff\r\n"
    with wire.tls_tunnel(product, HOST) as sock:
        sock.sendall(request)
        admin.approve(admin.wait_for_hold(unique)).raise_for_status()
        assert wire.read_reply(sock).status == 200

    assert origin.received() == request


@both_listeners
def test_a_write_pipelined_behind_a_read_is_held(product, admin, origin, unique):
    with wire.tls_tunnel(product, HOST) as sock:
        sock.sendall(head("GET /read") + head(f"DELETE /{unique}"))
        admin.wait_for_hold(unique)

    assert origin.received() == head("GET /read")


@both_versions
@both_listeners
def test_server_sent_events_arrive_as_they_are_sent(product, origin, http2):
    pause = Pause()
    events = [b"data: 1\n\n", pause, b"data: 2\n\n"]
    origin.answer("/events", Answer(events, headers={"content-type": "text/event-stream"}))

    with product.client(http2=http2) as agent, agent.stream("GET", f"{SHOP}/events") as reply:
        lines = filter(None, reply.iter_lines())
        assert next(lines) == "data: 1"
        pause.release()
        assert list(lines) == ["data: 2"]


@both_versions
@both_listeners
def test_a_kept_alive_connection_is_reused(product, origin, http2):
    with product.client(http2=http2) as agent:
        assert [agent.get(f"{SHOP}/{n}").status_code for n in range(8)] == [200] * 8

    assert len(origin.connections) == 1


@both_versions
def test_an_origins_early_hints_are_not_taken_for_its_answer(product, origin, http2):
    origin.answer("/page", Answer(b"the page", interim=[103, 103]))

    with product.client(http2=http2) as agent:
        reply = agent.get(f"{SHOP}/page")

    assert (reply.status_code, reply.text) == (200, "the page")


@pytest.mark.parametrize("headers", [[], [("content-length", "0")]], ids=["no-length", "zero"])
@both_listeners
def test_the_body_of_an_http2_get_cannot_become_a_second_request(impatient, headers):
    with wire.Http2Client(impatient, HOST) as client:
        client.reply(client.send("GET", "/search", SMUGGLED, headers=headers))
    origin = impatient.origin
    origin.wait_until(lambda: all(c.closed for c in origin.connections), "the proxy hang up")

    assert origin.seen() in ([], ["GET /search"])
    assert origin.received().count(SMUGGLED) == sum(r.body == SMUGGLED for r in origin.requests)


def test_an_approved_http2_body_with_no_length_is_framed_for_http1(launch):
    with Origin(http2=False) as origin:
        product = launch(origin=origin)
        with wire.Http2Client(product, HOST) as client:
            stream = client.send("POST", "/notes", SMUGGLED)
            product.admin.approve(product.admin.wait_for_hold()).raise_for_status()
            assert client.reply(stream).status == 200

        assert [(r.target, r.body) for r in origin.requests] == [("/notes", SMUGGLED)]


@pytest.mark.parametrize(
    "request_parts",
    [
        {"path": f"/ HTTP/1.1\r\nHost: {HOST}\r\n\r\nDELETE /customers"},
        {"path": "/a b"},
        {"method": "DELETE /customers?"},
        {"headers": [("x-note", "1\r\n\r\n" + SMUGGLED.decode().strip())]},
        {"headers": [("transfer-encoding", "chunked")], "body": b"0\r\n\r\n" + SMUGGLED},
    ],
    ids=["line-in-path", "space-in-path", "space-in-method", "line-in-header", "chunked"],
)
@both_listeners
def test_http2_fields_cannot_inject_http1_syntax(impatient, request_parts):
    with wire.Http2Client(impatient, HOST) as client:
        reply = client.reply(client.send(**{"method": "GET", "path": "/"} | request_parts))

    assert reply is None or reply.status >= 400
    assert impatient.admin.holds(state="pending") == []
    impatient.origin.assert_untouched()


def test_http1_request_trailers_are_refused(product, origin):
    with wire.tls_tunnel(product, HOST) as sock:
        sock.sendall(head("POST /orders", "Transfer-Encoding: chunked"))
        sock.sendall(b"1\r\nx\r\n0\r\nX-Amount: 900\r\n\r\n")
        reply = wire.read_reply(sock)

    assert reply.status >= 400
    assert b"trailer" in reply.body.lower()
    origin.assert_untouched()


@both_listeners
def test_http2_request_trailers_are_refused(product, origin):
    with wire.Http2Client(product, HOST) as client:
        reply = client.reply(client.send("POST", "/orders", b"x", trailers=[("x-amount", "900")]))

    assert reply.status >= 400
    assert b"trailer" in reply.body.lower()
    origin.assert_untouched()


@pytest.mark.parametrize(
    "malformed",
    [
        pytest.param(b"GET\r\n\r\n", id="request-line"),
        pytest.param(head("GET /", "no colon"), id="header"),
        pytest.param(head("GET /", "Content-Length : 5") + b"hello", id="space-before-colon"),
        pytest.param(head("GET /", "Content-Length: -1"), id="negative-length"),
        pytest.param(head("GET /", "Content-Length: 0", "Content-Length: 5"), id="two-lengths"),
        pytest.param(head("GET /", "Content-Length: 5", "Transfer-Encoding: chunked"), id="both"),
        pytest.param(head("GET /", "Transfer-Encoding: zigzag"), id="unknown-coding"),
        pytest.param(head("GET /", "X-Note: a\rContent-Length: 5"), id="bare-cr"),
        pytest.param(head("POST /", "Transfer-Encoding: chunked") + b"zz\r\n", id="chunk-size"),
    ],
)
def test_a_malformed_request_gets_a_400(product, origin, malformed):
    with wire.tls_tunnel(product, HOST) as sock:
        sock.sendall(malformed)
        reply = wire.read_reply(sock)

    assert (reply.status, reply.headers["holdshort-status"]) == (400, "error")
    origin.assert_untouched()


@pytest.mark.parametrize("ending", [b"\r\n\r\n", b""], ids=["complete", "endless"])
def test_an_oversized_header_block_is_refused(product, origin, ending):
    with wire.tls_tunnel(product, HOST) as sock:
        with contextlib.suppress(OSError):  # the refusal may come before the last byte is taken
            sock.sendall(head("GET /")[:-2] + b"X-Padding: " + b"a" * (100 << 10) + ending)
        reply = wire.read_reply(sock)

    assert reply.status in {400, 431}
    assert b"header" in reply.body.lower()
    origin.assert_untouched()


def test_a_body_past_5_gib_is_refused_on_its_declared_length(product, origin):
    with wire.tls_tunnel(product, HOST) as sock:
        sock.sendall(head("PUT /video", f"Content-Length: {(5 << 30) + 1}"))
        reply = wire.read_reply(sock)

    assert reply.status == 413
    assert b"--max-upload" in reply.body
    origin.assert_untouched()


def test_a_compression_bomb_is_never_sent_unasked(impatient, unique):
    bomb = gzip.compress(bytes(1 << 20)) * 4096  # 4 GiB once inflated
    with impatient.client() as agent:
        reply = agent.post(f"{SHOP}/{unique}", content=bomb, headers={"content-encoding": "gzip"})

        assert reply.headers["holdshort-status"] in {"pending", "error", "denied"}
        impatient.origin.assert_untouched()
        assert agent.get(f"{SHOP}/").status_code == 200


class TestMaxBody:
    @pytest.fixture(scope="class")
    @staticmethod
    def shared_product(tmp_path_factory):
        folder = tmp_path_factory.mktemp("max-body")
        flags = ("--max-body", "1KiB", "--max-upload", "0")
        with Origin() as origin, Product(folder, origin, *flags) as product:
            yield product

    @both_versions
    @pytest.mark.parametrize("declared", [True, False], ids=["declared", "chunked"])
    def test_a_write_past_the_limit_is_refused(self, product, admin, origin, http2, declared):
        body = b"x" * 1025
        with product.client(http2=http2) as agent:
            reply = agent.post(f"{SHOP}/notes", content=body if declared else iter([body]))

        assert (reply.status_code, reply.headers["holdshort-status"]) == (413, "error")
        assert admin.holds(state="pending") == []
        origin.assert_untouched()

    def test_a_write_at_the_limit_is_held_and_its_answer_may_be_larger(
        self, agent, admin, origin, background
    ):
        origin.answer(None, Answer(b"y" * 100_000))
        call = background(agent.post, f"{SHOP}/notes", content=b"x" * 1024)

        admin.approve(admin.wait_for_hold()).raise_for_status()

        assert call.result().content == b"y" * 100_000

    def test_a_download_is_not_limited(self, agent, origin):
        origin.answer(None, Answer(b"y" * 5_000_000))

        assert len(agent.get(f"{SHOP}/video").content) == 5_000_000
