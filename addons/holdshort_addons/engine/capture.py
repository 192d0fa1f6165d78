"""Connections that the firewall redirected here, and where each was meant to go.

The address that the agent chose counts only if the connection names no host. Otherwise the name
is what is judged, and what Holdshort connects to.
"""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress

from holdshort.base import logs
from holdshort.base.shares import current_agent
from holdshort.core.gate.refusal import Refusal
from holdshort.net.dialer import Dialer
from holdshort.net.names import canonical_host, ip_address
from holdshort_addons.engine.dns.server import DnsServer
from holdshort_addons.engine.errors import Refused, denied
from holdshort_addons.engine.gating import Admitter
from holdshort_addons.engine.heads import Destination
from holdshort_addons.engine.internals.opening import read_opening
from holdshort_addons.engine.raw import Raw
from holdshort_addons.engine.tunnel import Tunnelling

# From linux/netfilter_ipv4.h. IP6T_SO_ORIGINAL_DST has the same number.
_SO_ORIGINAL_DST = 80
_SOCKADDR_BYTES = 28
_DNS_PORT = 53
_OPENING_SECONDS = 10
# How long a client is given to name a host, where it may be waiting for the server to speak.
_GREETING_SECONDS = 0.25
_DIRECT = "It came straight to the --transparent port, which takes only redirected connections."
_LOOPED = "The firewall redirects Holdshort's own connections. Check `holdshort capture --uid`."
_SILENT = "Its client sent nothing. If it waits for the server, list the host under `tunnel`."


class Capture:
    def __init__(
        self,
        *,
        gate: Admitter,
        tunnelling: Tunnelling,
        dialer: Dialer,
        dns: DnsServer,
        inspect: Callable[[socket.socket, Destination, bytes], None],
        agent: str,
    ) -> None:
        """`inspect` takes over a connection to read as HTTP, with the bytes read from it."""
        self._gate, self._tunnelling, self._dialer = gate, tunnelling, dialer
        self._dns, self._inspect, self._agent = dns, inspect, agent
        self._tasks: set[asyncio.Task[None]] = set()

    def on_accept(self, sock: socket.socket) -> None:
        address = _original_destination(sock)
        if address is None:
            self._gate.refused(denied(_DIRECT).refusal, self._agent, None)
            Raw(sock).abort()
        elif address.port == _DNS_PORT:
            self._dns.on_accept(sock)
        else:
            task = asyncio.create_task(self._serve(sock, address))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def close(self, grace: float) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=grace)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _serve(self, sock: socket.socket, address: Destination) -> None:
        current_agent.set(self._agent)
        client = Raw(sock)
        try:
            host, port = sock.getpeername()[:2]
            await self._route(client, (canonical_host(host.partition("%")[0]), port), address)
        except Refused as refused:
            self._gate.refused(refused.refusal, self._agent, address.host)
        except OSError:
            pass  # the client left
        except Exception as error:
            logs.fault("capture_fault", error)
        finally:
            client.abort()

    async def _route(self, client: Raw, source: tuple[str, int], address: Destination) -> None:
        unnamed = self._tunnel_at(address)
        seconds = _GREETING_SECONDS if unnamed else _OPENING_SECONDS
        opening = await read_opening(client, b"", seconds)
        if self._dialer.has_connected(source, address.port):
            raise denied(_LOOPED)
        to = self._meant(address, opening.host, unnamed)
        if self._tunnelling.lists(to):
            tunnel = await self._tunnelling.open(to, self._agent)
            if not isinstance(tunnel, Refusal):
                with tunnel:
                    await tunnel.carry(client, opening.data)
        elif opening.data:
            self._inspect(client.detach(), to, opening.data)
        else:
            raise denied(_SILENT)

    def _meant(
        self, address: Destination, name: str | None, unnamed: Destination | None
    ) -> Destination:
        if name is None:
            return unnamed or address
        # If the policy lists the address itself as a tunnel, the name does not matter.
        if ip_address(name) or unnamed == address:
            return address
        return Destination(name, address.port)

    def _tunnel_at(self, address: Destination) -> Destination | None:
        """The listed tunnel that a connection to this address means, if it names no host."""
        hosts = (*self._dns.names_of(address.host), address.host)
        places = (Destination(host, address.port) for host in hosts)
        return next(filter(self._tunnelling.lists, places), None)


def _original_destination(sock: socket.socket) -> Destination | None:
    """None unless the connection was redirected."""
    with suppress(OSError, ValueError):
        host, port = sock.getsockname()[:2]
        here = Destination(canonical_host(host), port)
        if ":" in here.host:
            found = sock.getsockopt(socket.IPPROTO_IPV6, _SO_ORIGINAL_DST, _SOCKADDR_BYTES)
            host = socket.inet_ntop(socket.AF_INET6, found[8:24])
        else:
            found = sock.getsockopt(socket.IPPROTO_IP, _SO_ORIGINAL_DST, _SOCKADDR_BYTES)
            host = socket.inet_ntop(socket.AF_INET, found[4:8])
        meant = Destination(canonical_host(host), int.from_bytes(found[2:4]))
        return None if meant == here else meant
    return None
