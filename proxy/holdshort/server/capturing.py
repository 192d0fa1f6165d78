"""The listeners behind `--transparent` and `--dns`."""

import socket
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from holdshort.base.errors import HoldshortError
from holdshort.core.gate.dns_lookups import Lookups
from holdshort.core.gate.gate import Gate
from holdshort.core.node import Node
from holdshort.net.dialer import Dialer
from holdshort.net.listeners import address_of, bind
from holdshort.net.names import format_address
from holdshort.server.settings import Settings
from holdshort_addons.engine.heads import Destination
from holdshort_addons.engine.proxy import Proxy
from holdshort_addons.engine.tunnel import Tunnelling

if TYPE_CHECKING:
    from holdshort_addons.engine.capture import Capture
    from holdshort_addons.engine.dns.server import DnsServer

_LOOPBACK = ("localhost", "127.0.0.1", "::1")

type ListenAddress = tuple[str, int]


@dataclass(frozen=True)
class CaptureSockets:
    transparent: Sequence[socket.socket] = ()
    dns_tcp: Sequence[socket.socket] = ()
    """Empty if DNS shares the transparent port, whose listener then tells the two apart."""
    dns_udp: Sequence[socket.socket] = ()
    upstreams: Sequence[ListenAddress] = ()

    @classmethod
    def bind(cls, settings: Settings, cleanup: ExitStack) -> Self:
        transparent: list[socket.socket] = []
        if settings.transparent:
            transparent = _listen(settings.transparent, "--transparent", cleanup)
        dns_tcp: list[socket.socket] = []
        if settings.dns and settings.dns != settings.transparent:
            dns_tcp = _listen(settings.dns, "--dns", cleanup)
        dns_udp = [cleanup.enter_context(_udp_beside(sock)) for sock in dns_tcp or transparent]
        if not dns_udp:
            return cls()
        upstreams = settings.dns_upstream or _system_resolvers()
        if any(sock.getsockname()[:2] in upstreams for sock in dns_udp):
            raise HoldshortError("Holdshort would be its own resolver. Set --dns-upstream.")
        return cls(transparent, dns_tcp, dns_udp, upstreams)

    @property
    def addresses(self) -> dict[str, str]:
        listeners = {"transparent": self.transparent, "dns": self.dns_udp}
        return {name: address_of(sockets[0]) for name, sockets in listeners.items() if sockets}


class Capturing:
    def __init__(self, sockets: CaptureSockets, dialer: Dialer, agent: str) -> None:
        self._sockets, self._dialer, self._agent = sockets, dialer, agent
        self._running: tuple[Capture, DnsServer] | None = None
        dialer.protect([*sockets.transparent, *sockets.dns_tcp])

    async def serve(self, node: Node, gate: Gate, proxy: Proxy, tunnelling: Tunnelling) -> None:
        sockets = self._sockets
        if not sockets.dns_udp:
            return
        # Imported here, so that a proxy with no capture starts without the DNS library.
        from holdshort_addons.engine.capture import Capture
        from holdshort_addons.engine.dns.resolver import Resolver
        from holdshort_addons.engine.dns.server import DnsServer

        def inspect(sock: socket.socket, to: Destination, read: bytes) -> None:
            proxy.adopt(sock, to, read, for_git=node.policy().reach.is_forge(to.host, to.port))

        dns = DnsServer(Resolver(Lookups(node, gate.log, self._agent), sockets.upstreams))
        capture = Capture(
            gate=gate,
            tunnelling=tunnelling,
            dialer=self._dialer,
            dns=dns,
            inspect=inspect,
            agent=self._agent,
        )
        self._running = capture, dns
        for sock in sockets.dns_udp:
            dns.serve(sock)
        await proxy.serve(list(sockets.dns_tcp), dns.on_accept)
        await proxy.serve(list(sockets.transparent), capture.on_accept)

    async def close(self, grace: float) -> None:
        if self._running:
            capture, dns = self._running
            await dns.close()
            await capture.close(grace)


def _listen(address: ListenAddress, flag: str, cleanup: ExitStack) -> list[socket.socket]:
    """The firewall redirects each IP version to its own loopback address, so both must listen."""
    host, port = address
    if host not in _LOOPBACK:
        return [cleanup.enter_context(bind(host, port, flag=flag))]
    sockets = [cleanup.enter_context(bind("127.0.0.1", port, flag=flag))]
    if _has_ipv6():
        sockets.append(cleanup.enter_context(bind("::1", sockets[0].getsockname()[1], flag=flag)))
    return sockets


def _has_ipv6() -> bool:
    with suppress(OSError), socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as probe:
        probe.bind(("::1", 0))
        return True
    return False


def _udp_beside(listener: socket.socket) -> socket.socket:
    sock = socket.socket(listener.family, socket.SOCK_DGRAM)
    try:
        sock.bind(listener.getsockname())
    except OSError as error:
        sock.close()
        place = format_address(*listener.getsockname()[:2])
        raise HoldshortError(
            f"Cannot listen on {place} for UDP: {error.strerror}. Choose another with --dns."
        ) from error
    sock.setblocking(False)
    return sock


def _system_resolvers() -> tuple[ListenAddress, ...]:
    from dns.resolver import NoResolverConfiguration, Resolver

    try:
        return tuple((str(server), 53) for server in Resolver().nameservers)
    except (NoResolverConfiguration, ValueError):
        raise HoldshortError("/etc/resolv.conf names no resolver. Set --dns-upstream.") from None
