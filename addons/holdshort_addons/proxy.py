"""Accepts clients, and sees each of their requests to its end."""

import asyncio
import socket
from collections.abc import Callable

from holdshort.access.agents import NOBODY, Agents
from holdshort.agent.api import AgentApi
from holdshort.agent.mcp.mediator import Mediator
from holdshort.base import logs
from holdshort.gate.injection import Injector
from holdshort.net.ca import Authority
from holdshort.net.dialer import Dialer
from holdshort.net.trust import Trust
from holdshort_addons.badge import Badge
from holdshort_addons.dispatcher import Dispatcher
from holdshort_addons.errand import Errand
from holdshort_addons.exchange import Budget, Exchange
from holdshort_addons.gating import Gate, Gating
from holdshort_addons.heads import Destination
from holdshort_addons.internals.client import ClientStream, ClientWire
from holdshort_addons.local import Local
from holdshort_addons.origins import Origins
from holdshort_addons.relay import SHUTTING_DOWN, Relay
from holdshort_addons.screen import Screen
from holdshort_addons.sockets import peer_port
from holdshort_addons.spool import Spool
from holdshort_addons.tls import Tls
from holdshort_addons.tunnel import Tunnelling

ADDONS = (Tls, Screen, Gating, Local)

_MIN_BUDGET = 256 << 20
_BODIES_IN_BUDGET = 4
_ACCEPTS_PER_TURN = 32
_ACCEPT_PAUSE_SECONDS = 0.5
_LAST_WORD_SECONDS = 1

type Welcome = Callable[[socket.socket], object]


class Proxy:
    def __init__(
        self,
        *,
        gate: Gate,
        agent_api: AgentApi,
        authority: Authority,
        trust: Trust,
        dialer: Dialer,
        tunnelling: Tunnelling,
        agents: Agents,
        injector: Injector,
        max_body: int,
        mediator: Mediator | None = None,
        spool: Spool | None = None,
    ) -> None:
        self._agents, self._injector, self._dialer = agents, injector, dialer
        self._tls = Tls(authority, trust)
        gating = Gating(gate, dialer, max_body, mediator, spool)
        self._dispatcher = Dispatcher(gate, Screen(), gating, Local(agent_api), tunnelling)
        self._budget = Budget(max(_MIN_BUDGET, _BODIES_IN_BUDGET * max_body))
        self._listeners: dict[socket.socket, Welcome] = {}
        self._clients: set[ClientWire] = set()
        self._exchanges: dict[asyncio.Task[None], Exchange] = {}

    async def serve(self, sockets: list[socket.socket], welcome: Welcome | None = None) -> None:
        """Start to accept on sockets that already listen. They are now the proxy's to close."""
        for listener in sockets:
            listener.setblocking(False)
            self._listeners[listener] = welcome or self._welcome
            self._listen(listener)

    def adopt(self, sock: socket.socket, to: Destination, read: bytes, *, for_git: bool) -> None:
        """Serve a connection that was meant for `to`, and from which `read` was taken."""
        if self._listeners:
            self._welcome(sock).lead_to(to, read, for_git=for_git)
        else:
            sock.close()

    def errand(self, agent: str) -> Errand:
        return Errand(agent, Origins(self._dialer, self._tls), self._injector)

    def stop_accepting(self) -> None:
        while self._listeners:
            listener, _ = self._listeners.popitem()
            asyncio.get_running_loop().remove_reader(listener.fileno())
            listener.close()

    async def close(self, grace: float) -> None:
        """Give requests under way `grace` seconds. Every passage has ended when this returns."""
        self.stop_accepting()
        for client in list(self._clients):
            client.wind_down()
        for exchange in self._exchanges.values():
            exchange.end_large_upload()
        await self._settle(grace)
        for exchange in self._exchanges.values():
            exchange.relay.interrupt(SHUTTING_DOWN)
        await self._settle(_LAST_WORD_SECONDS)
        for client in list(self._clients):
            if client.streams:
                client.abort(SHUTTING_DOWN)
            client.link.release()
        await self._settle(_LAST_WORD_SECONDS)
        for task in self._exchanges:
            task.cancel()
        await self._settle(None)

    async def _settle(self, seconds: float | None) -> None:
        try:
            async with asyncio.timeout(seconds):
                while self._exchanges:
                    await asyncio.wait(list(self._exchanges))
        except TimeoutError:
            pass

    def _listen(self, listener: socket.socket) -> None:
        if listener in self._listeners:
            asyncio.get_running_loop().add_reader(listener.fileno(), self._accept, listener)

    def _accept(self, listener: socket.socket) -> None:
        for _ in range(_ACCEPTS_PER_TURN):
            try:
                sock, _ = listener.accept()
            except (BlockingIOError, ConnectionAbortedError):
                return
            except OSError as error:  # out of file descriptors, most likely
                logs.warning("accept_failed", cause=error.strerror)
                loop = asyncio.get_running_loop()
                loop.remove_reader(listener.fileno())
                loop.call_later(_ACCEPT_PAUSE_SECONDS, self._listen, listener)
                return
            self._listeners[listener](sock)

    def _welcome(self, sock: socket.socket) -> ClientWire:
        origins, port = Origins(self._dialer, self._tls), peer_port(sock)
        badge = Badge(self._agents, lambda: client.abort("The agent's token was revoked."))

        def on_request(stream: ClientStream) -> None:
            relay = Relay(NOBODY, stream, origins, self._injector)
            relay.client_port = port
            exchange = Exchange(stream, relay, self._budget)
            task = asyncio.create_task(self._dispatcher.handle(exchange, badge))
            self._exchanges[task] = exchange
            task.add_done_callback(self._exchanges.pop)

        def on_released() -> None:
            self._clients.discard(client)
            origins.close()
            badge.close()

        client = ClientWire(sock, self._tls, on_request=on_request, on_released=on_released)
        self._clients.add(client)
        return client
