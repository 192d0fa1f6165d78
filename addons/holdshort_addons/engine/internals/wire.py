"""Drives the mitmproxy layers of one connection. Any exception in them aborts the connection."""

import asyncio
import socket
from collections import deque
from collections.abc import Callable
from functools import cache
from typing import ClassVar

from mitmproxy.connection import Connection, ConnectionState
from mitmproxy.options import Options
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.layer import Layer
from mitmproxy.proxy.layers import tls
from mitmproxy.proxy.layers.http import _events as messages
from mitmproxy.proxy.layers.http._base import HttpConnection, HttpEvent, ReceiveHttp
from mitmproxy.proxy.layers.http._http1 import Http1Connection

from holdshort.base import logs
from holdshort_addons.engine.errors import Broken
from holdshort_addons.engine.internals.headers import decode
from holdshort_addons.engine.internals.http2 import Consumed, Http2Connection
from holdshort_addons.engine.internals.stream import Stream
from holdshort_addons.engine.internals.tls import BrokenSession
from holdshort_addons.engine.link import LARGEST_READ, Link

_MAX_UNREAD = 256 << 10
_STALL_SECONDS = 600


@cache
def options() -> Options:
    """What mitmproxy's layers read. No user or file can change it."""
    fixed = Options(http2_ping_keepalive=0)
    for name in ("validate_inbound_headers", "normalize_outbound_headers"):
        fixed.add_option(name, bool, True, "")
    return fixed


class Wire[S: Stream]:
    peer: ClassVar[str]
    """The other end, as the subject of a sentence."""
    largest_read: ClassVar[int] = LARGEST_READ
    layer: Layer
    """The outermost layer: TLS, or else the same as `http`."""

    def __init__(self, sock: socket.socket, connection: Connection, addon: object) -> None:
        """`addon` gets the hooks that the layers raise."""
        self.connection = connection
        self.http: HttpConnection | None = None
        self.streams: dict[int, S] = {}
        self.ended: str | None = None
        """Why the connection can carry no more."""
        self._addon = addon
        self._events: deque[events.Event] = deque()
        self._feeding = False
        self._changed = asyncio.Event()
        self.link = Link(sock, self, self.largest_read)

    def feed(self, *batch: events.Event) -> None:
        self._events.extend(batch)
        if self._feeding:
            return
        self._feeding = True
        try:
            while self._events and not self.ended:
                for command in self.layer.handle_event(self._events.popleft()):
                    self._obey(command)
        except BrokenSession:
            self.abort(f"{self.peer} broke off the TLS session.")
        except Broken as broken:
            self.abort(str(broken))
        except Exception as error:
            logs.fault("connection_fault", error)
            self.abort("Holdshort failed while handling the connection; its log has the place.")
        finally:
            self._feeding = False
            self._events.clear()
        self._count_buffers()
        self._changed.set()

    async def until(self, condition: Callable[[], bool]) -> None:
        """Wait for the peer to make `condition` true. One that stalls is cut off."""
        while not (condition() or self.link.released):
            self._changed.clear()
            try:
                async with asyncio.timeout(_STALL_SECONDS):
                    await self._changed.wait()
            except TimeoutError:
                self.abort(f"{self.peer} stopped reading.")

    def is_blocked(self, stream: Stream) -> bool:
        return isinstance(self.http, Http2Connection) and self.http.is_blocked(stream.id)

    def consumed(self, stream_id: int, size: int) -> None:
        """Let the peer send more, now that `size` bytes have been read or thrown away."""
        if isinstance(self.http, Http2Connection):
            self.feed(Consumed(stream_id, size))
        else:
            self.link.pause(False)
            self._count_buffers()

    def forget(self, stream: Stream) -> None:
        self.streams.pop(stream.id, None)

    def close(self) -> None:
        self._end(f"{self.peer} closed the connection.")
        self.link.close()

    def abort(self, cause: str) -> None:
        self._end(cause)
        self.link.abort()

    def on_data(self, data: bytes) -> None:
        self.feed(events.DataReceived(self.connection, data))

    def on_end_of_file(self) -> None:
        self.connection.state &= ~ConnectionState.CAN_READ
        self.feed(events.ConnectionClosed(self.connection))
        self.close()

    def on_flushed(self) -> None:
        self._count_buffers()
        self._changed.set()

    def on_released(self) -> None:
        self._end(f"{self.peer} dropped the connection.")
        self._changed.set()
        asyncio.get_running_loop().call_soon(self._free_tls)  # a layer may be running just now

    def _count_buffers(self) -> None:
        """Each is bounded, but an agent could leave thousands of them full."""
        size = self.link.backlog + sum(stream.unread for stream in self.streams.values())
        if isinstance(self.http, Http2Connection):
            size += self.http.blocked_bytes
        elif isinstance(self.http, Http1Connection):
            size += len(self.http.buf)
        if not self.link.slot.buffers(size):
            self.abort("This agent has left too much unread on its connections.")

    def _free_tls(self) -> None:
        """The layers are cycles, and the collector cannot see what OpenSSL's buffers weigh."""
        if isinstance(self.layer, tls.TLSLayer):
            self.layer.tls = None  # type: ignore[assignment]

    def _choose_http(self) -> HttpConnection:
        """Make the HTTP layer, once any handshake has settled the version."""
        raise NotImplementedError

    def _end(self, cause: str) -> None:
        if not self.ended:
            self.ended = cause
            self.connection.state = ConnectionState.CLOSED
            for stream in self.streams.values():
                stream.on_closed(cause)
            self._changed.set()

    def _obey(self, command: commands.Command) -> None:
        match command:
            case ReceiveHttp():
                self._receive(command.event)
            case commands.SendData():
                self.link.write(command.data)
            case commands.CloseTcpConnection(half_close=True):
                pass  # every request is framed, so none needs to end this way
            case commands.CloseConnection():
                self.close()
            case commands.StartHook():
                self._run_hook(command)
            case commands.Log():
                # These can quote requests, so they are never logged. One is all that tells of this.
                if command.message.startswith("TLS Error"):
                    raise BrokenSession
            case _:
                raise TypeError(type(command).__name__)

    def _run_hook(self, hook: commands.StartHook) -> None:
        if handler := getattr(self._addon, hook.name, None):
            handler(*hook.args())
        if isinstance(hook, tls.TlsEstablishedClientHook | tls.TlsEstablishedServerHook):
            assert isinstance(self.layer, tls.TLSLayer)
            self.layer.child_layer = self.http = self._choose_http()
        self._events.appendleft(events.HookCompleted(hook))

    def _receive(self, event: HttpEvent) -> None:
        stream = self.streams.get(event.stream_id)
        if isinstance(event, messages.RequestData | messages.ResponseData):
            if not (stream and stream.on_data(event.data)):
                self.consumed(event.stream_id, len(event.data))
            elif stream.unread > _MAX_UNREAD and not isinstance(self.http, Http2Connection):
                self.link.pause(True)
        elif stream is None:
            return
        elif isinstance(event, messages.RequestEndOfMessage | messages.ResponseEndOfMessage):
            stream.on_complete()
        elif isinstance(event, messages.RequestTrailers | messages.ResponseTrailers):
            stream.on_trailers(decode(event.trailers))
        else:
            stream.on_closed(f"{self.peer} broke off the exchange.")
