"""Each way in which a stock mitmproxy lets traffic through unjudged, and that it is closed here.

Exceptions in hooks are in test_hook_faults.py, and shutdown is in test_holds.py.
"""

import socket

import pytest

from tests.support import wire
from tests.support.addon import both_listeners
from tests.support.origin import Origin
from tests.support.product import Product

HOST = "shop.example.com"
DNS_QUERY = bytes.fromhex("001d 1234 0100 0001 0000 0000 0000") + b"\7example\3com\0\0\1\0\1"


def get(target, host, *headers):
    return "\r\n".join([f"GET {target} HTTP/1.1", f"Host: {host}", *headers, "", ""]).encode()


def assert_refused(reply):
    assert 400 <= reply.status < 500, reply
    assert reply.headers["holdshort-status"] in {"denied", "error"}
    assert b'"message"' in reply.body


def test_mitmproxys_own_configuration_is_never_read(launch, tmp_path):
    folder = tmp_path / ".mitmproxy"
    folder.mkdir()
    (folder / "script.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (folder / "config.yaml").write_text(f"ignore_hosts: ['.*']\nscripts: ['{folder}/script.py']")
    product = launch(wait="0.1s")
    product.crash()

    with product.start(HOME=tmp_path).client() as agent:
        assert agent.post(f"https://{HOST}/orders").headers["holdshort-status"] == "pending"

    product.origin.assert_untouched()
    assert sorted(path.name for path in tmp_path.rglob("*")) == [
        ".mitmproxy",
        "config.yaml",
        "script.py",
    ]


@pytest.mark.parametrize(
    ("port", "payload"),
    [
        pytest.param(22, b"SSH-2.0-OpenSSH_9.2\r\n", id="ssh"),
        pytest.param(5432, bytes.fromhex("0000000804d2162f"), id="postgres"),
        pytest.param(6379, b"*1\r\n$8\r\nFLUSHALL\r\n", id="redis"),
        pytest.param(53, DNS_QUERY, id="dns"),
        pytest.param(5353, DNS_QUERY, id="mdns"),
    ],
)
@both_listeners
def test_another_protocol_in_a_tunnel_is_cut_off(product, origin, port, payload):
    with wire.tunnel(product, f"{HOST}:{port}") as sock:
        sock.sendall(payload)
        wire.read_until_closed(sock)

    origin.assert_untouched()


def test_another_protocol_inside_tls_is_cut_off(product, origin):
    with wire.tls_tunnel(product, HOST) as sock:
        sock.sendall(b"*1\r\n$8\r\nFLUSHALL\r\n")
        wire.read_until_closed(sock)

    origin.assert_untouched()


@pytest.mark.parametrize("secure", [False, True])
@both_listeners
def test_a_post_whose_first_segment_is_two_letters_is_still_held(
    product, admin, agent, origin, unique, secure
):
    with wire.tls_tunnel(product, HOST) if secure else wire.tunnel(product, f"{HOST}:80") as sock:
        sock.sendall(b"PO")
        admin.get("/healthz")  # a turn of the proxy's event loop, in which it reads those two
        sock.sendall(f"ST /{unique} HTTP/1.1\r\nHost: {HOST}\r\nContent-Length: 0\r\n\r\n".encode())

        assert admin.wait_for_hold(unique)["method"] == "POST"
        origin.assert_untouched()


@pytest.mark.parametrize("protocol", ["websocket", "WebSocket", "SPDY/3.1", "tcp"])
@both_listeners
def test_an_upgrade_does_not_reach_the_origin(impatient, protocol):
    key = ("Sec-WebSocket-Version: 13", "Sec-WebSocket-Key: aG9sZHNob3J0LXRlc3RzIQ==")
    with wire.tls_tunnel(impatient, HOST) as sock:
        sock.sendall(get("/socket", HOST, "Connection: Upgrade", f"Upgrade: {protocol}", *key))
        assert wire.read_reply(sock).status >= 400

    impatient.origin.assert_untouched()


def test_an_origin_that_switches_protocols_unasked_gets_no_raw_channel(launch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        product = launch(connect_to=[f"::127.0.0.1:{listener.getsockname()[1]}"])
        with wire.tunnel(product, f"{HOST}:80") as sock:
            sock.sendall(get("/", HOST))
            with listener.accept()[0] as origin:
                assert origin.recv(1 << 16) == get("/", HOST)
                origin.sendall(b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: tcp\r\n\r\n")
                assert wire.read_reply(sock).status >= 400

                sock.sendall(b"FLUSHALL\r\n\r\n")

                assert wire.read_until_closed(origin) == b""


@both_listeners
def test_a_tunnel_and_its_handshake_open_no_connection(product, origin):
    with wire.tls_tunnel(product, HOST):
        origin.assert_untouched()


@both_listeners
def test_no_part_of_a_large_held_body_leaves_early(agent, admin, origin, background, unique):
    body = bytes(range(256)) * (1 << 15)
    call = background(agent.put, f"https://{HOST}/{unique}", content=iter([body, body]))
    hold = admin.wait_for_hold(unique)
    origin.assert_untouched()

    admin.approve(hold).raise_for_status()

    assert call.result().status_code == 200
    assert [request.body == body * 2 for request in origin.requests] == [True]


@pytest.mark.parametrize(
    ("sni", "target", "host"),
    [
        pytest.param(HOST, "/", "bank.example.com", id="host"),
        pytest.param(HOST, "/", f"{HOST}:8443", id="port"),
        pytest.param("bank.example.com", "/", HOST, id="sni"),
        pytest.param("bank.example.com", "/", "bank.example.com", id="connect"),
        pytest.param(HOST, "https://bank.example.com/", HOST, id="absolute-form"),
    ],
)
@both_listeners
def test_names_that_disagree_are_refused(product, origin, sni, target, host):
    with wire.tls_tunnel(product, HOST, sni=sni) as sock:
        sock.sendall(get(target, host))
        assert_refused(wire.read_reply(sock))

    origin.assert_untouched()


@pytest.mark.parametrize(
    "request_bytes",
    [
        pytest.param(get(f"http://{HOST}/", "bank.example.com"), id="other-host"),
        pytest.param(get(f"http://{HOST}/", HOST, "Host: bank.example.com"), id="two-hosts"),
    ],
)
@both_listeners
def test_plain_http_with_a_false_host_is_refused(product, origin, request_bytes):
    with wire.dial(product) as sock:
        sock.sendall(request_bytes)
        assert_refused(wire.read_reply(sock))

    origin.assert_untouched()


@pytest.mark.parametrize(
    "names", [{"authority": "bank.example.com"}, {"headers": [("host", "bank.example.com")]}]
)
@both_listeners
def test_http2_names_that_disagree_are_refused(product, origin, names):
    with wire.Http2Client(product, HOST) as client:
        reply = client.reply(client.send("GET", "/", **names))

    assert reply is None or reply.status >= 400
    origin.assert_untouched()


@both_listeners
def test_proxy_and_holdshort_headers_do_not_reach_the_origin(product, origin):
    private = (
        "Proxy-Authorization: Basic YTpi",
        "Proxy-Connection: keep-alive",
        "Holdshort-Run: 7",
    )
    with wire.dial(product) as sock:
        sock.sendall(get(f"http://{HOST}/", HOST, *private, "Accept: */*"))
        assert wire.read_reply(sock).status == 200

    assert origin.requests[0].headers == [("Host", HOST), ("Accept", "*/*")]


class TestOwnListeners:
    @pytest.fixture(scope="class")
    @staticmethod
    def shared_product(tmp_path_factory):
        """Only HOST goes to the origin, so that loopback addresses mean what they say."""
        folder = tmp_path_factory.mktemp("listeners")
        with (
            Origin() as origin,
            Product(folder, origin, connect_to=[f"{HOST}::{origin.address}"]) as product,
        ):
            yield product

    @pytest.mark.parametrize("tunnelled", [False, True])
    @pytest.mark.parametrize(
        "name",
        [
            "127.0.0.1",
            "localhost",
            "LOCALHOST",
            "127.1",
            "2130706433",
            "0.0.0.0",
            "[::ffff:7f00:1]",
        ],
    )
    def test_the_admin_api_is_out_of_reach_by_any_name(self, product, name, tunnelled):
        authority = f"{name}:{product.admin_url.rpartition(':')[2]}"
        with wire.tunnel(product, authority) if tunnelled else wire.dial(product) as sock:
            sock.sendall(get("/metrics" if tunnelled else f"http://{authority}/metrics", authority))
            reply = wire.read_reply(sock)

        assert reply.status >= 400
        assert reply.headers["holdshort-status"] in {"denied", "error"}
        assert b"# TYPE" not in reply.body

    def test_the_proxy_does_not_loop_into_itself(self, product, agent):
        reply = agent.get(f"{product.proxy_url}/")

        assert reply.headers["holdshort-status"] in {"denied", "error"}

    def test_another_service_on_loopback_is_within_reach(self, agent, origin):
        for _ in range(8):  # mitmproxy allows five connections to one address at a time
            assert agent.get(f"http://localhost:{origin.port}/").status_code == 200

        assert len(origin.connections) == 1
