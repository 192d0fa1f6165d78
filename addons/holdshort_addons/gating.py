"""The addon that puts each request to the gate, and sends those that get a Passage."""

from typing import Protocol

from holdshort.actions.request import BodyNeeded, Request, Response
from holdshort.gate.ports import Caller, Passage
from holdshort.gate.refusal import Refusal
from holdshort.net.dialer import Dialer, DialError
from holdshort_addons.errors import denied
from holdshort_addons.exchange import Exchange

_ADVICE = "That is the most that Holdshort holds for review; the operator sets it with --max-body."


class Gate(Protocol):
    """What the proxy needs of holdshort.gate."""

    async def admit(self, request: Request, caller: Caller) -> Passage | Refusal | Response: ...

    def refused(self, refusal: Refusal, agent: str, host: str | None) -> None: ...


class Gating:
    def __init__(self, gate: Gate, dialer: Dialer, max_body: int) -> None:
        self._gate, self._dialer, self._max_body = gate, dialer, max_body

    async def request(self, request: Request, exchange: Exchange) -> Response | Refusal | None:
        """What to tell the client, or None if it has had the origin's answer."""
        try:
            await self._dialer.check(request.host, request.port)
        except DialError as error:
            raise denied(str(error)) from None
        try:
            outcome = await self._gate.admit(request, exchange.relay)
        except BodyNeeded:
            request = await exchange.read_body(request, self._max_body, _ADVICE)
            outcome = await self._gate.admit(request, exchange.relay)
        if isinstance(outcome, Refusal | Response):
            return outcome
        return await exchange.relay.run(request, outcome)
