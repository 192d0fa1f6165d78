"""A client's messages, each put to the gate whole and in its turn."""

import asyncio

from wsproto.events import BytesMessage, CloseConnection, Message, Ping, TextMessage
from wsproto.frame_protocol import CloseReason

from holdshort.base.units import format_size
from holdshort.core.gate.refusal import Refusal
from holdshort.request import websocket
from holdshort.request.http import Request, Response
from holdshort_addons.engine.exchange import Admit, Exchange
from holdshort_addons.engine.internals.origin import OriginStream
from holdshort_addons.engine.websocket.passing import AnyMessage, Pieces
from holdshort_addons.engine.websocket.peer import Peer, Violation

# Past either, the client is not read until the queue has moved.
_QUEUED_MESSAGES = 256
_QUEUED_BYTES = 1 << 20
_ENDED = "The WebSocket closed."


class _MessageCaller:
    """To the gate, the Caller behind one message."""

    def __init__(self, exchange: Exchange, stream: OriginStream) -> None:
        self.agent, self.client_port = exchange.relay.agent, exchange.relay.client_port
        self.gone: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.cut = exchange.relay.cut
        self._stream = stream

    def has_left(self) -> bool:
        return self._stream.is_flushed


class MessageGate:
    def __init__(
        self,
        admit: Admit,
        upgrade: Request,
        exchange: Exchange,
        stream: OriginStream,
        max_body: int,
    ) -> None:
        self.is_closed = False
        self.unsent = 0
        """How many of the client's whole messages have not begun to leave."""
        self._admit, self._upgrade, self._exchange, self._stream = admit, upgrade, exchange, stream
        self._largest = max_body
        self._queue: asyncio.Queue[tuple[TextMessage | BytesMessage, int] | None] = asyncio.Queue()
        self._queued_bytes = 0
        self._moved = asyncio.Event()
        self._at_the_gate: _MessageCaller | None = None

    def close(self) -> None:
        """Send nothing more. A held message's hold stays, as when any other client leaves."""
        if not self.is_closed:
            self.is_closed = True
            self._queue.put_nowait(None)
            self._moved.set()
            if self._at_the_gate:
                self._at_the_gate.gone.set_result(None)

    async def collect(self, client: Peer) -> CloseConnection | None:
        """Queue the client's messages, up to its close frame. Raises Violation and Refused."""
        pieces = Pieces()
        async for event in client.events():
            if isinstance(event, Ping):
                await client.send(event.response())  # its payload never leaves
            elif isinstance(event, CloseConnection):
                self._queue.put_nowait(None)
                return event
            elif isinstance(event, Message) and not self.is_closed:
                self._add(pieces, event)
                if event.message_finished:
                    size = pieces.size
                    await self._enqueue(pieces.take(event), size)
        return None

    async def deliver(self, origin: Peer) -> Refusal | None:
        """Until a message is refused, or there are no more. Stop it by `close`, never cancel it."""
        while (queued := await self._queue.get()) and not self.is_closed:
            message, size = queued
            self._queued_bytes -= size
            self._moved.set()
            if refusal := await self._deliver(message, origin):
                return refusal
            self._exchange.repay(size)
        return None

    def _add(self, pieces: Pieces, piece: AnyMessage) -> None:
        before = pieces.size
        pieces.add(piece)
        if pieces.size > self._largest:
            cause = f"A gated message may be at most {format_size(self._largest)}."
            raise Violation(CloseReason.MESSAGE_TOO_BIG, cause)
        self._exchange.borrow(pieces.size - before)

    async def _enqueue(self, message: TextMessage | BytesMessage, size: int) -> None:
        self._queue.put_nowait((message, size))
        self._queued_bytes += size
        self.unsent += 1
        while not self.is_closed and (
            self._queue.qsize() >= _QUEUED_MESSAGES or self._queued_bytes >= _QUEUED_BYTES
        ):
            self._moved.clear()
            await self._moved.wait()

    async def _deliver(self, message: TextMessage | BytesMessage, origin: Peer) -> Refusal | None:
        data = message.data if isinstance(message.data, str) else bytes(message.data)
        self._at_the_gate = _MessageCaller(self._exchange, self._stream)
        permit = await self._admit(websocket.message(self._upgrade, data), self._at_the_gate)
        self._at_the_gate = None
        if isinstance(permit, Refusal):
            return permit
        if isinstance(permit, Response):
            raise TypeError("no answer is kept for a message")
        if not (origin.is_open and permit.depart()):
            return await permit.fail(_ENDED)
        self.unsent -= 1
        origin.send_now(message)
        if not await self._stream.flushed():
            return await permit.fail(_ENDED)
        await permit.answer(websocket.SWITCHING_PROTOCOLS, "", ())
        await permit.finish()
        return None
