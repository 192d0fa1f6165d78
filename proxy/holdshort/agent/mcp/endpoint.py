"""`/mcp` on the agent API, which loads the MCP SDK on first use."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from importlib import import_module

from holdshort.agent.call import AgentCall, AgentProblem
from holdshort.agent.mcp.tools import ApiCall
from holdshort.request.http import Response

_FROM_A_PAGE = "A web page may not use this MCP server. Send no Origin header."


class McpEndpoint:
    def __init__(self, serve: Callable[[AgentCall], Awaitable[Response]]) -> None:
        """`serve` answers any other call to the agent API."""
        self._serve = serve
        self._import: asyncio.Task[object] | None = None

    async def post(self, call: AgentCall) -> Response:
        if call.request.values("origin"):
            raise AgentProblem(_FROM_A_PAGE, 403)
        await self._imported()
        from holdshort.agent.mcp import transport

        async def api(inner: ApiCall) -> Response:
            own = (
                pair for pair in call.request.headers if pair[0].lower().startswith("holdshort-")
            )
            headers = (("Content-Type", "application/json"), *own)
            request = replace(
                call.request,
                method=inner.method,
                target=inner.target,
                headers=headers,
                body=inner.body,
            )
            return await self._serve(replace(call, request=request))

        return await transport.answer(call.request, call.gone, api)

    async def no_session(self, call: AgentCall) -> Response:
        """405 is how MCP says that the server has no event stream and no session to close."""
        return Response(405, "Method Not Allowed", (("Allow", "POST"),))

    async def _imported(self) -> None:
        """Import the SDK on a thread. It takes seconds, and must not block kills or requests."""
        if self._import is None:
            work = asyncio.to_thread(import_module, "holdshort.agent.mcp.transport")
            self._import = asyncio.create_task(work)
        await asyncio.shield(self._import)
