"""A client's connection: plain HTTP to the proxy, then perhaps a tunnel with TLS inside."""

import asyncio
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mitmproxy import http
from mitmproxy.connection import Client, ConnectionState
from mitmproxy.net.http.status_codes import RESPONSES
from mitmproxy.proxy import events
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layers.http import _events as messages
from mitmproxy.proxy.layers.http._base import HttpConnection, HttpEvent

from holdshort.net.descriptors import Slot, Use
from holdshort.request.http import Headers
from holdshort_addons.engine import heads
from holdshort_addons.engine.errors import Broken, Refused
from holdshort_addons.engine.heads import AnswerHead, Destination, RequestHead
from holdshort_addons.engine.internals.headers import decode, encode
from holdshort_addons.engine.internals.http1 import Http1Server, MalformedHttp
from holdshort_addons.engine.internals.http2 import Http2Server
from holdshort_addons.engine.internals.stream import PIECE_BYTES, Stream
from holdshort_addons.engine.internals.tls import ClientTlsLayer
from holdshort_addons.engine.internals.wire import Wire, options

_IDLE_SECONDS = 600
_OPENING_SECONDS = 10
_TLS_HANDSHAKE = b"\x16"
_HTTP2_PREFACE = b"PRI * HTTP/2.0"


class ClientStream(Stream):
    """Once the client has gone, whatever is sent to it is dropped without an error."""

    _wire: "ClientWire"

    def __init__(self, wire: "ClientWire", stream_id: int, head: RequestHead) -> None:
        super().__init__(wire, stream_id)
        self.head = head
        self.gone: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.answering = self.switched = False
        self._answered = self._bodiless = self._ends_by_closing = False
        expects = head.has_body and "100-continue" in heads.tokens(head.headers, "expect")
        self._awaits_invitation = expects and head.version != "HTTP/1.0"
        try:
            self._awaited = heads.declared_length(head.headers)
        except ValueError:
            self.on_error(Refused("Its Content-Length is malformed."))

    @property
    def speaks_http2(self) -> bool:
        return self.head.version == "HTTP/2.0"

    @property
    def slot(self) -> Slot:
        """Its connection's."""
        return self._wire.link.slot

    def invite_body(self) -> None:
        """Tell a client that sent `Expect: 100-continue` to go on."""
        if self._awaits_invitation:
            self._awaits_invitation = False
            self._send_head(AnswerHead(100, "", ()), ended=False)

    def begin(self, head: AnswerHead, *, empty: bool = False) -> None:
        """`head` may declare a length. All other framing is added here."""
        self.answering = True
        self._bodiless = heads.is_bodiless(self.head.method, head.status)
        if isinstance(layer := self._wire.http, Http1Server):
            head = AnswerHead(head.status, head.reason, head.headers + self._frame(layer, head))
        self._send_head(head, ended=empty or self._bodiless)

    async def write(self, data: bytes) -> None:
        for start in range(0, 0 if self._bodiless else len(data), PIECE_BYTES):
            await self._wire.until(self._has_room)
            self._send(messages.ResponseData(self.id, data[start : start + PIECE_BYTES]))

    async def end(self, trailers: Headers = ()) -> None:
        """Complete the answer, and wait until the operating system has all of it."""
        wire = self._wire
        await wire.until(self._has_room)
        if self.speaks_http2:
            trailers = tuple([(name.lower(), value) for name, value in trailers])
        if trailers:
            self._send(messages.ResponseTrailers(self.id, encode(trailers)))
        self._answered = True
        self._send(messages.ResponseEndOfMessage(self.id))
        wire.link.flush()
        await wire.until(lambda: not wire.link.backlog)

    async def break_off(self, trailers: Headers) -> None:
        """End an answer with trailers that say it failed, if the client will get to see them."""
        if self.speaks_http2 and not self._answered:
            await self.end(trailers)

    def switch(self, head: AnswerHead) -> None:
        """Answer an HTTP/1.1 upgrade with its 101. From here on, `read` and `push` are raw."""
        self.answering = self.switched = self._answered = True
        self.complete, self._awaited = self.closed, None
        self._send_head(head, ended=False)
        self._send(messages.ResponseEndOfMessage(self.id))

    def push(self, data: bytes) -> None:
        self._send(messages.ResponseData(self.id, data))

    def open_tunnel(self, destination: Destination) -> None:
        """Accept a CONNECT. What follows is read as requests to `destination`."""
        self._answered = True
        self._wire.link.write(heads.TUNNEL_OPENED)
        self._wire.forget(self)
        agents = heads.values(self.head.headers, "user-agent")
        self._wire.lead_to(destination, for_git=any(each.startswith("git/") for each in agents))

    @contextmanager
    def lend_socket(self) -> Iterator[tuple[socket.socket, bytes]]:
        """Take a CONNECT's connection over, with what followed its head. Raises Broken."""
        sock, early = self._wire.lend_socket()
        self.answering = self._answered = True
        try:
            yield sock, early
        finally:
            self._wire.link.release()

    def release(self) -> None:
        """Done with this stream. An answer that was not ended is visibly broken off."""
        wire = self._wire
        if not (self._answered or self.closed):
            if isinstance(wire.http, Http2Server):
                self._send(messages.ResponseProtocolError(self.id, "", messages.ErrorCode.KILL))
            elif self._ends_by_closing:
                wire.abort("The answer was cut short.")
            else:
                wire.close()
        self._discard()
        wire.forget(self)

    def on_trailers(self, trailers: Headers) -> None:
        self.on_error(Refused("It has trailers, which Holdshort does not pass. Use headers."))

    def on_closed(self, cause: str) -> None:
        super().on_closed(cause)
        if not self.gone.done():
            self.gone.set_result(None)

    def _wrong_length(self) -> Refused:
        return Refused("Its body is not as long as its Content-Length says.")

    def _frame(self, layer: Http1Server, head: AnswerHead) -> Headers:
        framing: Headers = ()
        old_client = self.head.version == "HTTP/1.0"
        if not (self._bodiless or heads.values(head.headers, "content-length")):
            self._ends_by_closing = old_client
            framing = () if old_client else (("Transfer-Encoding", "chunked"),)
        layer.closing |= (
            old_client
            or self._awaits_invitation  # it may or may not send its body now
            or self._wire.winding_down
            or self.head.method.upper() == "CONNECT"
            or "close" in heads.tokens(self.head.headers, "connection")
        )
        return (*framing, ("Connection", "close")) if layer.closing else framing

    def _send_head(self, head: AnswerHead, *, ended: bool) -> None:
        reason = (head.reason or RESPONSES.get(head.status, "")).encode("latin-1")
        fields = encode(head.headers)
        response = http.Response(b"HTTP/1.1", head.status, reason, fields, None, None, 0, None)
        self._send(messages.ResponseHeaders(self.id, response, ended))

    def _send(self, event: HttpEvent) -> None:
        if not self.closed:
            self._wire.feed(event)


