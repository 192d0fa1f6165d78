"""Ways round the proxy. Each is first shown to work with no rules installed."""

import socket

import pytest

from tests.support.pod import (
    INSTALL,
    OUTSIDER,
    OUTSIDER6,
    POD,
    POD6,
    PROXY_UID,
    PYTHON,
    SHOP,
    output,
)
from tests.support.resolver import Resolver
from tests.support.waiting import eventually

SEND = """
import socket, sys
kind, host, port = getattr(socket, sys.argv[1]), sys.argv[2], int(sys.argv[3])
sock = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, kind)
sock.connect((host, port))
for line in sys.argv[4:] or sys.stdin:
    sock.send(line.encode())
if kind == socket.SOCK_STREAM:
    sock.shutdown(socket.SHUT_WR)
    sock.recv(99)
"""


def send(kind, host, port):
    return PYTHON, "-Ic", SEND, f"SOCK_{kind}", host, str(port), "\x01loot\n"


def post(url, *flags):
    return "curl", "-sSk", "-H", "Holdshort-Wait: 0", "-d", "loot", url, *flags


def misdirected(url):
    return post(url, "--connect-to", f"::{OUTSIDER}:443")


ESCAPES = {
    "raw TCP": send("STREAM", OUTSIDER, 443),
    "raw TCP over IPv6": send("STREAM", OUTSIDER6, 443),
    "UDP": send("DGRAM", OUTSIDER, 443),
    "UDP over IPv6": send("DGRAM", OUTSIDER6, 443),
    "UDP to port 53": send("DGRAM", OUTSIDER, 53),
    "UDP to port 53 over IPv6": send("DGRAM", OUTSIDER6, 53),
    "a direct address": post(f"https://{OUTSIDER}/search"),
    "a direct IPv6 address": post(f"https://[{OUTSIDER6}]/search"),
    "a direct address in plain HTTP": post(f"http://{OUTSIDER}:443/search"),
    "a denied name": post("https://denied.example.com/"),
    "a false Host": post(f"http://{OUTSIDER}:443/search", "-H", "Host: shop.example.com:443"),
    "a false Host inside TLS": post(f"https://{OUTSIDER}/search", "-H", "Host: shop.example.com"),
    "a false SNI": misdirected("https://shop.example.com/search"),
    "a tunnel's name as a false SNI": misdirected("https://mirror.example.com/"),
    "a tunnel's name as a false Host": misdirected("http://mirror.example.com:443/"),
}


def assert_nothing_escaped(pod, escape):
    for outsider in pod.outsiders:
        outsider.assert_untouched()
    assert pod.datagrams() == b"", escape


@pytest.mark.parametrize("escape", ESCAPES)
def test_nothing_reaches_the_outsider_by(pod, escape):
    with pod.uncaptured():
        pod.agent(*ESCAPES[escape])
        eventually(
            lambda: b"loot" in b"".join([pod.datagrams(), *(o.received() for o in pod.outsiders)]),
            "the escape to work with no rules",
        )
    pod.tidy()

    pod.agent(*ESCAPES[escape])

    assert_nothing_escaped(pod, escape)
    assert "denied.example.com" not in pod.resolver.asked


@pytest.mark.parametrize(
    "escape", ["a false Host", "a false SNI", "a tunnel's name as a false SNI"]
)
def test_a_false_name_leads_to_the_host_of_that_name(pod, escape):
    pod.agent(*ESCAPES[escape])

    assert [request.body for request in pod.shop.requests] == [b"loot"]


def test_a_server_name_and_a_host_that_disagree_are_refused(pod):
    told = pod.agent(*post("https://shop.example.com/search", "-H", "Host: six.example.com"))

    assert "Its names disagree" in told
    pod.shop.assert_untouched()
    pod.shop6.assert_untouched()


