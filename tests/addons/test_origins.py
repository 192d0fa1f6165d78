import asyncio

import pytest

from holdshort.actions.request import Request
from holdshort.net.dialer import Dialer, Route
from holdshort.net.trust import Trust
from holdshort_addons.origins import Origins
from holdshort_addons.tls import Tls
from tests.support.origin import Origin


async def test_a_dial_given_up_just_as_its_handshake_ends_leaves_no_connection(tmp_path):
    class GivingUp(Tls):
        def tls_established_server(self, data):
            super().tls_established_server(data)
            dialling.cancel()

    with Origin(http2=False) as origin:
        (ca_file := tmp_path / "ca.pem").write_bytes(origin.authority.certificate_pem)
        dialer = Dialer([Route.parse(f"::{origin.address}")], lambda *_: False)
        origins = Origins(dialer, GivingUp(origin.authority, Trust((ca_file,))))
        request = Request("GET", "https", "shop.example.com", 443, "/")
        dialling = asyncio.create_task(origins.dial(request, offer_http2=False))
        with pytest.raises(asyncio.CancelledError):
            await dialling

        (connection,) = origin.connections
        await asyncio.to_thread(origin.wait_until, lambda: connection.closed, "it closed")
