"""mitmproxy's HTTP/2 layers, with flow control that follows the reader, and no hidden queue."""

import copy
from dataclasses import dataclass
from typing import Any, override

import h2.config
import h2.events
import h2.stream
import hpack
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layer import CommandGenerator
from mitmproxy.proxy.layers.http import _events as messages
from mitmproxy.proxy.layers.http import _http2
from mitmproxy.proxy.layers.http._base import HttpEvent, ReceiveHttp
from mitmproxy.proxy.layers.http._http_h2 import BufferedH2Connection

from holdshort_addons.engine.internals.answers import MAX_ANSWER_HEAD_BYTES

# How much one stream may send ahead of its reader. Origins are further away than clients.
_CLIENT_WINDOW = 256 << 10
_ORIGIN_WINDOW = 2 << 20


@dataclass
class Consumed(HttpEvent):
    """The stream's reader has taken this many bytes, so the peer may send as many more."""

    size: int


class Http2Connection(_http2.Http2Connection):
    def is_blocked(self, stream_id: int) -> bool:
        """Whether some of the stream's data waits for the peer's window."""
        return bool(self.h2_conn.stream_buffers.get(stream_id))

    @property
    def blocked_bytes(self) -> int:
        queues = self.h2_conn.stream_buffers.values()
        return sum(len(chunk.data) for queue in queues for chunk in queue)

    def _limit_window(self, size: int) -> None:
        self.h2_conn.local_settings.initial_window_size = size
        self.h2_conn.local_settings.acknowledge()

    @override
    def _handle_event(self, event: events.Event) -> CommandGenerator[None]:
        if isinstance(event, Consumed):
            self.h2_conn.acknowledge_received_data(event.size, event.stream_id)
            if frames := self.h2_conn.data_to_send():
                yield commands.SendData(self.conn, frames)
            return
        yield from super()._handle_event(event)
        if isinstance(event, HttpEvent) and self.is_closed(event.stream_id):
            self.streams.pop(event.stream_id, None)

    @override
    def handle_h2_event(self, event: h2.events.Event) -> CommandGenerator[bool]:
        if isinstance(event, h2.events.DataReceived):
            # Only padding is acknowledged on arrival.
            event.flow_controlled_length -= len(event.data)
        return (yield from super().handle_h2_event(event))


class _PlainEncoder(hpack.Encoder):
    @override
    def encode(self, headers: Any, huffman: bool = False) -> bytes:
        # hpack's Huffman coding takes quadratic time, and one long value would stall every client.
        return super().encode(headers, huffman)


class Http2Server(_http2.Http2Server, Http2Connection):
    # Its own: beside the addon, mitmproxy writes the user's options into the original.
    h2_conf = copy.copy(_http2.Http2Server.h2_conf)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.h2_conn.encoder = _PlainEncoder()
        self._limit_window(_CLIENT_WINDOW)


@dataclass
class _Retiring(h2.events.Event):
    last_stream_id: int


class _LenientConnection(BufferedH2Connection):
    """h2 ends the whole connection over an untidy answer. OriginStream checks each one instead."""

    def __init__(self, config: h2.config.H2Configuration) -> None:
        config = copy.copy(config)
        config.validate_inbound_headers = False
        super().__init__(config)
        self.local_settings.max_header_list_size = MAX_ANSWER_HEAD_BYTES
        self.decoder.max_header_list_size = MAX_ANSWER_HEAD_BYTES

    @override
    def _begin_new_stream(self, *args: Any, **kwargs: Any) -> h2.stream.H2Stream:
        stream = super()._begin_new_stream(*args, **kwargs)
        stream._initialize_content_length = lambda headers: None  # type: ignore[method-assign]
        return stream

    @override
    def _receive_goaway_frame(self, frame: Any) -> tuple[list[Any], list[h2.events.Event]]:
        # h2 takes any GOAWAY as the end, but origins send one ahead of their last answers.
        return [], [_Retiring(frame.last_stream_id)]


class Http2Client(_http2.Http2Client, Http2Connection):
    retiring = False

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.h2_conn = _LenientConnection(self.h2_conf)
        self.h2_conn.local_settings.enable_push = 0
        self._limit_window(_ORIGIN_WINDOW)

    @property
    def greeted(self) -> bool:
        """Whether the origin's settings have arrived."""
        return self.provisional_max_concurrency is None

    @property
    def has_room(self) -> bool:
        limit = self.h2_conn.remote_settings.max_concurrent_streams
        return not self.retiring and self.h2_conn.open_outbound_streams < limit

    @override
    def _handle_event(self, event: events.Event) -> CommandGenerator[None]:
        # This skips mitmproxy's queue of streams, from which a request could leave after a kill.
        return self._handle_event2(event)

    @override
    def handle_h2_event(self, event: h2.events.Event) -> CommandGenerator[bool]:
        if not isinstance(event, _Retiring):
            return (yield from super().handle_h2_event(event))
        self.retiring = True
        for stream_id in [each for each in self.streams if each > event.last_stream_id]:
            ignored = messages.ResponseProtocolError(stream_id, "", messages.ErrorCode.CANCEL)
            yield ReceiveHttp(ignored)
        return False
