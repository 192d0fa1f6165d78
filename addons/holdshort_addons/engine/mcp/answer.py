"""Stands between a relay and its client, and has each JSON-RPC message edited on its way."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from holdshort.request.formats.server_sent_events import ServerSentEvent, Splitter
from holdshort.request.http import Headers
from holdshort.request.lenses.mcp_answers import MAX_BYTES
from holdshort_addons.engine import heads
from holdshort_addons.engine.errors import Broken
from holdshort_addons.engine.heads import AnswerHead
from holdshort_addons.engine.relay import RelayClient

type Edit = Callable[[bytes], Awaitable[bytes | None]]
"""From a message to what the client gets in its place, if anything."""

_JSON, _EVENTS = "application/json", "text/event-stream"
_OF_THE_BYTES = ("content-length", "content-md5", "content-digest", "digest", "etag")
_QUIET_SECONDS = 15
_UNUSABLE = "The MCP server's answer was too large, or was not JSON-RPC."


class EditedAnswer:
    """Several of the origin's answers can make one for the client, so only `finish` ends that.

    An answer that is compressed, too large or of another type passes as it is.
    """

    def __init__(self, client: RelayClient, edit: Edit) -> None:
        self._client, self._edit = client, edit
        self.gone = client.gone
        self.is_streaming = False
        """Whether the client has an open event stream, to which a message can be added."""
        self._has_begun = self._is_later = False
        self._head = AnswerHead(200, "OK", ())
        self._events: Splitter | None = None
        self._json: bytearray | None = None
        self._writing = asyncio.Lock()

    @property
    def closed(self) -> bool:
        return self._client.closed

    @property
    def speaks_http2(self) -> bool:
        return self._client.speaks_http2

    def check(self) -> None:
        self._client.check()

    def invite_body(self) -> None:
        self._client.invite_body()

    async def read(self) -> bytes:
        return await self._client.read()

    def begin(self, head: AnswerHead, *, empty: bool = False) -> None:
        self._head, self._is_later = head, self._has_begun
        kind = None if empty else _kind(head)
        if kind == _EVENTS and head.status == 200:
            self._events = Splitter()
            self.open_stream()
        elif kind == _JSON and (head.status == 200 or self._is_later):
            self._json = bytearray()
        else:
            self._begin_as_it_is(empty=empty)

    async def write(self, data: bytes) -> None:
        if self._events:
            for event in self._events.feed(data):
                await self._pass(event)
            kept = self._events.pending
        elif self._json is not None:
            self._json += data
            kept = self._json
        else:
            return await self._write(data)
        if len(kept) > MAX_BYTES:
            self._begin_as_it_is()
            await self._write(bytes(kept))
        return None

    async def end(self, trailers: Headers = ()) -> None:
        events, body, self._events, self._json = self._events, self._json, None, None
        if events and events.pending:
            await self._write(bytes(events.pending))
        if body is None or (message := await self._edit(bytes(body))) is None:
            return
        if self.is_streaming:
            await self.add(message)
        else:
            self._begin(("Content-Length", str(len(message))))
            await self._write(message)

    def open_stream(self) -> None:
        if not self._has_begun:
            self.is_streaming = True
            self._head = replace(
                self._head, headers=heads.without(self._head.headers, "content-type")
            )
            self._begin(("Content-Type", _EVENTS))

    async def add(self, message: bytes) -> None:
        await self._write(ServerSentEvent.of(message).raw)

    async def keep_alive(self) -> None:
        """Until cancelled. A person is slower than a client's read timeout."""
        while True:
            await asyncio.sleep(_QUIET_SECONDS)
            if self.is_streaming:
                await self._write(b": waiting for a person\n\n")

    async def finish(self) -> None:
        await self._client.end()

    async def _pass(self, event: ServerSentEvent) -> None:
        data = event.data
        if (message := await self._edit(data) if data else data) is not None:
            await self._write(event.raw if message == data else event.with_data(message).raw)

    def _begin(self, header: tuple[str, str]) -> None:
        self._has_begun = True
        headers = (*heads.without(self._head.headers, *_OF_THE_BYTES), header)
        self._client.begin(replace(self._head, headers=headers))

    def _begin_as_it_is(self, *, empty: bool = False) -> None:
        self._events = self._json = None
        if self._is_later:
            raise Broken(_UNUSABLE)
        if not self._has_begun:
            self._client.begin(self._head, empty=empty)
        self._has_begun, self.is_streaming = True, False

    async def _write(self, data: bytes) -> None:
        async with self._writing:
            await self._client.write(data)


def _kind(head: AnswerHead) -> str | None:
    if set(heads.tokens(head.headers, "content-encoding")) - {"identity"}:
        return None
    return ",".join(heads.tokens(head.headers, "content-type")).partition(";")[0].strip()
