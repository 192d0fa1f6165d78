"""One client's connections to origins. Clients never share any."""

import asyncio

from holdshort.net.descriptors import Use
from holdshort.net.dialer import Dialer, DialError, Forwarding
from holdshort.request.http import Request
from holdshort_addons.engine.errors import Broken
from holdshort_addons.engine.forwarding import ForwardingWire, can_be_forwarded
from holdshort_addons.engine.internals.origin import OriginWire
from holdshort_addons.engine.tls import Tls

_MAX_IDLE = 8


class Origins:
    def __init__(self, dialer: Dialer, tls: Tls) -> None:
        self._dialer, self._tls = dialer, tls
        self._wires: list[OriginWire] = []
        self._dialling: dict[str, asyncio.Event] = {}
        self._idle_allowed = _MAX_IDLE

    async def reuse_or_dial(self, request: Request, *, offer_http2: bool) -> OriginWire:
        """A connection with room for the request, until the caller next awaits."""
        origin, may_forward = request.origin, can_be_forwarded(request, as_http2=offer_http2)
        wire = self._with_room(origin, may_forward)
        if not wire and (other := self._dialling.get(origin)):
            await other.wait()  # if that one speaks HTTP/2, it will do for both
            wire = self._with_room(origin, may_forward)
        return wire or await self._dial(request, offer_http2, Forwarding.ALWAYS)

    async def dial(self, request: Request, *, offer_http2: bool) -> OriginWire:
        """A new connection, verified and ready, for an approved send. Raises Broken."""
        return await self._dial(request, offer_http2, Forwarding.IF_NO_TUNNEL)

    async def _dial(
        self, request: Request, offer_http2: bool, forwarding: Forwarding
    ) -> OriginWire:
        if not can_be_forwarded(request, as_http2=offer_http2):
            forwarding = Forwarding.NEVER
        done = self._dialling.setdefault(request.origin, asyncio.Event())
        try:
            sock, proxy = await self._dialer.connect_for(
                request.scheme, request.host, request.port, forwarding
            )
            wire = (
                ForwardingWire(sock, self._tls, request, proxy, self.trim)
                if proxy
                else OriginWire(
                    sock, self._tls, request, offer_http2=offer_http2, on_idle=self.trim
                )
            )
            try:
                await wire.establish()
            except asyncio.CancelledError:
                wire.close()  # its handshake may have just ended, and nobody else knows of it
                raise
        except DialError as error:
            raise Broken(str(error)) from None
        finally:
            done.set()
            if self._dialling.get(request.origin) is done:
                del self._dialling[request.origin]
        self._supersede(wire)
        return wire

    def close(self) -> None:
        """Close the idle connections now, and each of the others when it falls idle."""
        self._idle_allowed = 0
        self.trim()

    def trim(self) -> None:
        usable = 0
        for wire in reversed(self._wires):
            if not wire.streams:
                wire.link.slot.mark(Use.IDLE)
                usable += wire.has_room
                if not wire.has_room or usable > self._idle_allowed:
                    wire.close()
        self._wires = [wire for wire in self._wires if not wire.ended]

    def _supersede(self, wire: OriginWire) -> None:
        """Closes idle connections to its origin, or each approved send would leave one more."""
        for earlier in self._wires:
            if earlier.origin == wire.origin and not earlier.streams:
                earlier.close()
        self._wires.append(wire)

    def _with_room(self, origin: str, may_forward: bool) -> OriginWire | None:
        for wire in reversed(self._wires):
            suits = may_forward or not isinstance(wire, ForwardingWire)
            if wire.origin == origin and wire.has_room and suits:
                return wire
        return None
