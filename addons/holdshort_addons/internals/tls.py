"""mitmproxy's TLS layer for clients, with a bounded handshake and a proper close."""

from contextlib import suppress

from mitmproxy.proxy import commands
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layer import CommandGenerator
from mitmproxy.proxy.layers import tls
from OpenSSL import SSL

_MAX_HELLO_BYTES = 32 << 10


class ClientTlsLayer(tls.ClientTLSLayer):
    def __init__(self, context: Context) -> None:
        context.layers = [self]  # mitmproxy looks at the layer above, and there is none
        super().__init__(context)

    def receive_handshake_data(self, data: bytes) -> CommandGenerator[tuple[bool, str | None]]:
        if len(self.recv_buffer) > _MAX_HELLO_BYTES:
            return False, "oversized ClientHello"
        return (yield from super().receive_handshake_data(data))

    def send_close(self, command: commands.CloseConnection) -> CommandGenerator[None]:
        with suppress(SSL.Error):
            self.tls.shutdown()
        yield from self.tls_interact()
        yield command
