"""No test here connects to a link-local address."""

import socket

import pytest

from holdshort.net import link_local
from holdshort.net.dialer import Dialer, DialError
from holdshort.net.link_local import is_barred, is_link_local


@pytest.mark.parametrize(
    "host",
    "169.254.0.7 169.254.255.255 0xa9fe0007 2851995655 ::ffff:169.254.0.7 64:ff9b::a9fe:7 "
    "fe80::7 fe80::7%eth0 febf::1 fd00:ec2::7".split(),
)
def test_every_spelling_of_a_link_local_address_is_known(host):
    assert is_link_local(host)


@pytest.mark.parametrize("host", "169.253.255.255 169.255.0.0 10.0.0.1 ::1 fec0::1 a.test".split())
def test_other_hosts_are_not(host):
    assert not is_link_local(host)


@pytest.mark.parametrize(
    ("addresses", "allowed", "barred"),
    [
        (["192.0.2.1"], None, False),
        (["192.0.2.1", "169.254.0.7"], None, True),
        (["169.254.0.7"], ("a.test", 80), False),
        (["169.254.0.7"], ("169.254.0.7", 80), False),
        (["169.254.0.7"], ("169.254.0.7", 81), True),
        (["169.254.0.7", "fe80::7"], ("169.254.0.7", 80), True),
    ],
)
def test_a_name_is_barred_by_any_address_that_is_not_allowed(addresses, allowed, barred):
    assert is_barred("a.test", 80, addresses, lambda *place: place == allowed) == barred


async def test_the_dialer_asks_about_what_a_name_resolves_to(monkeypatch):
    monkeypatch.setattr(link_local, "is_link_local", lambda host: host == "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        port = listener.getsockname()[1]

        with pytest.raises(DialError, match="link_local"):
            await Dialer().connect("localhost", port)
        with pytest.raises(BlockingIOError):
            listener.accept()

        with await Dialer((), lambda host, _: host == "localhost").connect("localhost", port):
            listener.accept()[0].close()
