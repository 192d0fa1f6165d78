"""mitmproxy's TLS layers, with a bounded handshake, a proper close, and less work a record."""

from contextlib import suppress

from mitmproxy.connection import ConnectionState
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layer import CommandGenerator
from mitmproxy.proxy.layers import tls
from mitmproxy.proxy.layers.http._base import ReceiveHttp
from mitmproxy.proxy.tunnel import TunnelState
from OpenSSL import SSL

_MAX_HELLO_BYTES = 32 << 10
_RECORD_BYTES = 16 << 10
_SEALED_BYTES = 80 << 10


class BrokenSession(Exception):
    """The peer sent an alert, or a record that does not decrypt."""


class _TlsLayer(tls.TLSLayer):
    """After the handshake nothing can block, so events skip six generators that allow for it."""

    def handle_event(self, event: events.Event) -> CommandGenerator[None]:
        if self.tunnel_state is not TunnelState.OPEN or type(event) is events.ConnectionClosed:
            return super().handle_event(event)
        if type(event) is events.DataReceived:
            return self._open(event.data)
        return self._to_child(event)

    def _open(self, data: bytes) -> CommandGenerator[None]:
        self.tls.bio_write(data)
        pieces, is_last, is_broken = [], False, False
        try:
            while True:
                pieces.append(self.tls.recv(_RECORD_BYTES))
        except SSL.WantReadError:
            pass
        except SSL.ZeroReturnError:
            is_last = True
        except SSL.Error:
            is_broken = True  # the records before it are sound, and may hold a whole answer
        if reply := self._sealed():
            yield commands.SendData(self.conn, reply)
        if pieces:
            yield from self._to_child(events.DataReceived(self.conn, b"".join(pieces)))
        if is_broken:
            raise BrokenSession
        if is_last:
            self.conn.state &= ~ConnectionState.CAN_READ
            yield from self._to_child(events.ConnectionClosed(self.conn))

    def _to_child(self, event: events.Event) -> CommandGenerator[None]:
        for command in self.child_layer._handle_event(event):
            if type(command) is ReceiveHttp:
                yield command
            elif type(command) is commands.SendData:
                with suppress(SSL.ZeroReturnError, SSL.SysCallError):  # the peer has closed
                    self.tls.sendall(command.data)
                yield commands.SendData(self.conn, self._sealed())
            else:
                yield from self._handle_command(command)

    def _sealed(self) -> bytes:
        """All that OpenSSL has ready to send."""
        sealed = b""
        try:
            while len(piece := self.tls.bio_read(_SEALED_BYTES)) == _SEALED_BYTES:
                sealed += piece
        except SSL.WantReadError:
            return sealed
        return sealed + piece


class OriginTlsLayer(_TlsLayer, tls.ServerTLSLayer):
    pass


class ClientTlsLayer(_TlsLayer, tls.ClientTLSLayer):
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