class ClientWire(Wire[ClientStream]):
    peer = "The client"
    largest_read = 32 << 10

    def __init__(
        self,
        sock: socket.socket,
        addon: object,
        *,
        on_request: Callable[[ClientStream], None],
        on_released: Callable[[], None],
    ) -> None:
        nowhere = ("", 0)  # mitmproxy wants addresses only for its log
        self._client = Client(peername=nowhere, sockname=nowhere, state=ConnectionState.OPEN)
        super().__init__(sock, self._client, addon)
        self.winding_down = False
        self._sock = sock
        self._on_request, self._on_released = on_request, on_released
        self._context = Context(self._client, options())
        self._tunnel: Destination | None = None
        self._undecided = False
        self._idle_since = time.monotonic()
        self._timer = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._close_if_idle)
        self.layer = self.http = self._choose_http()
        self.feed(events.Start())

    def lend_socket(self) -> tuple[socket.socket, bytes]:
        """Stop reading. The copy of the socket is the caller's to close."""
        if self.ended or not isinstance(self.http, Http1Server) or self.http.closing:
            raise Broken("The client left, or sent too much before it was answered.")
        self.link.pause(True)
        return self._sock.dup(), bytes(self.http.buf)

    def lead_to(self, destination: Destination, read: bytes = b"", *, for_git: bool) -> None:
        """Start afresh, as a connection that the client takes for one to `destination`.

        `read` is what was taken from the socket before this wire had it.
        """
        assert isinstance(self.http, Http1Server)
        if self.ended or self.http.closing:
            self.close()
            return
        early = read or bytes(self.http.buf).lstrip(b"\r\n")
        self._tunnel, self.http, self._undecided = destination, None, True
        self._context.server.address = (destination.host, destination.port)
        if for_git:
            # Over HTTP/2 it deadlocks if flow control holds back the last bytes of a push.
            self._client.alpn = b"http/1.1"
        self._check_idle_in(_OPENING_SECONDS)
        if early:
            self.on_data(early)

    def wind_down(self) -> None:
        """Close as soon as no request is under way."""
        self.winding_down = True
        if not self.streams:
            self.close()

    def forget(self, stream: Stream) -> None:
        if self.streams.get(stream.id) is stream:
            super().forget(stream)
        if not self.streams:
            self.link.slot.mark(Use.IDLE)
        self._idle_since = time.monotonic()
        if self.winding_down:
            self.wind_down()

    def on_data(self, data: bytes) -> None:
        if self._undecided:
            self._undecided = False
            if data.startswith(_TLS_HANDSHAKE):
                self.layer = ClientTlsLayer(self._context)
            elif data.startswith(_HTTP2_PREFACE):  # as from a gRPC channel without TLS
                self.layer = self.http = Http2Server(self._context)
            else:
                self.layer = self.http = self._choose_http()
            self.feed(events.Start())
        super().on_data(data)

    def on_released(self) -> None:
        super().on_released()
        self._timer.cancel()
        self._on_released()

    def _choose_http(self) -> HttpConnection:
        return (Http2Server if self._client.alpn == b"h2" else Http1Server)(self._context)

    def _receive(self, event: HttpEvent) -> None:
        if isinstance(event, messages.RequestHeaders):
            if not self.ended:
                stream = ClientStream(self, event.stream_id, self._read_head(event))
                self.streams[stream.id] = stream
                self._on_request(stream)
        elif not isinstance(event, MalformedHttp):
            super()._receive(event)
        elif event.stream_id in self.streams:
            self.streams[event.stream_id].on_error(event.refused)

    def _read_head(self, event: messages.RequestHeaders) -> RequestHead:
        raw = event.request.data
        return RequestHead(
            method=raw.method.decode("latin-1"),
            scheme=raw.scheme.decode("latin-1"),
            authority=raw.authority.decode("latin-1"),
            target=raw.path.decode("latin-1"),
            version=raw.http_version.decode("latin-1"),
            headers=decode(raw.headers),
            has_body=not event.end_stream,
            tunnel=self._tunnel,
            secure=self._client.tls,
            sni=self._client.sni,
        )

    def _check_idle_in(self, seconds: float) -> None:
        self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, self._close_if_idle)

    def _close_if_idle(self) -> None:
        idle = 0 if self.streams else time.monotonic() - self._idle_since
        # With no HTTP layer yet, the client may be waiting for another protocol's greeting.
        if self.http is None or idle >= _IDLE_SECONDS:
            self.close()
        else:
            self._check_idle_in(_IDLE_SECONDS - idle)
