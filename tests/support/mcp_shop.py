"""A real MCP server on the official SDK, and a real client that reaches it through the proxy."""

import asyncio
import contextlib
import socket
import threading
from typing import Annotated

import httpx2
import uvicorn
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import ToolAnnotations
from pydantic import BaseModel

from tests.support.waiting import PATIENCE, eventually


class Carrier(BaseModel):
    name: str


class Insurance(BaseModel):
    euros: int


def ask_carrier(order: str) -> Elicit[Carrier]:
    return Elicit(f"Which carrier for {order}?", Carrier)


def ask_insurance(carrier: Annotated[Carrier, Resolve(ask_carrier)]) -> Elicit[Insurance]:
    return Elicit(f"How much insurance with {carrier.name}?", Insurance)


class Shop:
    """`done` lists what its tools have done. It serves /mcp, and the older transport at /sse."""

    def __init__(self, certificate_file):
        self.done = []
        self.may_finish = threading.Event()
        server = self._tools(MCPServer("shop", log_level="ERROR"))
        any_host = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        app = server.streamable_http_app(transport_security=any_host)
        app.router.routes += server.sse_app(transport_security=any_host).routes
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._socket.getsockname()[1]}"
        config = uvicorn.Config(
            app, ssl_certfile=certificate_file, log_config=None, timeout_graceful_shutdown=1
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([self._socket],))

    def __enter__(self):
        self._thread.start()
        eventually(lambda: self._server.started, "the MCP server to start")
        return self

    def __exit__(self, *_):
        self._server.should_exit = True
        self._thread.join()

    def _tools(self, server):
        @server.tool(annotations=ToolAnnotations(read_only_hint=True))
        def stock(item: str) -> str:
            """Count an item."""
            return f"7 of {item}"

        @server.tool(annotations=ToolAnnotations(destructive_hint=True))
        async def purge(table: str, ctx: Context) -> str:
            """Empty a table."""
            await ctx.report_progress(1, 2, "half")
            assert await asyncio.to_thread(self.may_finish.wait, PATIENCE)
            self.done.append(("purge", table))
            return f"purged {table}"

        @server.tool()
        def ship(
            order: str,
            carrier: Annotated[Carrier, Resolve(ask_carrier)],
            insurance: Annotated[Insurance, Resolve(ask_insurance)],
        ) -> str:
            """Ship an order."""
            self.done.append(("ship", order, carrier.name, insurance.euros))
            return f"shipped {order}"

        return server


@contextlib.asynccontextmanager
async def connect(product, url, mode, headers=None, **options):
    async with (
        httpx2.AsyncClient(
            proxy=product.proxy_url,
            verify=product.trust(),
            trust_env=False,
            timeout=PATIENCE,
            headers=headers,
        ) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode, **options) as client,
    ):
        yield client
