"""Serves a web application. An agent may reach its port, so its connections are counted too."""

import socket
import ssl

from aiohttp import web

from holdshort.net.accepting import Acceptor, serve_protocol


class WebSite:
    """Call `prepare`, then `listen`, and in the end `close`."""

    _acceptor: Acceptor

    def __init__(self, app: web.Application, name: str) -> None:
        self._runner, self._name = web.AppRunner(app, access_log=None, shutdown_timeout=1), name

    async def prepare(self) -> None:
        await self._runner.setup()

    def listen(self, sock: socket.socket, tls: ssl.SSLContext | None = None) -> None:
        server = self._runner.server
        assert server, "it is prepared"
        self._acceptor = serve_protocol(sock, self._name, lambda _: server(), tls)

    async def close(self) -> None:
        self._acceptor.close()
        await self._runner.cleanup()
