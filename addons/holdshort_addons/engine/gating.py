"""The addon that puts each request to the gate, and sends those that get a Permit."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

from holdshort.agent.mcp.mediator import Mediator
from holdshort.core.gate import client_timeouts
from holdshort.core.gate.kill_watch import KillWatch, WatchedWork
from holdshort.core.gate.listener import Caller, Permit, ReadBody
from holdshort.core.gate.refusal import Refusal
from holdshort.core.gate.websocket_permit import WebSocketPermit
from holdshort.net.dialer import Dialer, DialError
from holdshort.request import grpc
from holdshort.request.http import Request, Response
from holdshort_addons.engine.errors import denied
from holdshort_addons.engine.exchange import Exchange, out_of_memory
from holdshort_addons.engine.mcp.mediation import Mediation
from holdshort_addons.engine.spool import Spool
from holdshort_addons.engine.websocket.conversation import Conversation

_ADVICE = "That is the most that Holdshort reads; the operator sets it with --max-body."
_NO_GATED_MESSAGES = "A WebSocket with `messages: gate` needs `holdshort run`, not the addon."
_CALL_SECONDS = 10
_STILL_STREAMING = (
    "The policy must read this gRPC call whole, and its client had not finished sending. Send "
    "every message and end the stream at once, or ask the operator to pass the method by name."
)


class Admitter(Protocol):
    """What the proxy needs of the gate."""

    kill_watch: KillWatch

    async def admit(
        self, request: Request, caller: Caller, read_body: ReadBody | None = None
    ) -> Permit | Refusal | Response: ...

    def refused(self, refusal: Refusal, agent: str, host: str | None) -> None: ...


class Gating:
    def __init__(
        self,
        gate: Admitter,
        dialer: Dialer,
        max_body: int,
        mediator: Mediator | None,
        spool: Spool | None,
    ) -> None:
        self.can_gate_messages = True
        self._mediator = mediator
        self._spool = spool if spool and spool.largest > max_body else None
        self._gate, self._dialer, self._max_body = gate, dialer, max_body

    async def request(self, request: Request, exchange: Exchange) -> Response | Refusal | None:
        """What to tell the client, or None if it has had the origin's answer."""
        try:
            await self._dialer.check(request.host, request.port)
        except DialError as error:
            raise denied(str(error)) from None
        if (mediator := self._mediator) and (mcp_options := mediator.mcp_options(request)):
            async with self._receiving(request, exchange):
                request = await exchange.read_body(request, self._max_body, _ADVICE)
            if mcp_options.concern(request):
                return await Mediation(
                    self._gate.admit, mediator, mcp_options, request, exchange
                ).run()

        async def read_body() -> Request:
            nonlocal request
            async with self._receiving(request, exchange) as arriving:
                request = await self._whole(request, exchange, arriving)
            return request

        outcome = await self._gate.admit(request, exchange.relay, read_body)
        if isinstance(outcome, Refusal | Response):
            return outcome
        if isinstance(outcome, WebSocketPermit):
            if outcome.gates_messages and not self.can_gate_messages:
                return await outcome.fail(_NO_GATED_MESSAGES)
            admit = self._gate.admit
            return await Conversation(admit, request, exchange, outcome, self._max_body).run()
        return await exchange.relay.run(request, outcome)

    @asynccontextmanager
    async def _receiving(self, request: Request, exchange: Exchange) -> AsyncIterator[WatchedWork]:
        watch = self._gate.kill_watch.over(exchange.relay, request.host)
        async with _in_time(request), watch as arriving:
            yield arriving

    async def _whole(self, request: Request, exchange: Exchange, arriving: WatchedWork) -> Request:
        """The request with its body, in memory if it fits and otherwise on disk."""
        spool, limit = self._spool, self._max_body
        if spool is None:
            return await exchange.read_body(request, limit, _ADVICE)
        if in_memory := await exchange.read_within(request, limit, may_spool=True):
            return in_memory

        async def learn_rule(so_far: Request) -> None:
            """From the start of the body, so that a kill of one rule reaches it too."""
            node = spool.node
            arriving.end_on_any_kill(
                (await node.judge(node.policy(), so_far, exchange.relay.agent)).rule
            )

        arriving.end_on_any_kill()
        whole = await exchange.spool(request, spool, learn_rule)
        if whole.body_size <= limit:
            raise out_of_memory()  # a body that can be read is never held unread
        return whole


@asynccontextmanager
async def _in_time(request: Request) -> AsyncIterator[None]:
    # A gRPC client may keep its stream open for a reply, which cannot come before the verdict.
    seconds = client_timeouts.fit(_CALL_SECONDS, request) if grpc.is_used_by(request) else None
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise denied(_STILL_STREAMING) from None
