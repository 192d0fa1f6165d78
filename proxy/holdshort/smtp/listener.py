"""Accepts mail clients, and sees each of their mails to its end."""

import asyncio
import logging
import socket
from typing import cast

from holdshort.access.agents import Agents
from holdshort.actions.submission import Submission
from holdshort.gate.gate import Gate
from holdshort.gate.injection import Injector, Login
from holdshort.net.ca import Authority
from holdshort.smtp.certificates import Certificates
from holdshort.smtp.delivery import Delivery
from holdshort.smtp.relay import Relay
from holdshort.smtp.session import MailSession

MAX_BYTES = 25 << 20
MAX_CONNECTIONS = 100
MAX_WEIGHT = 256 << 20


class MailListener:
    def __init__(
        self,
        *,
        gate: Gate,
        agents: Agents,
        injector: Injector,
        authority: Authority,
        relay: Relay,
        max_body: int,
    ) -> None:
        self._gate, self._agents, self._injector, self._relay = gate, agents, injector, relay
        self._certificates = Certificates(authority)
        self._size = min(max_body, MAX_BYTES)
        self._server: asyncio.Server | None = None
        self._sessions: set[MailSession] = set()
        self._deliveries: dict[asyncio.Task[bytes], Delivery] = {}
        self._is_closing = False

    async def serve(self, sock: socket.socket) -> None:
        logging.getLogger("mail.log").disabled = True  # aiosmtpd's, which quotes the client
        self._server = await asyncio.get_running_loop().create_server(self._welcome, sock=sock)

    async def close(self, grace: float) -> None:
        """Give mails under way `grace` seconds. Every passage has ended when this returns."""
        self._is_closing = True
        if self._server:
            self._server.close()
        if self._deliveries:
            await asyncio.wait(list(self._deliveries), timeout=grace)
        for delivery in self._deliveries.values():
            delivery.cut()
        if self._deliveries:
            await asyncio.wait(list(self._deliveries))
        await asyncio.sleep(0)  # for each session to write its reply
        for session in list(self._sessions):
            session.hang_up("421 4.3.2 Holdshort is shutting down.")

    def _welcome(self) -> asyncio.Protocol:
        if max(len(self._sessions), len(self._deliveries)) >= MAX_CONNECTIONS:
            return _Busy()
        session = MailSession(
            self._gate,
            self._agents,
            self._certificates,
            deliver=self._deliver,
            has_room=lambda: sum(each.weight for each in self._sessions) <= MAX_WEIGHT,
            size=self._size,
        )
        self._sessions.add(session)
        session.gone.add_done_callback(lambda _: self._sessions.discard(session))
        return session

    async def _deliver(
        self, mail: Submission, agent: str, login: Login | None, gone: asyncio.Future[None]
    ) -> bytes:
        if self._is_closing:
            return b"451 4.3.2 Holdshort is shutting down, and did not send this mail."
        delivery = Delivery(agent, login, gone, self._relay, self._injector)
        task = asyncio.create_task(delivery.run(mail, self._gate))
        self._deliveries[task] = delivery
        task.add_done_callback(self._deliveries.pop)
        # aiosmtpd cancels this when the client leaves, but a passage has to be ended.
        return await asyncio.shield(task)


class _Busy(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        cast(asyncio.Transport, transport).write(b"421 4.3.2 Too many connections. Try later.\r\n")
        transport.close()
