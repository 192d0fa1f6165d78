"""A WebSocket from its upgrade to its close."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from wsproto.connection import ConnectionType
from wsproto.events import CloseConnection, Event, Message, Ping, Pong
from wsproto.frame_protocol import CloseReason

from holdshort.base.text import inert
from holdshort.core.gate.refusal import Refusal, Status, not_sent
from holdshort.core.gate.websocket_permit import WebSocketPermit
from holdshort.features.credentials.injection import Mask
from holdshort.request.http import Request
from holdshort_addons.engine import heads
from holdshort_addons.engine.errors import Broken, Refused
from holdshort_addons.engine.exchange import Admit, Exchange
from holdshort_addons.engine.heads import AnswerHead
from holdshort_addons.engine.internals.origin import OriginStream
from holdshort_addons.engine.websocket.message_gate import MessageGate
from holdshort_addons.engine.websocket.passing import masked, whole_frames
from holdshort_addons.engine.websocket.peer import Peer, Violation
from holdshort_addons.engine.websocket.upgrade import SWITCH

_CLOSING_SECONDS = 5
_CLOSED_EARLY = not_sent(Status.ERROR, "The origin closed the socket before a message's turn.")


class Conversation:
    def __init__(
        self,
        admit: Admit,
        upgrade: Request,
        exchange: Exchange,
        permit: WebSocketPermit,
        max_body: int,
    ) -> None:
        self._admit, self._upgrade, self._max_body = admit, upgrade, max_body
        self._exchange, self._permit = exchange, permit
        self._client = Peer(exchange.client, "The client", ConnectionType.SERVER)
        self._message_gate: MessageGate | None = None
        self._delivery: asyncio.Task[Refusal | None] | None = None

    async def run(self) -> Refusal | None:
        """Returns what to tell a client whose socket never opened."""
        client, relay = self._exchange.client, self._exchange.relay
        relay.on_switch = self._carry
        try:
            refusal = await relay.run(self._upgrade, self._permit)
        finally:
            relay.on_switch = None  # or the two would keep each other until a garbage collection
        if not client.switched:
            return refusal
        if refusal:
            broke = refusal.status is Status.ERROR
            code = CloseReason.GOING_AWAY if broke else CloseReason.POLICY_VIOLATION
            self._client.send_now(CloseConnection(code, _brief(refusal.status, refusal)))
        client.hang_up()
        if self._delivery:
            await asyncio.wait([self._delivery])
        return None

    async def _carry(self, head: AnswerHead, stream: OriginStream, mask: Mask) -> None:
        """The relay cancels this when the socket is cut."""
        client = self._exchange.client
        headers = heads.without(head.headers, "content-length") + SWITCH
        client.switch(AnswerHead(head.status, head.reason, headers))
        origin = Peer(stream, "The origin", ConnectionType.CLIENT)
        if self._permit.gates_messages:
            self._message_gate = MessageGate(
                self._admit, self._upgrade, self._exchange, stream, self._max_body
            )
            self._delivery = asyncio.create_task(self._message_gate.deliver(origin))
        outward = asyncio.create_task(self._guarded(lambda: self._outward(origin), origin))
        inward = asyncio.create_task(self._guarded(lambda: self._inward(origin, mask), origin))
        try:
            await asyncio.wait((outward, inward), return_when=asyncio.FIRST_COMPLETED)
            # What a peer sent before it left is still passed on, and a close gets its reply.
            if not (client.closed and outward.done()) and not (stream.closed and inward.done()):
                await asyncio.wait((outward, inward), timeout=_CLOSING_SECONDS)
            for task in (outward, inward):
                if task.done():
                    task.result()
        finally:
            outward.cancel()
            inward.cancel()
            self._stop_messages()
        await stream.flushed()
        stream.hang_up()

    async def _guarded(self, direction: Callable[[], Awaitable[None]], origin: Peer) -> None:
        try:
            with suppress(Broken):  # the other peer then sees its connection end, too
                await direction()
        except Violation as violation:
            self._close(origin, violation.code, f"Holdshort: {violation}", str(violation))
        except Refused as refused:
            self._refuse(origin, refused.refusal)

    async def _outward(self, origin: Peer) -> None:
        if self._message_gate and self._delivery:
            await self._gate_outward(origin, self._message_gate, self._delivery)
            return
        async for event in whole_frames(self._client.events()):
            self._note_close(event, "The client")
            await origin.send(event)

    async def _gate_outward(
        self, origin: Peer, message_gate: MessageGate, delivery: asyncio.Task[Refusal | None]
    ) -> None:
        collecting = asyncio.create_task(message_gate.collect(self._client))
        gone = self._exchange.client.gone
        try:
            await asyncio.wait((collecting, delivery, gone), return_when=asyncio.FIRST_COMPLETED)
            # The client's close frame waits its turn, behind a held message too.
            if close := collecting.result() if collecting.done() else None:
                await asyncio.wait((delivery, gone), return_when=asyncio.FIRST_COMPLETED)
        finally:
            collecting.cancel()
        if delivery.done() and (refusal := delivery.result()) and not message_gate.is_closed:
            self._refuse(origin, refusal)
        elif close and delivery.done():
            self._note_close(close, "The client")
            # The client's own code and reason could carry data.
            await origin.send(CloseConnection(CloseReason.NORMAL_CLOSURE))
        self._stop_messages()

    async def _inward(self, origin: Peer, mask: Mask) -> None:
        message_gate = self._message_gate
        async for event in masked(whole_frames(origin.events()), mask):
            self._note_close(event, "The origin")
            if message_gate is None or isinstance(event, Message):
                await self._client.send(event)
            elif isinstance(event, Ping):
                await origin.send(event.response())  # the client's own pongs never leave
            elif not isinstance(event, Pong):
                await self._pass_close(event, origin, message_gate)

    async def _pass_close(self, close: Event, origin: Peer, message_gate: MessageGate) -> None:
        message_gate.close()
        if message_gate.unsent:  # a normal close would say that they had been sent
            self._refuse(origin, _CLOSED_EARLY)
        else:
            origin.send_now(CloseConnection(CloseReason.NORMAL_CLOSURE))
            await self._client.send(close)

    def _refuse(self, origin: Peer, refusal: Refusal) -> None:
        has_left = refusal.status in (Status.UNKNOWN, Status.SENT)
        outcome = refusal.status if has_left else f"{refusal.status}, not sent"
        ending = f"A message ended it: {outcome}."
        self._close(origin, CloseReason.POLICY_VIOLATION, _brief(outcome, refusal), ending)

    def _close(self, origin: Peer, code: int, reason: str, ending: str) -> None:
        self._stop_messages()
        self._note(ending)
        self._client.send_now(CloseConnection(code, reason))
        self._exchange.client.hang_up()
        origin.send_now(CloseConnection(CloseReason.GOING_AWAY))

    def _stop_messages(self) -> None:
        if self._message_gate:
            self._message_gate.close()

    def _note_close(self, event: Event, who: str) -> None:
        if isinstance(event, CloseConnection):
            self._note(f"{who} closed it with code {event.code:d}.")

    def _note(self, ending: str) -> None:
        self._permit.ending = self._permit.ending or ending


def _brief(outcome: str, refusal: Refusal) -> str:
    """A close frame has room for 123 bytes, and wsproto drops the rest."""
    hold = f" ({refusal.hold})" if refusal.hold else ""
    return f"Holdshort: {outcome}{hold}. {inert(refusal.gist or refusal.message)}"
