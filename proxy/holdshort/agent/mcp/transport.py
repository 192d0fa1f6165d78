"""The SDK's two transports. HTTP keeps no session, so any request can go to any node."""

import asyncio
from collections.abc import MutableMapping
from typing import Any

from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from holdshort.agent.mcp import server
from holdshort.request.http import Request, Response


async def serve_stdio(api: server.Api) -> None:
    """Until standard input ends."""
    mcp = server.create(api)
    async with stdio_server() as (reading, writing):
        await mcp.run(reading, writing, mcp.create_initialization_options())


async def answer(request: Request, gone: asyncio.Future[None], api: server.Api) -> Response:
    manager = StreamableHTTPSessionManager(server.create(api), json_response=True, stateless=True)
    exchange = _Asgi(request, gone)
    async with manager.run():
        await manager.handle_request(exchange.scope, exchange.receive, exchange.send)
    return exchange.response


class _Asgi:
    """Adapts one buffered request and its response to ASGI, which the SDK expects."""

    def __init__(self, request: Request, gone: asyncio.Future[None]) -> None:
        self._unread: bytes | None = request.content
        self._gone = gone
        self._start: MutableMapping[str, Any] = {"status": 500}
        self._body = bytearray()
        self.scope = {
            "type": "http",
            "method": request.method,
            "scheme": request.scheme,
            "path": request.path,
            "query_string": b"",
            "headers": [
                (name.lower().encode("latin-1"), value.encode("latin-1"))
                for name, value in request.headers
            ],
        }

    async def receive(self) -> dict[str, Any]:
        if (body := self._unread) is not None:
            self._unread = None
            return {"type": "http.request", "body": body}
        await asyncio.shield(self._gone)
        return {"type": "http.disconnect"}

    async def send(self, message: MutableMapping[str, Any]) -> None:
        if message["type"] == "http.response.start":
            self._start = message
        else:
            self._body += message.get("body", b"")

    @property
    def response(self) -> Response:
        sent = self._start.get("headers", ())
        headers = tuple((name.decode("latin-1"), value.decode("latin-1")) for name, value in sent)
        return Response(self._start["status"], "", headers, bytes(self._body))
