"""From the policy's `link_local` to the dialer, on a mock network. Nothing is connected to."""

import signal
import sys

import pytest

from tests.support import mock_network, wire
from tests.support.mock_network import ADDRESS, NAME
from tests.support.origin import Origin
from tests.support.product import Product
from tests.support.waiting import eventually

TUNNEL = f"tunnel: ['{NAME}:5432']\n"


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    command = (sys.executable, "-P", mock_network.__file__)
    options = {"policy": "version: 1", "connect_to": [":::"], "command": command}
    folder = tmp_path_factory.mktemp("link-local")
    with Origin() as origin, Product(folder, origin, **options) as product:
        yield product


@pytest.fixture
def allow(product, admin):
    def version():
        return admin.get("/v1/status").json()["policy_version"]

    def allow(*places):
        before = version()
        wait = f"defaults: {{wait: {len(product.log()) + 1}s}}\n"  # makes it a new version
        product.policy_file.write_text(f"{TUNNEL}{wait}link_local: {list(places)}\n")
        product.process.send_signal(signal.SIGHUP)
        eventually(lambda: version() != before, "the reload")

    return allow


@pytest.mark.parametrize("places", [(), (f"{NAME}:81",), (f"{ADDRESS}:81",), ("other.test",)])
def test_a_name_that_leads_to_a_link_local_address_is_not_dialled(product, agent, allow, places):
    allow(*places)

    reply = agent.get(f"http://{NAME}/")
    with wire.dial(product) as sock:
        tunnel = wire.connect(sock, f"{NAME}:5432")

    assert (reply.status_code, "`link_local` can allow it" in reply.text) == (502, True)
    assert (tunnel.status, b"`link_local` can allow it" in tunnel.body) == (502, True)


@pytest.mark.parametrize("place", [NAME, f"{NAME}:80", ADDRESS, f"{ADDRESS}:80"])
def test_allowing_the_name_or_its_address_lets_it_be_dialled(agent, allow, place):
    allow(place)

    assert agent.get(f"http://{NAME}/").text == f"{ADDRESS}:80"


def test_taking_an_allowance_back_ends_the_connections_that_it_let_open(product, agent, allow):
    allow(NAME)
    assert agent.get(f"http://{NAME}/").status_code == 200
    with wire.tunnel(product, f"{NAME}:5432") as sock:
        sock.sendall(b"\0")
        assert wire.read_reply(sock).body == f"{ADDRESS}:5432".encode()

        allow()

        assert wire.read_until_closed(sock) == b""
    assert agent.get(f"http://{NAME}/").status_code == 502
