import asyncio
import gc
import weakref

import pytest

from holdshort.net.dialer import Dialer, Route
from holdshort.net.trust import Trust
from holdshort.request.http import Request
from holdshort_addons.engine.origins import Origins
from holdshort_addons.engine.tls import Tls
from tests.support.origin import Origin
from tests.support.wire import dial as dial_proxy
from tests.support.wire import read_reply


@pytest.fixture
def origin():
    with Origin(http2=False) as started:
        yield started


@pytest.fixture
def dial(origin, tmp_path):
    """Start to dial, and call `on_handshake` with the TLS session as soon as there is one."""

    def start(on_handshake):
        class Watched(Tls):
            def tls_established_server(self, data):
                super().tls_established_server(data)
                on_handshake(data.ssl_conn)

        dialer = Dialer([Route.parse(f"::{origin.address}")], lambda *_: False)
        origins = Origins(dialer, Watched(origin.authority, Trust((ca_file,))))
        request = Request("GET", "https", "shop.example.com", 443, "/")
        return asyncio.create_task(origins.dial(request, offer_http2=False))

    (ca_file := tmp_path / "ca.pem").write_bytes(origin.authority.certificate_pem)
    return start


async def test_a_dial_given_up_just_as_its_handshake_ends_leaves_no_connection(origin, dial):
    dialling = dial(lambda _: dialling.cancel())
    with pytest.raises(asyncio.CancelledError):
        await dialling

    (connection,) = origin.connections
    await asyncio.to_thread(origin.wait_until, lambda: connection.closed, "it closed")


async def test_a_closed_connections_tls_session_is_freed_with_no_collection(dial):
    sessions = weakref.WeakSet()
    wire = await dial(sessions.add)
    gc.collect()
    assert sessions

    wire.close()
    await asyncio.sleep(0)

    assert not sessions


def test_a_client_keeps_one_idle_connection_to_each_origin_however_often_it_sends(rig):
    origin = rig.origin
    with dial_proxy(rig) as sock:
        for host in ("bank", "shop", "shop", "shop"):
            sock.sendall(b"POST http://%b.example.com/ HTTP/1.1\r\n\r\n" % host.encode())
            assert read_reply(sock).status == 200

        def only_the_last_of_each_is_open():
            return [each.closed for each in origin.connections] == [False, True, True, False]

        origin.wait_until(only_the_last_of_each_is_open, "the spare connections closed")
