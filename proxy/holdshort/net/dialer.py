"""The only way that Holdshort connects to an origin."""

import asyncio
import os
import re
import socket
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self
from weakref import WeakKeyDictionary, WeakValueDictionary

import aiohappyeyeballs

from holdshort.net import link_local
from holdshort.net.names import IPAddress, canonical_host, format_address, ip_address, parse_port

CONNECT_SECONDS = 30

_HOST = r"(\[[^\]]*\]|[^:]*)"
_ROUTE = re.compile(rf"{_HOST}:(\d*):{_HOST}:(\d*)")

type _Allowed = tuple[str, int, list[str]]
"""A host, its port, and the addresses that it led to."""


class DialError(Exception):
    """No connection was made. The message is a sentence for the agent."""


class OwnListener(DialError):
    def __init__(self) -> None:
        super().__init__("That address is one of Holdshort's own, which it never connects to.")


@dataclass(frozen=True, slots=True)
class Route:
    """A `--connect-to` entry. As with curl, an empty part matches anything or changes nothing."""

    host: str | None
    port: int | None
    to_host: str | None
    to_port: int | None

    @classmethod
    def parse(cls, text: str) -> Self:
        if found := _ROUTE.fullmatch(text):
            with suppress(ValueError):
                host, to_host = (canonical_host(h) if h else None for h in found.group(1, 3))
                port, to_port = (parse_port(p) if p else None for p in found.group(2, 4))
                return cls(host, port, to_host, to_port)
        raise ValueError(f'"{text}" is not HOST:PORT:ADDRESS:PORT')


class Dialer:
    def __init__(
        self,
        routes: Sequence[Route] = (),
        allows_link_local: link_local.Allowance = lambda host, port: False,
    ) -> None:
        self._routes, self._allows_link_local = routes, allows_link_local
        self._made: WeakValueDictionary[tuple[str, int, int], socket.socket] = WeakValueDictionary()
        self._link_local: WeakKeyDictionary[socket.socket, _Allowed] = WeakKeyDictionary()
        self._own: dict[int, list[IPAddress]] = {}

    def protect(self, sockets: Iterable[socket.socket]) -> None:
        """Never connect to these listeners."""
        for sock in sockets:
            host, port = sock.getsockname()[:2]
            if address := ip_address(host):
                self._own.setdefault(port, []).append(address)

    async def check(self, host: str, port: int) -> None:
        """Raise OwnListener now, so that nobody is asked to approve what cannot be sent."""
        host, port = self._route(host, port)
        # Looking a name up sends it to a resolver, which must wait for the verdict.
        if port in self._own and (host == "localhost" or ip_address(host)):
            with suppress(OSError):
                await self._resolve(host, port)

    async def connect(self, host: str, port: int) -> socket.socket:
        name = format_address(host, port)
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                addresses = await self._resolve(*self._route(host, port))
                sock = await self._open(host, port, addresses)
                source_host, source_port = sock.getsockname()[:2]
                self._made[source_host, source_port, addresses[0][4][1]] = sock
                return sock
        except TimeoutError:
            raise DialError(f"Could not connect to {name} in {CONNECT_SECONDS} seconds.") from None
        except socket.gaierror:
            raise DialError(f"Could not connect to {name}: the name did not resolve.") from None
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else "no address answered"
            raise DialError(f"Could not connect to {name}: {cause}.") from None

    async def review(self) -> None:
        """End the link-local connections that are no longer allowed, idle ones too."""
        for sock, allowed in list(self._link_local.items()):
            if link_local.is_barred(*allowed, self._allows_link_local):
                with suppress(OSError):  # its owner closes it, and may have done so
                    sock.shutdown(socket.SHUT_RDWR)

    def has_connected(self, source: tuple[str, int], port: int) -> bool:
        """Whether a connection from `source` to that port is one that this dialer made."""
        sock = self._made.get((*source, port))
        return sock is not None and sock.fileno() >= 0

    async def _open(
        self, host: str, port: int, addresses: Sequence[aiohappyeyeballs.AddrInfoType]
    ) -> socket.socket:
        found = [str(endpoint[0]) for *_, endpoint in addresses]
        if not link_local.is_barred(host, port, found, self._allows_link_local):
            sock = await aiohappyeyeballs.start_connection(addresses, happy_eyeballs_delay=0.25)
            if not any(map(link_local.is_link_local, found)):
                return sock
            # The policy may have changed meanwhile.
            if not link_local.is_barred(host, port, found, self._allows_link_local):
                self._link_local[sock] = host, port, found
                return sock
            sock.close()
        raise DialError(link_local.denial(host))

    def _route(self, host: str, port: int) -> tuple[str, int]:
        for route in self._routes:
            if route.host in (None, host) and route.port in (None, port):
                return route.to_host or host, route.to_port or port
        return host, port

    async def _resolve(self, host: str, port: int) -> Sequence[aiohappyeyeballs.AddrInfoType]:
        """The addresses to try. They are the ones checked, so a name cannot change in between."""
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
        for *_, endpoint in found:
            address = ip_address(str(endpoint[0]))
            if address and any(_reaches(address, own) for own in self._own.get(port, ())):
                raise OwnListener
        return found


def _reaches(address: IPAddress, listener: IPAddress) -> bool:
    if address.is_unspecified or address == listener:
        return True
    return listener.is_unspecified and _is_local(address)


def _is_local(address: IPAddress) -> bool:
    """Only this machine's own addresses can be bound."""
    family = socket.AF_INET if address.version == 4 else socket.AF_INET6
    with suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as probe:
        probe.bind((str(address), 0))
        return True
    return False
