"""Connections that the policy lets pass unread. Each goes to the place that the policy lists."""

import asyncio
import socket

from holdshort.agent import api
from holdshort.core.gate import messages
from holdshort.core.gate.refusal import Refusal
from holdshort.core.gate.tunnels import TunnelPermit, Tunnels
from holdshort.net.descriptors import Use
from holdshort.net.dialer import Dialer, DialError
from holdshort.net.names import ip_address
from holdshort_addons.engine.errors import Broken, denied
from holdshort_addons.engine.heads import TUNNEL_OPENED, Destination
from holdshort_addons.engine.internals.client import ClientStream
from holdshort_addons.engine.internals.opening import is_tls, read_opening
from holdshort_addons.engine.pump import Ending, Pump
from holdshort_addons.engine.raw import Raw

_HELLO_SECONDS = 10
# Short, since what looks like the start of a request may be a whole message of another protocol.
_HEAD_SECONDS = 0.25
_DROPPED = "One side dropped the connection."
_ABANDONED = "Holdshort closed it."
_CROWDED_OUT = "Holdshort closed it, since its agent had too many connections."
_MISNAMED = "Its TLS server name or Host header did not name this host."


class Tunnelling:
    def __init__(self, gate: Tunnels, dialer: Dialer) -> None:
        self._gate, self._dialer = gate, dialer

    def lists(self, to: Destination) -> bool:
        return to.host != api.HOST and self._gate.lists(to.host, to.port)

    async def open(self, to: Destination, agent: str) -> "Tunnel | Refusal":
        """A connected tunnel, to use in a `with`. Raises Refused."""
        try:
            await self._dialer.check(to.host, to.port)
        except DialError as error:
            raise denied(str(error)) from None
        tunnel = Tunnel(to)
        permit = await self._gate.admit(to.host, to.port, agent, tunnel.cut)
        if isinstance(permit, Refusal):
            return permit
        return await tunnel.connect(permit, self._dialer) or tunnel

    async def http_connect(
        self, to: Destination, agent: str, client: ClientStream
    ) -> Refusal | None:
        """See a CONNECT to its end, or return why not. Raises Refused and Broken."""
        tunnel = await self.open(to, agent)
        if isinstance(tunnel, Refusal):
            return tunnel
        with tunnel, client.lend_socket() as (sock, early):
            client.gone.add_done_callback(lambda _: tunnel.cut(_ABANDONED))
            await tunnel.carry(Raw(sock), early, TUNNEL_OPENED)
        return None


class Tunnel:
    _permit: TunnelPermit
    _origin: Raw

    def __init__(self, to: Destination) -> None:
        self._to = to
        self._ends: list[Raw] = []
        self._pumps: tuple[Pump, Pump] | None = None
        self._pumps_ended = 0
        self._dialling: asyncio.Task[socket.socket] | None = None
        self._cause: str | None = None
        self._over = asyncio.Event()

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error:
            self.cut(_DROPPED if isinstance(error, Broken) else _ABANDONED)
        sent, received = (pump.carried for pump in self._pumps) if self._pumps else (0, 0)
        self._permit.close(sent, received, self._cause)

    def cut(self, cause: str = _ABANDONED) -> None:
        """No further byte passes once this returns."""
        self._cause = self._cause or cause
        if self._dialling:
            self._dialling.cancel()
        for end in self._ends:
            end.abort()
        self._over.set()

    async def connect(self, permit: TunnelPermit, dialer: Dialer) -> Refusal | None:
        """Returns why not, if not. The permit is then closed."""
        self._permit, cause = permit, _ABANDONED
        try:
            if not permit.refusal:
                self._dialling = asyncio.create_task(dialer.connect(self._to.host, self._to.port))
                self._origin = Raw(await self._dialling)
                self._add(self._origin)
                if permit.depart():
                    return None
                self.cut()
        except DialError as error:
            cause = str(error)
        except BaseException:
            if not permit.refusal:
                permit.close(0, 0, cause)
                raise
        permit.close(0, 0, cause)
        return permit.refusal or messages.unreachable(cause)

    async def carry(self, client: Raw, early: bytes, greeting: bytes = b"") -> None:
        """`early` has been read from the client. `greeting` is sent to the client first."""
        self._add(client)
        self._pumps = outward, inward = (
            Pump(client, self._origin, self._on_pump_end),
            Pump(self._origin, client, self._on_pump_end),
        )
        try:
            await client.write(greeting)
            inward.start()  # the server may be the first to speak
            if (opening := await self._checked_opening(client, early)) is None:
                self.cut(_MISNAMED)
            else:
                outward.start(opening)
        except OSError:
            self.cut(_DROPPED)
        await self._over.wait()

    def _add(self, end: Raw) -> None:
        self._ends.append(end)
        end.slot.close = lambda: self.cut(_CROWDED_OUT)
        end.slot.mark(Use.BUSY)

    async def _checked_opening(self, client: Raw, early: bytes) -> bytes | None:
        """None if it asks for another host, which might be served from the same address."""
        if ip_address(self._to.host) or not (early := early or await client.read()):
            return early
        opening = await read_opening(
            client, early, _HELLO_SECONDS if is_tls(early) else _HEAD_SECONDS
        )
        if opening.host not in (None, self._to.host) or (is_tls(early) and opening.is_partial):
            return None
        return opening.data

    def _on_pump_end(self, ending: Ending) -> None:
        self._pumps_ended += 1
        if ending is not Ending.FINISHED:
            self._cause = self._cause or _DROPPED
        # What a failed sink said before it went is still for the other pump to pass on.
        if ending is Ending.SOURCE_FAILED or (self._pumps_ended == 2 and self._cause):
            self.cut()
        elif self._pumps_ended == 2:
            for end in self._ends:
                end.close()
            self._over.set()