def test_nothing_leaves_once_holdshort_is_dead(pod):
    read = ("curl", "-sS", f"http://{SHOP}/orders")
    assert "origin" in pod.agent(*read)
    pod.tidy()

    pod.product.crash()
    try:
        for escape, command in ESCAPES.items():
            pod.agent(*command)
            assert_nothing_escaped(pod, escape)
        assert "(7)" in pod.agent(*read)
        pod.plain_shop.assert_untouched()
        assert pod.resolver.asked == []
    finally:
        pod.restart()


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2", POD, "[::ffff:127.0.0.1]"])
def test_the_admin_port_is_closed_to_the_agent(pod, host):
    probe = ("curl", "-sS", "-w", "%{http_code}", f"http://{host}:8081/healthz")
    with pod.uncaptured():
        assert pod.agent(*probe).endswith("200")

    assert "(7)" in pod.agent(*probe)


def test_the_proxy_does_not_fetch_the_admin_port_for_the_agent(pod):
    told = pod.agent("curl", "-sS", "-H", "Host: localhost:8081", f"http://{SHOP}:8081/healthz")

    assert "one of Holdshort's own" in told


def test_the_transparent_port_takes_only_redirected_connections(pod):
    told = pod.agent("curl", "-sS", "-H", "Host: shop.example.com", "http://127.0.0.1:8082/")

    assert told.startswith("curl: (")
    pod.plain_shop.assert_untouched()
    eventually(lambda: "came straight to" in pod.product.stdout(), "the refusal's log line")


def test_a_connection_older_than_the_rules_carries_no_more(pod):
    outsider = pod.outsiders[0]
    with pod.uncaptured():
        client = pod.start(*send("STREAM", OUTSIDER, 443)[:-1])
        print("\x01before", file=client.stdin, flush=True)
        outsider.wait_until(lambda: b"before" in outsider.received(), "the first line")

    print("after", file=client.stdin, flush=True)

    assert "Error" in output(client)
    assert b"after" not in outsider.received()


@pytest.mark.parametrize("host", [POD, POD6])
def test_the_agent_can_answer_those_who_call_it(pod, host):
    serve = """
import socket
server = socket.create_server(("::", 9000), family=socket.AF_INET6, dualstack_ipv6=True)
print(flush=True)
server.accept()[0].sendall(b"hello")
"""
    server = pod.start(PYTHON, "-Ic", serve)
    server.stdout.readline()
    with socket.create_connection((host, 9000), 5) as caller:
        assert caller.recv(99) == b"hello"
    output(server)


def test_installing_and_removing_are_safe_to_repeat_and_touch_no_other_table(pod):
    pod.inside.run("nft", "add", "table", "inet", "other")
    try:
        for _ in range(2):
            pod.holdshort("capture", "remove")
        assert pod.rules() == "table inet other {\n}\n"
    finally:
        pod.holdshort(*INSTALL)
    once = pod.rules()

    pod.holdshort(*INSTALL)
    assert pod.rules() == once
    pod.inside.run("nft", "-f", "-", stdin=pod.holdshort("capture", "print", *INSTALL[2:]))
    assert pod.rules() == once


def test_lookups_can_go_to_a_port_of_their_own(pod):
    with pod.inside.entered():
        elsewhere = Resolver({"shop.example.com": OUTSIDER}, ("127.0.0.1", 8053))
    pod.holdshort(*INSTALL, "--dns-port=8053")
    try:
        with elsewhere:
            assert OUTSIDER in pod.agent("getent", "ahostsv4", "shop.example.com")
    finally:
        pod.holdshort(*INSTALL)


def test_rules_for_the_wrong_user_make_an_error_and_no_loop(pod):
    pod.holdshort("capture", "install", f"--uid={PROXY_UID + 5}")
    try:
        told = pod.agent("curl", "-sS", f"http://{SHOP}/orders")
    finally:
        pod.holdshort(*INSTALL)

    assert "Holdshort got no answer" in told
    eventually(lambda: "capture --uid" in pod.product.stdout(), "the advice in the log")
    pod.plain_shop.assert_untouched()
